package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host/internal/secret"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const (
	// retryDelay is how long a failure to start is remembered, so that guests can't start a broken server in a loop.
	retryDelay = time.Second
	// pingTimeout is how long a server has to show that it is alive after a call has run out of time.
	pingTimeout = 5 * time.Second
	maxTools    = 10_000
)

// ServerSpec says how to reach an MCP server: by starting Program or, if that has no command, at URL.
type ServerSpec struct {
	Name    string
	Program worker.Spec
	URL     string
	Headers map[string]string
	// Timeout is for a call, and StartTimeout for starting and listing the tools.
	Timeout, StartTimeout time.Duration
	// Secrets hides the server's own credentials in all that it says.
	Secrets *secret.Masker
}

// Server is a group that an MCP server provides. It is started on first use, and again after it has died.
type Server struct {
	spec ServerSpec
	// life ends with Close.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	current *connection
}

// connection is one run of the server. Its fields are set before ready is closed.
type connection struct {
	ready   chan struct{}
	err     error
	session *mcp.ClientSession
	program *worker.Program
	tools   atomic.Pointer[map[string]*Tool]
	// ctx ends when the connection is of no more use.
	ctx  context.Context
	drop context.CancelFunc
}

// NewServer starts nothing.
func NewServer(spec ServerSpec) *Server {
	s := &Server{spec: spec}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close ends the server, and waits until it has gone.
func (s *Server) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.running.Wait()
}

// Tools implements [Group].
func (s *Server) Tools(ctx context.Context) (map[string]*Tool, error) {
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	return *c.tools.Load(), nil
}

func (s *Server) connection(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, errors.New("the host is closing")
	}
	if s.current == nil || s.current.ctx.Err() != nil {
		c := &connection{ready: make(chan struct{})}
		c.ctx, c.drop = context.WithCancel(s.life)
		s.current = c
		s.running.Go(func() { s.keep(c) })
	}
	c := s.current
	s.mu.Unlock()
	select {
	case <-c.ready:
		return c, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// keep is the whole life of a connection, which outlasts the call that began it.
func (s *Server) keep(c *connection) {
	ctx, cancel := context.WithTimeout(c.ctx, s.spec.StartTimeout)
	defer cancel()
	if err := s.open(ctx, c); err != nil {
		reason := c.explain(err)
		if ctx.Err() != nil {
			reason = fmt.Sprintf("it took more than %s", units.FormatDuration(s.spec.StartTimeout))
		}
		c.err = fmt.Errorf("the tool server %q did not start: %s", s.spec.Name, s.spec.Secrets.Mask(reason))
		time.AfterFunc(retryDelay, c.drop)
	} else {
		go func() { _ = c.session.Wait(); c.drop() }()
	}
	close(c.ready)
	<-c.ctx.Done()
	if c.program != nil {
		c.program.Stop()
	}
	if c.session != nil {
		_ = c.session.Close() // There is nothing more to do about a server that does not say goodbye.
	}
}

func (s *Server) open(ctx context.Context, c *connection) (err error) {
	const maxMessage = 4 * protocol.MaxPayload // A result comes both as text and as a value.
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: s.spec.URL, MaxEventSize: maxMessage, HTTPClient: &http.Client{
			Transport: withHeaders(s.spec.Headers),
			// The headers are for that URL alone.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if s.spec.URL == "" {
		if c.program, err = worker.StartProgram(s.spec.Program); err != nil {
			return err
		}
		transport = &mcp.IOTransport{Reader: c.program.Stdout, Writer: c.program.Stdin, MaxLineLength: maxMessage}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "bulkhead", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { go s.listAgain(c) },
	})
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	return s.list(ctx, c)
}

func (s *Server) listAgain(c *connection) {
	<-c.ready
	ctx, cancel := context.WithTimeout(c.ctx, s.spec.StartTimeout)
	defer cancel()
	if c.err == nil && s.list(ctx, c) != nil {
		c.drop()
	}
}

func (s *Server) list(ctx context.Context, c *connection) error {
	tools := map[string]*Tool{}
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if len(tools) == maxTools {
			return fmt.Errorf("it has more than %d tools", maxTools)
		}
		described := sdk.Tool{
			Name: s.spec.Name + "." + tool.Name, Description: s.spec.Secrets.Mask(tool.Description), InputSchema: json.RawMessage("{}"),
		}
		if tool.InputSchema != nil {
			described.InputSchema = s.maskedJSON(tool.InputSchema)
		}
		if tool.OutputSchema != nil {
			described.OutputSchema = s.maskedJSON(tool.OutputSchema)
		}
		tools[described.Name] = New(described, s.spec.Timeout, func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
			return s.call(ctx, tool.Name, arguments)
		})
	}
	c.tools.Store(&tools)
	return nil
}

// call is never tried again, since the tool may have acted.
func (s *Server) call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	c, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	switch {
	case err == nil:
		return s.value(result)
	case ctx.Err() != nil:
		go c.dropIfFrozen()
		return nil, ctx.Err()
	// The library gives a request that failed on its way a JSON-RPC error too.
	case errors.Is(err, mcp.ErrConnectionClosed) || errors.As(err, new(*url.Error)) || !errors.As(err, new(*jsonrpc.Error)):
		defer c.drop()
		return nil, fmt.Errorf("the tool server failed: %s", s.spec.Secrets.Mask(c.explain(err)))
	}
	return nil, errors.New(s.spec.Secrets.Mask(err.Error()))
}

// dropIfFrozen replaces a server that one call has hung for all. Any answer will do, an error too, as from a
// protocol version that has no ping. A list would not do, since the library may answer that from its cache.
func (c *connection) dropIfFrozen() {
	ctx, cancel := context.WithTimeout(c.ctx, pingTimeout)
	defer cancel()
	if _ = c.session.Ping(ctx, nil); ctx.Err() != nil {
		c.drop()
	}
}

func (c *connection) explain(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err.Error() // The URL may hold a key.
	}
	if c.program != nil {
		return fmt.Sprintf("%s; %s", err, c.program.Fate())
	}
	return err.Error()
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}
