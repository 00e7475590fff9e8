// Package tools holds the host's tools: Go functions, and those of MCP servers. It checks a call's arguments, and keeps
// a tool that panics, hangs or dies from failing more than that call.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bulkhead-run/bulkhead/host/internal/jsonscan"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// DefaultTimeout is how long a call may take unless its tool says otherwise.
const DefaultTimeout = 30 * time.Second

// Func takes arguments that have passed the tool's schema.
type Func func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)

// Tool is one that can be called.
type Tool struct {
	sdk.Tool
	run     Func
	timeout time.Duration
	// schema is compiled on first use, since a server may have hundreds of tools.
	schema func() (*jsonschema.Resolved, error)
}

// New returns a tool. [Tool.Usable] says whether its schema is sound.
func New(description sdk.Tool, timeout time.Duration, run Func) *Tool {
	return &Tool{Tool: description, run: run, timeout: timeout, schema: sync.OnceValues(func() (*jsonschema.Resolved, error) {
		var schema jsonschema.Schema
		if err := json.Unmarshal(description.InputSchema, &schema); err != nil {
			return nil, err
		}
		return schema.Resolve(nil)
	})}
}

// Usable returns why no arguments could be checked for the tool.
func (t *Tool) Usable() error {
	if _, err := t.schema(); err != nil {
		return fmt.Errorf("the tool's schema can't be used: %w", err)
	}
	return nil
}

// Check returns what is wrong with a call's arguments.
func (t *Tool) Check(arguments json.RawMessage) error {
	if len(arguments) > protocol.MaxArguments {
		return fmt.Errorf("the arguments are larger than %s", units.FormatSize(protocol.MaxArguments))
	}
	var value any
	if err := json.Unmarshal(arguments, &value); err != nil {
		return fmt.Errorf("the arguments are not JSON: %w", err)
	}
	if _, ok := value.(map[string]any); !ok {
		return errors.New("the arguments must be a JSON object")
	}
	// Decoders differ on a key that comes twice, so a tool could get what the schema or an approver never passed.
	if members(value) != membersWritten(arguments) {
		return errors.New("the arguments have the same key twice")
	}
	if err := t.Usable(); err != nil {
		return err
	}
	schema, _ := t.schema()
	if err := schema.Validate(value); err != nil {
		return fmt.Errorf("invalid arguments: %.1000s", err.Error())
	}
	return nil
}

func members(value any) (count int) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			count += 1 + members(member)
		}
	case []any:
		for _, item := range value {
			count += members(item)
		}
	}
	return count
}

// membersWritten counts the colons of valid JSON that are outside its strings.
func membersWritten(text []byte) (count int) {
	for structure := range jsonscan.Parts(text) {
		count += bytes.Count(structure, []byte(":"))
	}
	return count
}

// Call runs the tool on arguments that have passed Check. It returns when ctx ends, whether or not the tool does.
func (t *Tool) Call(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	result, err := Contain(limited, func() (json.RawMessage, error) { return t.run(limited, arguments) })
	switch {
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		return nil, fmt.Errorf("the tool did not answer within %s; it may still have acted", units.FormatDuration(t.timeout))
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(result)) == 0:
		return json.RawMessage("null"), nil
	case len(result) > protocol.MaxPayload:
		return nil, fmt.Errorf("the tool's result is larger than %s; ask it for less", units.FormatSize(protocol.MaxPayload))
	case !json.Valid(result) || !utf8.Valid(result):
		return nil, errors.New("the tool's result is not JSON")
	}
	return result, nil
}

// PanicError stands for a panic in an embedder's function. Its text says no more, since a guest may read it.
type PanicError struct {
	Value any
	Stack []byte
}

func (*PanicError) Error() string { return "it panicked; the host's log has the cause" }

// Contain calls an embedder's function, and returns when that does, or panics, or ctx ends.
func Contain[T any](ctx context.Context, do func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		returned := false
		defer func() {
			if !returned {
				done <- &PanicError{recover(), debug.Stack()}
			}
		}()
		var err error
		result, err = do()
		returned = true
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
