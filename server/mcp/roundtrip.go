package mcp

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/toolset"
)

// roundTripsSince is the protocol's first version in which a server can't send a request. It answers a call with its
// question, and the client calls again with the answer.
const roundTripsSince = "2026-07-28"

// collectTime is how long a call's result is kept for a client that has not come back with its answer.
const collectTime = 10 * time.Minute

// answerKey names the one question of a round trip.
const answerKey = "approval"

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
	tool    string
	waiting atomic.Pointer[request]
	cancel  context.CancelFunc
	result  chan *mcp.CallToolResult
	// question is the one that the client has taken away.
	question question
}

func makesRoundTrips(req *mcp.CallToolRequest) bool { return req.ProtocolVersion() >= roundTripsSince }

// ask waits for a call to carry the question, and for another to bring the answer.
func (c *client) ask(ctx context.Context, params *mcp.ElicitParams) (bool, error) {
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

// call runs a tool, or takes up the run that an earlier call left with a question.
func (c *client) call(ctx context.Context, req *mcp.CallToolRequest, tool toolset.Tool) *mcp.CallToolResult {
	ctx, answered := context.WithCancel(ctx)
	defer answered()
	r := &request{req, ctx}
	if req.Params.RequestState != "" {
		return c.resume(r)
	}
	p := &parkedCall{tool: tool.Name}
	p.waiting.Store(r)
	if !makesRoundTrips(req) || !canBeAsked(req) {
		return c.run(ctx, tool, &p.waiting)
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p.cancel, p.result = cancel, make(chan *mcp.CallToolResult, 1)
	go func() {
		defer cancel()
		p.result <- c.run(detached, tool, &p.waiting)
	}()
	return c.await(r, p)
}

func (c *client) resume(r *request) *mcp.CallToolResult {
	state := r.Params.RequestState
	found, _ := c.parked.Load(state)
	p, ok := found.(*parkedCall)
	if !ok || p.tool != r.Params.Name || !c.parked.CompareAndDelete(state, p) {
		return convert(toolset.Result{
			IsError: true, Text: "No call of this tool waits for that answer. If it came too late or twice, check what the call did.",
		})
	}
	p.waiting.Store(r)
	answer, given := r.Params.InputResponses[answerKey].(*mcp.ElicitResult)
	if !given && canBeAsked(r.CallToolRequest) {
		return c.park(p)
	}
	p.question.answer <- approves(answer)
	return c.await(r, p)
}

// await replies with the call's result, or with a question if one comes first.
func (c *client) await(r *request, p *parkedCall) *mcp.CallToolResult {
	asked := c.asked
	if !canBeAsked(r.CallToolRequest) {
		asked = nil
	}
	select {
	case result := <-p.result:
		return result
	case <-r.ctx.Done():
		p.cancel()
		return <-p.result
	case p.question = <-asked:
		return c.park(p)
	}
}

func (c *client) park(p *parkedCall) *mcp.CallToolResult {
	state := rand.Text()
	reply := &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{answerKey: p.question.params}, RequestState: state}
	c.parked.Store(state, p)
	time.AfterFunc(collectTime, func() {
		if abandoned, ok := c.parked.LoadAndDelete(state); ok {
			abandoned.(*parkedCall).cancel()
		}
	})
	return reply
}
