package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Tools are the host's functions that a guest may call. The host checks grants and arguments, and asks for approvals.
// The methods are safe for concurrent use, and an error's text is for the guest to read.
type Tools interface {
	// List returns the tools that the backend is granted.
	List(ctx context.Context) ([]Tool, error)
	// Call takes a JSON object, or nothing in place of {}, and returns any JSON value.
	Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error)
}

// Tool describes one of the host's tools.
type Tool struct {
	// Name is a group and a tool, such as "tracker.search". The group has no dot.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// The schemas are JSON Schema. OutputSchema is nil if the tool does not say.
	InputSchema  json.RawMessage `json:"input_schema"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
}

// hostTools is one exec's Tools.
type hostTools struct {
	caller *caller
	exec   string
	life   context.Context

	// room makes a call wait that the host would refuse as one too many.
	room     *semaphore.Weighted
	makeRoom sync.Once
}

func (t *hostTools) List(ctx context.Context) (tools []Tool, err error) {
	if !t.caller.tools {
		return nil, nil
	}
	a, err := t.call(ctx, 1, &protocol.Call{Kind: &protocol.Call_ListTools{ListTools: &protocol.ListTools{}}})
	for _, tool := range a.reply.GetTools() {
		tools = append(tools, Tool{
			Name: tool.GetName(), Description: tool.GetDescription(),
			InputSchema: tool.GetInputSchemaJson(), OutputSchema: tool.GetOutputSchemaJson(),
		})
	}
	return tools, err
}

func (t *hostTools) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	switch {
	case !t.caller.tools:
		return nil, errors.New("this backend is granted no tools")
	case len(arguments) > protocol.MaxArguments || len(name) > protocol.MaxArguments:
		return nil, fmt.Errorf("the arguments are larger than %d MiB", protocol.MaxArguments>>20)
	}
	kind := &protocol.Call_CallTool{CallTool: &protocol.CallTool{Name: wireText(name), ArgumentsJson: arguments}}
	a, err := t.call(ctx, protocol.CallWeight(arguments), &protocol.Call{Kind: kind})
	return a.reply.GetResultJson(), err
}

func (t *hostTools) call(ctx context.Context, weight int64, call *protocol.Call) (answer, error) {
	t.makeRoom.Do(func() { t.room = semaphore.NewWeighted(protocol.MaxCalls) })
	if err := t.room.Acquire(ctx, weight); err != nil {
		return answer{}, err
	}
	defer t.room.Release(weight)
	call.Exec = t.exec
	return t.caller.call(ctx, t.life, call)
}
