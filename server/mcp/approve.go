package mcp

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host"
)

func canBeAsked(req *mcp.CallToolRequest) bool {
	capabilities := req.ClientCapabilities()
	return capabilities != nil && capabilities.Elicitation != nil &&
		(capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil)
}

// approve asks for a box to be ticked, so that a client which accepts every form unseen has not said yes.
func (c *client) approve(ctx context.Context, approval host.Approval) (bool, error) {
	r := ctx.Value(requestKey{}).(*atomic.Pointer[request]).Load()
	if !canBeAsked(r.CallToolRequest) {
		return false, errors.New("this MCP client can't ask its user, since it has no elicitation")
	}
	params := &mcp.ElicitParams{Mode: "form", Message: approval.String(), RequestedSchema: map[string]any{
		"type": "object", "required": []string{"approve"},
		"properties": map[string]any{"approve": map[string]any{"type": "boolean", "title": "Approve"}},
	}}
	if makesRoundTrips(r.CallToolRequest) {
		return c.ask(ctx, params)
	}
	if r.ctx.Err() != nil {
		// Over HTTP a context's values tie a message to its call's stream, and a background exec has outlived that.
		untied, cancel := context.WithCancel(context.Background())
		defer context.AfterFunc(ctx, cancel)()
		defer cancel()
		ctx = untied
	}
	result, err := r.Session.Elicit(ctx, params)
	return approves(result), err
}

func approves(result *mcp.ElicitResult) bool {
	return result != nil && result.Action == "accept" && result.Content["approve"] == true
}
