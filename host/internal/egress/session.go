package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	// maxConnections is how many one exec may have open.
	maxConnections = 256
	maxHeaderBytes = 256 << 10
	bufferSize     = 256 << 10
	// maxListed bounds each list of a Traffic.
	maxListed = 200
)

// Traffic is what an exec did on the network.
type Traffic struct {
	// Reached and Refused list each "host:port" once, and at most 200 of them.
	Reached []string  `json:"reached,omitempty"`
	Refused []Refusal `json:"refused,omitempty"`
	// Requests counts a tunnel as one, and includes the Refusals. Bytes counts both directions.
	Requests int64 `json:"requests"`
	Refusals int64 `json:"refusals,omitempty"`
	Bytes    int64 `json:"bytes"`
}

// Refusal is a host that an exec was kept from.
type Refusal struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// Session is one exec's use of the gateway. It shares no connection with another's.
type Session struct {
	gateway   *Gateway
	authority *authority
	transport *http.Transport
	// ctx ends with Close, and every connection with it.
	ctx    context.Context
	cancel context.CancelFunc

	connections, requests, bytes atomic.Int64

	mu      sync.Mutex
	traffic Traffic
}

// Open returns a session for an exec that may take that long.
func (g *Gateway) Open(length time.Duration) (*Session, error) {
	authority, err := g.authorityFor(length)
	if err != nil {
		return nil, fmt.Errorf("make the gateway's certificate: %w", err)
	}
	s := &Session{gateway: g, authority: authority}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.transport = &http.Transport{
		DialContext:        func(ctx context.Context, _, address string) (net.Conn, error) { return s.dialPlain(ctx, address) },
		DialTLSContext:     func(ctx context.Context, _, address string) (net.Conn, error) { return s.dialTLS(ctx, address) },
		DisableCompression: true, MaxResponseHeaderBytes: maxHeaderBytes, ExpectContinueTimeout: time.Second,
		MaxIdleConns: maxConnections, MaxIdleConnsPerHost: maxConnections, IdleConnTimeout: 90 * time.Second,
	}
	return s, nil
}

// Trust returns the certificates, in PEM, that the exec's sandbox must trust besides the system's.
func (s *Session) Trust() []byte {
	if s.authority == nil {
		return []byte(s.gateway.policy.Trust)
	}
	return slices.Concat(s.authority.pem, []byte(s.gateway.policy.Trust))
}

// Connect serves a guest on the connection that dial makes, and returns at once.
func (s *Session) Connect(dial func() (net.Conn, error)) error {
	if s.connections.Add(1) > maxConnections {
		s.connections.Add(-1)
		return fmt.Errorf("refused: an exec may have at most %d connections open", maxConnections)
	}
	conn, err := dial()
	if err != nil {
		s.connections.Add(-1)
		return err
	}
	guest := &guestConn{ownedConn: s.own(conn, func() { s.connections.Add(-1) }), session: s}
	proxy{Session: s, guest: guest}.serve(guest)
	return nil
}

// Close ends every connection, and returns what the exec did, or nil if it asked for nothing.
func (s *Session) Close() *Traffic {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests.Load() == 0 {
		return nil
	}
	traffic := s.traffic
	traffic.Requests, traffic.Bytes = s.requests.Load(), s.bytes.Load()
	return &traffic
}

// admit counts a request, and judges its target.
func (s *Session) admit(authority string, defaultPort int) (t target, mayBePrivate bool, err error) {
	policy, requests := s.gateway.policy, s.requests.Add(1)
	if t, err = parseTarget(authority, defaultPort); err != nil {
		return t, false, &failure{sdk.FaultRefused, fmt.Sprintf("%+.80q", authority), err.Error()}
	}
	if requests > policy.MaxRequests {
		return t, false, refuse(t, fmt.Sprintf("the exec has made its %d requests (max_requests)", policy.MaxRequests))
	}
	if s.bytes.Load() >= policy.MaxBytes {
		return t, false, refuse(t, s.tooManyBytes())
	}
	mayBePrivate, err = policy.judge(t)
	return t, mayBePrivate, err
}

func (s *Session) tooManyBytes() string {
	return fmt.Sprintf("the exec may move at most %s (max_bytes)", units.FormatSize(s.gateway.policy.MaxBytes))
}

func (s *Session) noteReached(t target) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reached := s.traffic.Reached; len(reached) < maxListed && !slices.Contains(reached, t.String()) {
		s.traffic.Reached = append(reached, t.String())
	}
}

// noteFailure records it if it is a refusal.
func (s *Session) noteFailure(err error) {
	f := new(failure)
	if !errors.As(err, &f) || f.fault != sdk.FaultRefused {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traffic.Refusals++
	if refused, refusal := s.traffic.Refused, (Refusal{f.host, f.reason}); len(refused) < maxListed && !slices.Contains(refused, refusal) {
		s.traffic.Refused = append(refused, refusal)
	}
}

func (s *Session) dial(ctx context.Context, t target) (net.Conn, error) {
	// A transport's dial goes on when its request has gone, but must not when the exec has.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	conn, err := s.gateway.dial(ctx, t)
	if err != nil {
		return nil, err
	}
	s.noteReached(t)
	return s.own(conn, func() {}), nil
}

func (s *Session) dialPlain(ctx context.Context, address string) (net.Conn, error) {
	t, err := parseTarget(address, 0)
	if err != nil {
		return nil, err
	}
	return s.dial(ctx, t)
}

func (s *Session) dialTLS(ctx context.Context, address string) (net.Conn, error) {
	conn, err := s.dialPlain(ctx, address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	name, _, _ := net.SplitHostPort(address)
	secure := tls.Client(conn, &tls.Config{ServerName: name, RootCAs: s.gateway.roots(), NextProtos: []string{"http/1.1"}})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, &failure{sdk.FaultTLS, address, bareCause(err)}
	}
	return secure, nil
}
