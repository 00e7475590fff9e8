// Package server puts a host on the network: gRPC, Connect and plain JSON over HTTP, with health checks and metrics.
// docs/api.md describes the calls, and docs/operations.md how to run it.
//
// It holds the rules of the wire: addresses, leases, and limits on callers' connections. What a token may do is decided
// by [host.Scope].
package server

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"net/http"
	"sync"
	"sync/atomic"

	"connectrpc.com/connect"
	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// Options add to the config's server block.
type Options struct {
	// Address is where to listen, such as "127.0.0.1:0". It defaults to [DefaultAddress].
	Address string
	// Logger is told of rejected requests and of failures of HTTP itself.
	Logger hclog.Logger
	// MCP, if set, serves /mcp/WORKSPACE, for a caller who may use that workspace.
	MCP func(w http.ResponseWriter, r *http.Request, scope *host.Scope, workspace string)
}

// Server serves one host, which its owner closes afterwards.
type Server struct {
	host    *host.Host
	log     hclog.Logger
	httpLog *log.Logger
	routes  *http.ServeMux
	errors  *connect.ErrorWriter
	metrics *metrics
	// loads maps each *host.Scope to its *load.
	loads sync.Map
	// drained ends once no exec is left, and with it the calls that would otherwise never end.
	drained    context.Context
	endStreams func()

	listener
	reloading sync.Mutex
	tokenFile atomic.Pointer[string]
}

// Listen takes the address, once it has checked that the config makes that safe. Calls wait for [Server.Serve].
func Listen(h *host.Host, options Options) (*Server, error) {
	s := &Server{host: h, log: options.Logger, routes: http.NewServeMux(), errors: connect.NewErrorWriter()}
	if s.log == nil {
		s.log = hclog.NewNullLogger()
	}
	s.httpLog = s.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug})
	if err := s.listen(options.Address, h.Serving()); err != nil {
		return nil, err
	}
	if err := s.provideToken(); err != nil {
		return nil, errors.Join(err, s.socket.Close())
	}
	s.drained, s.endStreams = context.WithCancel(context.Background())
	s.metrics = newMetrics(h)
	s.apiRoutes()
	s.plainRoutes()
	s.mcpRoute(options.MCP)
	s.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.routes.HandleFunc("GET /readyz", s.ready)
	s.routes.Handle("GET /metrics", s.guarded(wholeBody, s.serveMetrics))
	s.routes.Handle("/", s.guarded(wholeBody, s.noRoute))
	return s, nil
}

func (s *Server) provideToken() error {
	path, err := s.host.ProvideToken()
	if err == nil {
		s.tokenFile.Store(&path)
	}
	return err
}

// TokenFile returns the private file that holds the secret, if the config has no token block.
func (s *Server) TokenFile() string { return *s.tokenFile.Load() }

func (s *Server) apiRoutes() {
	prefix, handler := api.NewHostHandler(&service{host: s.host, jobs: jobs{byName: map[jobName]*job{}}},
		connect.WithCodec(wire.JSON("json")), connect.WithCodec(wire.JSON("json; charset=utf-8")),
		connect.WithReadMaxBytes(maxMessage), connect.WithInterceptors(wiring{}),
		// Compressing would cost more than it saves on the networks that this is for.
		connect.WithCompressMinBytes(math.MaxInt), connect.WithCompression("gzip", nil, nil),
	)
	serve := func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Content-Type") {
		case "", "application/x-www-form-urlencoded": // What curl -d and most HTTP libraries say unless told.
			r.Header.Set("Content-Type", "application/json")
		}
		handler.ServeHTTP(w, r)
	}
	service := api.File_bulkhead_proto.Services().Get(0)
	for i := range service.Methods().Len() {
		method, kind := service.Methods().Get(i), wholeBody
		if method.IsStreamingClient() {
			if kind = streamedBody; method.IsStreamingServer() {
				kind = conversation
			}
		}
		s.routes.Handle(prefix+string(method.Name()), s.guarded(kind, serve))
	}
}

func (s *Server) mcpRoute(serve func(http.ResponseWriter, *http.Request, *host.Scope, string)) {
	if serve == nil {
		return
	}
	s.routes.Handle("/mcp/{workspace}", s.guarded(wholeBody, func(w http.ResponseWriter, r *http.Request) {
		scope, workspace := scopeOf(r.Context()), r.PathValue("workspace")
		if err := scope.CheckWorkspace(workspace); err != nil {
			s.refuse(w, r, err)
			return
		}
		if r.Method == http.MethodGet { // The session's standing stream.
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(s.drained, cancel)()
			r = r.WithContext(ctx)
		}
		serve(w, r, scope, workspace)
	}))
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	s.refuse(w, r, sdk.Refuse(sdk.CodeNotFound, "there is no call %s %.200q; docs/api.md lists them, such as POST %s",
		r.Method, r.URL.Path, api.HostExecProcedure))
}

// ready says little, since it wants no token. The log has the cause.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if err := s.host.Ready(r.Context()); err != nil {
		s.log.Warn("not ready", "error", err)
		http.Error(w, "not ready: "+wire.Error(err).Meta().Get(wire.CodeHeader), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// Reload has the host read its config again, and takes up the certificate afresh. On an error nothing has changed.
func (s *Server) Reload(ctx context.Context) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	var apply func()
	err := s.host.Reload(ctx, host.ReloadOptions{Check: func(settings host.Serving) (err error) {
		apply, err = s.prepare(settings)
		return err
	}})
	if err == nil {
		apply()
		err = s.provideToken()
	}
	s.metrics.reloadFailed.Store(err != nil)
	return err
}

// wiring gives every error of the service its status and its details.
type wiring struct{}

func (wiring) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		response, err := next(ctx, request)
		if err != nil {
			return nil, wire.Error(err)
		}
		return response, nil
	}
}

func (wiring) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		if err := next(ctx, conn); err != nil {
			return wire.Error(err)
		}
		return nil
	}
}

func (wiring) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}
