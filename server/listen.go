package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/bulkhead-run/bulkhead/host"
)

// DefaultAddress is on loopback.
const DefaultAddress = "127.0.0.1:7171"

const (
	maxConnections = 4096
	maxHeader      = 64 << 10
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	pingInterval   = 15 * time.Second
	// lastWords is the least time that calls have to finish once the execs have ended.
	lastWords = 2 * time.Second
)

// listener is the socket, and what makes it safe.
type listener struct {
	socket           net.Listener
	loopback, secure bool
	certificate      atomic.Pointer[tls.Certificate]
}

func (l *listener) listen(address string, settings host.Serving) error {
	resolved, err := net.ResolveTCPAddr("tcp", cmp.Or(address, DefaultAddress))
	if err != nil {
		return fmt.Errorf("can't listen on %q: %w; write an address such as %s", address, err, DefaultAddress)
	}
	l.loopback, l.secure = resolved.IP.IsLoopback(), settings.TLSCert != ""
	apply, err := l.prepare(settings)
	if err != nil {
		return err
	}
	apply()
	l.socket, err = net.Listen("tcp", resolved.String())
	return err
}

// prepare checks that the settings suit the socket, and returns the function that puts them into effect.
func (l *listener) prepare(settings host.Serving) (apply func(), err error) {
	switch {
	case l.secure != (settings.TLSCert != ""):
		return nil, errors.New("turning TLS on or off takes a restart")
	case !l.loopback && !l.secure && !settings.BehindProxy:
		return nil, errors.New("tokens would cross the network in the clear; listen on loopback, or in the config's server block " +
			"set tls_cert and tls_key, or behind_proxy = true if a proxy ends TLS")
	case (!l.loopback || settings.BehindProxy) && len(settings.WeakTokens) > 0:
		return nil, fmt.Errorf("the secret of token %s is short enough to guess over a network; use at least %d characters",
			strings.Join(settings.WeakTokens, ", "), host.StrongSecret)
	case !l.secure:
		return func() {}, nil
	}
	certificate, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("can't use tls_cert and tls_key: %w", err)
	}
	return func() { l.certificate.Store(&certificate) }, nil
}

// URL returns where the server listens.
func (s *Server) URL() string {
	if s.secure {
		return "https://" + s.socket.Addr().String()
	}
	return "http://" + s.socket.Addr().String()
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	s.routes.ServeHTTP(w, r)
	if r.ProtoMajor == 1 {
		// net/http now reads what is left of the body, which would take as long as the sender likes.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(lastWords)) // It fails only if the connection has gone.
	}
}

// Serve serves until ctx ends. Then it drains: it refuses new execs, gives those that are running the drain_timeout to
// end, cancels the rest, and returns once their callers have the results.
func (s *Server) Serve(ctx context.Context) error {
	defer s.endStreams()
	server := &http.Server{
		Handler: http.HandlerFunc(s.handle), ErrorLog: s.httpLog, Protocols: new(http.Protocols),
		MaxHeaderBytes: maxHeader, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		HTTP2: &http.HTTP2Config{
			SendPingTimeout: pingInterval, MaxConcurrentStreams: maxCalls,
			// By default one upload that has to wait would take the whole window, and stop its connection's other calls.
			MaxReceiveBufferPerConnection: 4<<20 - 1, MaxReceiveBufferPerStream: 512 << 10,
		},
		TLSConfig: &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return s.certificate.Load(), nil
		}},
	}
	defer server.Close()
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)

	failed := make(chan error, 1)
	go func() {
		if socket := netutil.LimitListener(s.socket, maxConnections); s.secure {
			failed <- server.ServeTLS(socket, "", "")
		} else {
			failed <- server.Serve(socket)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	// Callers can still connect meanwhile, to attach again or to cancel.
	deadline := time.Now().Add(s.host.Serving().DrainTimeout)
	draining, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	s.host.Drain(draining)
	s.endStreams()
	closing, cancel := context.WithTimeout(context.Background(), max(time.Until(deadline), lastWords))
	defer cancel()
	_ = server.Shutdown(closing) // The calls that are left are cut.
	return nil
}
