package tools

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// connect returns a connection to a server of the newest protocol, whose list of tools may be cached. Once broken is
// set, that answers in its place.
func connect(t *testing.T, broken *atomic.Pointer[http.HandlerFunc]) (*Server, *connection) {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker"}, &mcp.ServerOptions{
		SetCacheable: func(_ context.Context, _ mcp.Request, cache *mcp.Cacheable) { cache.TTLMs = 3_600_000 },
	})
	mcp.AddTool(server, &mcp.Tool{Name: "search"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, string, error) {
		return nil, "found", nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if instead := broken.Load(); instead != nil {
			(*instead)(w, r)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	s := NewServer(ServerSpec{Name: "tracker", URL: web.URL + "/?key=sesame", StartTimeout: time.Minute})
	t.Cleanup(s.Close)
	c, err := s.connection(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s, c
}

func TestACallThatFailsOnItsWayDoesNotShowTheURL(t *testing.T) {
	t.Parallel()
	var broken atomic.Pointer[http.HandlerFunc]
	s, _ := connect(t, &broken)
	broken.Store(new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })))
	if _, err := s.call(t.Context(), "search", json.RawMessage("{}")); err == nil || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAFrozenServerIsDropped(t *testing.T) {
	t.Parallel()
	var broken atomic.Pointer[http.HandlerFunc]
	s, c := connect(t, &broken)
	c.dropIfFrozen()
	if _, err := s.call(t.Context(), "search", json.RawMessage("{}")); err != nil || c.ctx.Err() != nil {
		t.Fatalf("a server that answers was dropped (%v)", err)
	}
	broken.Store(new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })))
	if c.dropIfFrozen(); c.ctx.Err() == nil {
		t.Error("a frozen server was kept")
	}
}
