package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/toolset"
)

// roundTripsSince is the protocol's first version in which a server can't send a request. It answers a call with its
// question, and the client calls again with the answer.
const roundTripsSince = "2026-07-28"

// collectTime is how long a call's result is kept for a client that has not come back with its answer.
const collectTime = 10 * time.Minute

// questions are for a client that makes round trips.
type questions struct {
	// asked passes a question to whichever call can carry it. A background exec's waits for the next.
	asked chan question
	// parked maps the state that went out with a question to its *parkedCall.
	parked sync.Map
}

type question struct {
	params *mcp.ElicitParams
	answer chan bool
}

// parkedCall goes on while the client is away asking its user.
type parkedCall struct {
	waiting atomic.Pointer[request]
	cancel  context.CancelFunc
	result  chan *mcp.CallToolResult
	answer  chan bool
}

func canBeAsked(req *mcp.CallToolRequest) bool {
	capabilities := req.ClientCapabilities()
	return capabilities != nil && capabilities.Elicitation != nil &&
		(capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil)
}

func makesRoundTrips(req *mcp.CallToolRequest) bool { return req.ProtocolVersion() >= roundTripsSince }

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
	if !makesRoundTrips(r.CallToolRequest) {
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
	q := question{params, make(chan bool, 1)}
	for asked := c.asked; ; asked = nil {
		select {
		case asked <- q:
		case yes := <-q.answer:
			return yes, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

func approves(result *mcp.ElicitResult) bool {
	return result != nil && result.Action == "accept" && result.Content["approve"] == true
}

// call runs a tool, or takes up the run that an earlier call left with a question.
func (c *client) call(ctx context.Context, req *mcp.CallToolRequest, tool toolset.Tool) *mcp.CallToolResult {
	ctx, answered := context.WithCancel(ctx)
	defer answered()
	p := &parkedCall{}
	if state := req.Params.RequestState; state != "" {
		found, ok := c.parked.LoadAndDelete(state)
		if !ok {
			return convert(toolset.Result{IsError: true, Text: "The answer came too late, or twice. The call has ended; check what it did."})
		}
		p = found.(*parkedCall)
		answer, _ := req.Params.InputResponses["approval"].(*mcp.ElicitResult)
		p.answer <- approves(answer)
	}
	if p.waiting.Store(&request{req, ctx}); !makesRoundTrips(req) || !canBeAsked(req) && p.result == nil {
		return c.run(ctx, tool, &p.waiting)
	}
	if p.result == nil {
		var detached context.Context
		detached, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
		p.result = make(chan *mcp.CallToolResult, 1)
		go func() {
			defer p.cancel()
			p.result <- c.run(detached, tool, &p.waiting)
		}()
	}
	select {
	case result := <-p.result:
		return result
	case <-ctx.Done():
		p.cancel()
		return <-p.result
	case q := <-c.asked:
		state := rand.Text()
		p.answer = q.answer
		c.parked.Store(state, p)
		time.AfterFunc(collectTime, func() {
			if _, abandoned := c.parked.LoadAndDelete(state); abandoned {
				p.cancel()
			}
		})
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"approval": q.params}, RequestState: state}
	}
}
