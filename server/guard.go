package server

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
)

type callKey struct{}

// callOf returns the call that has passed the guard.
func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// scopeOf returns who is making it.
func scopeOf(ctx context.Context) *host.Scope { return callOf(ctx).scope }

// guarded lets a request through to handle if it came to the right name, from no stranger's page, with a token that has
// room for another call.
func (s *Server) guarded(kind bodyKind, handle http.HandlerFunc) http.Handler {
	tracer := otel.Tracer("github.com/bulkhead-run/bulkhead/server")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		settings := s.host.Serving()
		scope, why, err := s.admit(w, r, settings)
		if err != nil {
			s.reject(w, r, why, err)
		}
		if scope == nil {
			return
		}
		c, err := s.beginCall(w, r, scope, kind, settings.StallTimeout)
		if err != nil {
			s.reject(w, r, rejectedLoad, err)
			return
		}
		defer c.end()

		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := tracer.Start(ctx, r.Pattern, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		if span.IsRecording() {
			span.SetAttributes(attribute.String("bulkhead.token", scope.Name()))
		}
		ctx, cancel := context.WithCancel(context.WithValue(ctx, callKey{}, c))
		defer cancel()
		// A removed token's calls last only until they can have told of their execs' end.
		defer context.AfterFunc(scope.Context(), func() { time.AfterFunc(lastWords, cancel) })()
		r = r.WithContext(ctx)
		r.Body = c
		handle(response{w, c}, r)
	})
}

// admit returns no caller and no error for a browser's preflight, which it has answered.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, settings host.Serving) (*host.Scope, rejection, error) {
	if !s.answersTo(r, settings) {
		return nil, rejectedHost, sdk.Refuse(sdk.CodeForbidden,
			"this server does not answer to the name %.100q; add it to hosts in the config's server block", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if !slices.Contains(settings.Origins, strings.ToLower(origin)) {
			return nil, rejectedOrigin, sdk.Refuse(sdk.CodeForbidden,
				"pages of %.100q may not call this server; add it to origins in the config's server block", origin)
		}
		if allowOrigin(w.Header(), r); r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
			return nil, 0, nil
		}
	}
	secret, sent := bearerOf(r)
	if !sent {
		return nil, rejectedToken, sdk.Refuse(sdk.CodeUnauthenticated,
			`send a token's secret in the header "Authorization: Bearer SECRET"`)
	}
	scope, err := s.host.Authenticate(secret)
	return scope, rejectedToken, err
}

func bearerOf(r *http.Request) (secret string, sent bool) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(secret), strings.EqualFold(scheme, "Bearer")
}

// answersTo keeps out a page whose own name has been pointed at this address.
func (s *Server) answersTo(r *http.Request, settings host.Serving) bool {
	name := strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
	if name == "localhost" || slices.Contains(settings.Hosts, name) {
		return true
	}
	if ip, err := netip.ParseAddr(name); err == nil {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if ip.IsLoopback() || ip.IsUnspecified() || local != nil && ip == local.AddrPort().Addr().Unmap() {
			return true
		}
	}
	return s.secure && s.certificate.Load().Leaf.VerifyHostname(name) == nil
}

func allowOrigin(header http.Header, r *http.Request) {
	header.Set("Vary", "Origin")
	header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	header.Set("Access-Control-Expose-Headers", "*")
	if r.Method == http.MethodOptions {
		header.Set("Access-Control-Allow-Methods", "*")
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		header.Set("Access-Control-Max-Age", "600")
	}
}

// reject turns a request away before its body is read.
func (s *Server) reject(w http.ResponseWriter, r *http.Request, why rejection, err error) {
	s.metrics.rejected[why].Add(1)
	s.log.Debug("request rejected", "from", r.RemoteAddr, "error", err)
	if why == rejectedToken {
		challenge := "Bearer"
		if _, sent := bearerOf(r); sent {
			challenge += ` error="invalid_token"`
		}
		w.Header().Set("WWW-Authenticate", challenge)
	}
	if r.ProtoMajor == 1 {
		w.Header().Set("Connection", "close") // Otherwise the reply waits for the body.
	}
	s.refuse(w, r, err)
}

// refuse answers with an error, in the protocol that the request speaks or else in JSON.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	_ = s.errors.Write(w, r, wire.Error(err)) // The caller has gone.
}
