package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// ToolInfo is a tool's name, description and schemas.
type ToolInfo = sdk.Tool

// Tool is a Go function that guests can call, if their backend's tools setting grants it. [NewTool] makes one.
type Tool struct {
	ToolInfo
	// Call gets arguments that have passed InputSchema. Calls come concurrently, and ctx ends with the exec or the
	// Timeout. The guest reads the text of an error.
	Call func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)
	// Timeout is for one call, and defaults to 30 seconds.
	Timeout time.Duration

	// mistake is NewTool's, for Open to report.
	mistake error
}

// NewTool derives a tool's schemas from its function's types. In is a struct, whose fields are required unless they are
// omitempty or omitzero, and are described by a `jsonschema:"..."` tag. The name is a group and a tool, as in
// "tracker.search".
func NewTool[In, Out any](name, description string, call func(ctx context.Context, arguments In) (Out, error)) Tool {
	tool := Tool{ToolInfo: ToolInfo{Name: name, Description: description}}
	var errIn, errOut error
	tool.InputSchema, errIn = schemaOf[In]()
	tool.OutputSchema, errOut = schemaOf[Out]()
	tool.mistake = cmp.Or(errIn, errOut)
	tool.Call = func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		var arguments In
		if err := json.Unmarshal(text, &arguments); err != nil {
			return nil, fmt.Errorf("invalid arguments: %w", err)
		}
		result, err := call(ctx, arguments)
		if err != nil {
			return nil, err
		}
		encoded, err := marshalPlain(result)
		return bytes.TrimSpace(encoded), err
	}
	return tool
}

func schemaOf[T any]() (json.RawMessage, error) {
	// The library takes these for the lists of numbers that they are in Go.
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
	}})
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}

// Caller is the exec that a tool is called for.
type Caller struct {
	Exec    string `json:"exec"`
	Owner   string `json:"owner,omitempty"`
	Backend string `json:"backend"`
	// Workspace is a name, or the path of an adopted directory.
	Workspace string `json:"workspace"`
}

type callerKey struct{}

// CallerOf returns who is calling, from the context that a tool was given. The context also has the values of the one
// that the exec was started with.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

func (e *Execution) caller() Caller {
	req := &e.request
	return Caller{Exec: e.entry.ID, Owner: req.Owner, Backend: e.backend.ID, Workspace: cmp.Or(req.Workspace, req.Dir)}
}
