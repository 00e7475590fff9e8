package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/oneconn"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// proxy answers the requests on one of a guest's connections.
type proxy struct {
	*Session
	guest *guestConn
	// tunnel is where the connection leads, if the guest takes it for a tunnel that the gateway has ended.
	tunnel *target
	scheme string
}

// serve returns at once.
func (p proxy) serve(conn net.Conn) {
	server := &http.Server{
		Handler: p, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: time.Minute, DisableGeneralOptionsHandler: true,
		BaseContext: func(net.Listener) context.Context { return p.ctx },
		ErrorLog:    log.New(io.Discard, "", 0),
	}
	_ = server.Serve(oneconn.Listener(conn)) // Its error is that there is no second connection.
}

func (p proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method == http.MethodConnect && p.tunnel == nil {
		p.connect(w, req)
		return
	}
	if req.URL.Scheme == "" && p.tunnel != nil {
		req.URL.Scheme = p.scheme
	}
	t, mayBePrivate, err := p.admit(req.Host, defaultPort(req.URL.Scheme))
	switch {
	case defaultPort(req.URL.Scheme) == 0 || req.URL.Opaque != "" || req.Method == http.MethodConnect:
		err = &failure{sdk.FaultRefused, fmt.Sprintf("%+.80q", req.Host), "the gateway takes only http and https URLs"}
	case p.tunnel != nil && (t != *p.tunnel || req.URL.Scheme != p.scheme):
		err = refuse(*p.tunnel, "the request's Host is not the tunnel's")
	case err == nil && req.ContentLength > p.bytesLeft():
		err = refuse(t, p.tooManyBytes())
	}
	if err != nil {
		p.fail(w, err)
		return
	}
	p.forward(w, req, t, mayBePrivate)
}

func (p proxy) bytesLeft() int64 { return p.gateway.policy.MaxBytes - p.bytes.Load() }

func (p proxy) forward(w http.ResponseWriter, req *http.Request, t target, mayBePrivate bool) {
	p.guest.serving.Store(&t)
	defer p.guest.serving.Store(nil)
	_ = http.NewResponseController(w).EnableFullDuplex() // The server's own writer has it.
	forwarder := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			// The server gets the spelling that was judged, and the query as the guest wrote it.
			r.Out.Host = strings.TrimSuffix(t.String(), fmt.Sprintf(":%d", defaultPort(req.URL.Scheme)))
			r.Out.URL.Host, r.Out.URL.User, r.Out.URL.RawQuery = t.String(), nil, req.URL.RawQuery
		},
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
			if p.gateway.policy.guards(t) {
				return p.exchangeGuarded(t, mayBePrivate || out.URL.Scheme == "https", out)
			}
			return p.transport.RoundTrip(out)
		}),
		ModifyResponse: func(response *http.Response) error {
			if response.ContentLength > p.bytesLeft() && req.Method != http.MethodHead {
				return refuse(t, p.tooManyBytes())
			}
			response.Header.Del(protocol.ErrorHeader)
			w.Header()["Content-Type"], w.Header()["Date"] = nil, nil // Or the server would make them up.
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if !errors.As(err, new(*failure)) {
				// The cause could quote a reply that has not passed the mask.
				err = &failure{sdk.FaultResponse, t.String(), "it closed the connection, or its reply is not HTTP"}
			}
			p.fail(w, err)
		},
		FlushInterval: -1, BufferPool: buffers{}, ErrorLog: log.New(io.Discard, "", 0),
	}
	forwarder.ServeHTTP(w, req)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (p proxy) fail(w http.ResponseWriter, err error) {
	p.guest.serving.Store(nil)
	status, header, body := p.explain(err)
	for name, values := range header {
		w.Header()[name] = values
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // A guest that has gone needs no reason.
}

// explain records a failure and words the gateway's own response to it.
func (s *Session) explain(err error) (status int, header http.Header, body string) {
	s.noteFailure(err)
	f := new(failure)
	errors.As(err, &f)
	if status = http.StatusBadGateway; f.fault == sdk.FaultRefused {
		status = http.StatusForbidden
	}
	message := strings.Join(strings.Fields(f.Error()), " ")
	return status, http.Header{
		protocol.ErrorHeader: {string(f.fault)}, protocol.ReasonHeader: {message}, "Content-Type": {"text/plain; charset=utf-8"},
	}, "bulkhead: " + message + "\n"
}
