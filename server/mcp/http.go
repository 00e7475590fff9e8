package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/toolset"
)

const (
	// idleTime is how long a client with no request open still counts as connected. One whose standing stream has
	// dropped has reconnectTime.
	idleTime      = 30 * time.Minute
	reconnectTime = time.Minute
	// maxClients is for one token.
	maxClients = 1024
	// maxInitialize is far more than a client needs to introduce itself.
	maxInitialize = 1 << 20
)

// Handler serves streamable HTTP to callers whom a server has authenticated.
type Handler struct {
	version               string
	sessions, sessionless http.Handler

	mu       sync.Mutex
	visitors map[visitorKey]*visitor
	counts   map[*host.Scope]int
}

// visitorKey holds a session to the token and the workspace that it began with. The protocol's newest version has no
// sessions, so there all of a token's calls on a workspace are one client's.
type visitorKey struct {
	scope              *host.Scope
	workspace, session string
}

type visitor struct {
	*client
	// requests counts those that are open. The timer runs while there are none.
	requests int
	timer    *time.Timer
}

type serverKey struct{}

// NewHandler returns one whose caller must check Host and Origin.
func NewHandler(version string) *Handler {
	find := func(r *http.Request) *mcp.Server { return r.Context().Value(serverKey{}).(*mcp.Server) }
	options := mcp.StreamableHTTPOptions{
		DisableLocalhostProtection: true, MaxRequestBodyBytes: maxMessage, PropagateRequestCancellation: true,
	}
	stateless := options
	stateless.Stateless = true
	return &Handler{
		version: version, visitors: map[visitorKey]*visitor{}, counts: map[*host.Scope]int{},
		sessions: mcp.NewStreamableHTTPHandler(find, &options), sessionless: mcp.NewStreamableHTTPHandler(find, &stateless),
	}
}

// Serve answers one request, on a workspace that the token may use.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request, scope *host.Scope, workspace string) {
	key, handler := visitorKey{scope, workspace, r.Header.Get("Mcp-Session-Id")}, h.sessions
	sessionless := r.Header.Get("Mcp-Protocol-Version") >= roundTripsSince
	begins := sessionless || key.session == ""
	switch {
	case sessionless:
		key.session, handler = "", h.sessionless
	case begins && !initializes(r):
		http.Error(w, "send the header Mcp-Session-Id, or begin a session with initialize", http.StatusBadRequest)
		return
	case begins:
		key.session = rand.Text()
	}
	v := h.enter(key, nil)
	if v == nil && !begins {
		http.Error(w, "there is no such session; begin a new one", http.StatusNotFound)
		return
	}
	if v == nil {
		c, err := newClient(r.Context(), scope, toolset.Options{Workspace: workspace}, h.version)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		c.sessionID = key.session
		if v = h.enter(key, c); v == nil {
			message := fmt.Sprintf("a token may have %d MCP sessions; end some with DELETE", maxClients)
			http.Error(w, message, http.StatusTooManyRequests)
			return
		}
	}
	defer h.leave(v, r.Method == http.MethodGet, !sessionless)
	if r.Method == http.MethodDelete && !begins {
		v.end() // The library would wait for the session's calls, and these cancel them.
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("X-Accel-Buffering", "no") // A proxy would otherwise hold back progress and questions.
	handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), serverKey{}, v.server)))
}

// initializes looks into the body, and leaves it to be read again.
func initializes(r *http.Request) bool {
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxInitialize)) // A part of a message does not decode.
	r.Body = io.NopCloser(bytes.NewReader(body))
	message, _ := jsonrpc.DecodeMessage(body)
	request, ok := message.(*jsonrpc.Request)
	return ok && request.Method == "initialize"
}

// enter counts a request in. If there is no such visitor, the client, if given, becomes that.
func (h *Handler) enter(key visitorKey, c *client) *visitor {
	h.mu.Lock()
	defer h.mu.Unlock()
	v := h.visitors[key]
	if v != nil && v.life.Err() != nil { // It is about to be removed.
		v = nil
	}
	if v == nil && c != nil && h.counts[key.scope] < maxClients {
		v = &visitor{client: c, timer: time.AfterFunc(idleTime, c.end)}
		h.visitors[key] = v
		h.counts[key.scope]++
		stop := context.AfterFunc(key.scope.Context(), c.end)
		context.AfterFunc(c.life, func() { stop(); h.remove(key, v) })
	}
	if v != nil {
		v.requests++
		v.timer.Stop()
	}
	return v
}

func (h *Handler) leave(v *visitor, wasStanding, needsSession bool) {
	if needsSession && len(slices.Collect(v.server.Sessions())) == 0 { // The request did not begin one after all.
		v.end()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if v.requests--; v.requests > 0 || v.life.Err() != nil {
		return
	}
	if wasStanding {
		v.timer.Reset(reconnectTime)
	} else {
		v.timer.Reset(idleTime)
	}
}

func (h *Handler) remove(key visitorKey, v *visitor) {
	h.mu.Lock()
	if h.visitors[key] == v {
		delete(h.visitors, key)
	}
	if h.counts[key.scope]--; h.counts[key.scope] == 0 {
		delete(h.counts, key.scope)
	}
	v.timer.Stop()
	h.mu.Unlock()
	v.close()
	for session := range v.server.Sessions() {
		_ = session.Close() // Its client has gone.
	}
}
