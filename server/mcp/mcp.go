// Package mcp serves package toolset's tools over the Model Context Protocol: on standard streams, or as streamable HTTP.
package mcp

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/toolset"
)

// maxMessage fits the largest source, escaped.
const maxMessage = 4 * host.MaxSource

// Serve talks to one client until it closes its end or ctx ends, and then cancels the client's execs. Approvals go to the
// client, whatever the options say.
func Serve(ctx context.Context, h host.API, options toolset.Options, version string, in io.ReadCloser, out io.WriteCloser) error {
	c, err := newClient(ctx, h, options, version)
	if err != nil {
		return err
	}
	defer c.close()
	defer context.AfterFunc(ctx, c.end)()
	err = c.server.Run(ctx, newLines(in, out))
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// client is the server's side of one client: its tools, and the questions that wait for it.
type client struct {
	server *mcp.Server
	tools  *toolset.Set
	// life ends when the client has gone, and every call of its with it.
	life context.Context
	end  context.CancelFunc

	// sessionID is set for a session over HTTP.
	sessionID string
	questions
}

func newClient(ctx context.Context, h host.API, options toolset.Options, version string) (_ *client, err error) {
	c := &client{questions: questions{asked: make(chan question)}}
	options.Approve = c.approve
	if c.tools, err = toolset.New(ctx, h, options); err != nil {
		return nil, err
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.server = mcp.NewServer(&mcp.Implementation{Name: "bulkhead", Title: "Bulkhead", Version: version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		GetSessionID: func() string { return c.sessionID },
		// The tools are one caller's, so no cache may pass them to another.
		SetCacheable: func(_ context.Context, _ mcp.Request, cache *mcp.Cacheable) { cache.CacheScope = "private" },
	})
	for _, tool := range c.tools.Tools {
		c.server.AddTool(&mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema,
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint: tool.ReadOnly, IdempotentHint: tool.Idempotent, OpenWorldHint: &tool.OpenWorld,
			},
		}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return c.call(ctx, req, tool), nil
		})
	}
	return c, nil
}

func (c *client) close() {
	c.end()
	c.tools.Close()
}

// run calls a tool. Its progress goes to whichever request is waiting for it.
func (c *client) run(ctx context.Context, tool toolset.Tool, waiting *atomic.Pointer[request]) *mcp.CallToolResult {
	first := waiting.Load()
	ctx, cancel := context.WithCancel(context.WithValue(inCallersTrace(ctx, first.CallToolRequest), requestKey{}, waiting))
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	if first.Params.GetProgressToken() != nil {
		var steps atomic.Int64
		ctx = toolset.WithProgress(ctx, func(message string) {
			if r := waiting.Load(); r.ctx.Err() == nil && r.Params.GetProgressToken() != nil {
				_ = r.Session.NotifyProgress(r.ctx, &mcp.ProgressNotificationParams{ // The result does not depend on it.
					ProgressToken: r.Params.GetProgressToken(), Progress: float64(steps.Add(1)), Message: message,
				})
			}
		})
	}
	return convert(tool.Call(ctx, first.Params.Arguments))
}

// inCallersTrace takes the trace from a call's _meta or its headers. A session's context has that of its first request.
func inCallersTrace(ctx context.Context, req *mcp.CallToolRequest) context.Context {
	if !makesRoundTrips(req) && req.Extra != nil {
		ctx = trace.ContextWithSpanContext(ctx, trace.SpanContext{})
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(req.Extra.Header))
	}
	if parent, ok := req.Params.Meta["traceparent"].(string); ok {
		state, _ := req.Params.Meta["tracestate"].(string)
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
	}
	return ctx
}

// request is a call as it came, with the context that ends once it is answered.
type request struct {
	*mcp.CallToolRequest
	ctx context.Context
}

type requestKey struct{}

func convert(result toolset.Result) *mcp.CallToolResult {
	converted := &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.IsError, StructuredContent: result.Structured,
	}
	if result.Image != nil {
		converted.Content = append(converted.Content, &mcp.ImageContent{Data: result.Image, MIMEType: result.ImageType})
	}
	return converted
}
