// Package client uses a host that `bulkhead serve` runs, through the same methods as an embedded one: both are a
// [host.API]. Errors and results are the same too.
//
// A client names no path of the server's, so [host.Request.Dir] and [Client.Directory] are refused. Its execs belong to
// its token, and an owner is either empty or that token's name.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"syscall"
	"time"

	"connectrpc.com/connect"
	"go.opentelemetry.io/otel/propagation"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// Options say how to reach a server.
type Options struct {
	// URL is the server's, such as "https://bulkhead.internal:7171".
	URL string
	// Token is a token's secret.
	Token string
	// TLS is for a certificate that the system does not trust, or for a proxy that wants one of the client's.
	TLS *tls.Config
	// PlainText allows http:// beyond loopback, where anyone on the way can read the token.
	PlainText bool
	// Approve is asked as [host.Options.Approve] is, if the token may approve its own execs.
	Approve host.Approver
	// Patience is how long an exec tries to attach again after its connection drops. It defaults to a minute.
	Patience time.Duration
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	token   *api.Token
	// duplex is for the one call that needs HTTP/2.
	api, duplex api.HostClient
	transports  []*http.Transport

	// ctx ends when Close begins.
	ctx     context.Context
	cancel  func()
	mu      sync.Mutex
	running sync.WaitGroup
}

var _ host.API = (*Client)(nil)

// Open checks that the server is there and takes the token. The caller must close the client.
func Open(ctx context.Context, options Options) (*Client, error) {
	address, err := url.Parse(options.URL)
	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, sdk.Refuse(sdk.CodeInvalidRequest,
			"%q is not a server's URL; write one such as http://127.0.0.1:7171", options.URL)
	case address.Scheme == "http" && !OnLoopback(options.URL) && !options.PlainText:
		return nil, sdk.Refuse(sdk.CodeInvalidRequest,
			"the token would reach %s in the clear; use https://, or allow plain text", address.Host)
	}
	options.Patience = cmp.Or(options.Patience, time.Minute)
	c := &Client{options: options}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.api, c.duplex = c.connect(false), c.connect(true)
	if c.token, err = c.api.GetToken(ctx, &api.Empty{}); err != nil {
		err = c.explain(ctx, err)
		// This call has no effect, so even one that was cut short is a refusal.
		if !errors.As(err, new(*host.Refusal)) && ctx.Err() == nil {
			untrusted := errors.As(err, new(*tls.CertificateVerificationError))
			err = sdk.RefusalFor(&host.Refusal{Code: sdk.CodeUnavailable, Retryable: !untrusted, Message: err.Error()}, err)
		}
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// OnLoopback reports whether a server's URL is on this machine.
func OnLoopback(server string) bool {
	address, err := url.Parse(server)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || address.Hostname() == "localhost"
}

func (c *Client) connect(duplex bool) api.HostClient {
	const timeout, probe, idle = 10 * time.Second, 15 * time.Second, time.Minute
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: timeout, KeepAlive: probe}).DialContext,
		TLSClientConfig: c.options.TLS.Clone(), TLSHandshakeTimeout: timeout, DisableCompression: true,
		MaxIdleConnsPerHost: 256, IdleConnTimeout: idle,
		Protocols: new(http.Protocols), HTTP2: &http.HTTP2Config{SendPingTimeout: probe},
	}
	transport.Protocols.SetHTTP1(!duplex)
	transport.Protocols.SetHTTP2(true)
	transport.Protocols.SetUnencryptedHTTP2(duplex)
	c.transports = append(c.transports, transport)
	return api.NewHostClient(signer{transport, "Bearer " + c.options.Token}, c.options.URL,
		connect.WithAcceptCompression("gzip", nil, nil))
}

// signer adds the token and the caller's trace to each request. It follows no redirect.
type signer struct {
	transport     *http.Transport
	authorization string
}

func (s signer) Do(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", s.authorization)
	propagation.TraceContext{}.Inject(r.Context(), propagation.HeaderCarrier(r.Header))
	return s.transport.RoundTrip(r)
}

// Close cancels the execs that this client is running.
func (c *Client) Close() error {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.running.Wait()
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
	return nil
}

// Name returns the name of the client's token.
func (c *Client) Name() string { return c.token.Name }

// explain returns the host's own error, or says what kept a call from it. The latter is no refusal, since the call may
// have taken effect.
func (c *Client) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if own := wire.HostError(err); own != nil {
		return own
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if wired, ok := errors.AsType[*connect.Error](err); ok && wired.Unwrap() != nil {
		err = wired.Unwrap()
	}
	// A reset shows that the server is there, and is a drop like any other, however early it comes.
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" && !errors.Is(op, syscall.ECONNRESET) {
		return sdk.RefusalFor(&host.Refusal{
			Code: sdk.CodeUnavailable, Retryable: true,
			Message: fmt.Sprintf("can't reach the server at %s: %s", c.options.URL, op.Err),
		}, err)
	}
	return fmt.Errorf("the server at %s did not answer: %w", c.options.URL, err)
}

// checkOwner refuses what the server has no field for.
func (c *Client) checkOwner(owner string) error { return host.CheckOwner(c.token.Name, owner) }

// Backends lists the backends that the token may use.
func (c *Client) Backends(ctx context.Context) ([]host.Backend, error) {
	reply, err := c.api.ListBackends(ctx, &api.Empty{})
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	list, err := wire.Unmirror[struct{ Backends []host.Backend }](reply)
	return list.Backends, err
}

// Backend is Backends for the one with the id.
func (c *Client) Backend(ctx context.Context, id string) (host.Backend, error) {
	reply, err := c.api.GetBackend(ctx, &api.BackendName{Id: id})
	if err != nil {
		return host.Backend{}, c.explain(ctx, err)
	}
	return wire.Unmirror[host.Backend](reply)
}

// Approvals lists what is waiting for a yes that the token may give, oldest first.
func (c *Client) Approvals(ctx context.Context) ([]host.PendingApproval, error) {
	reply, err := c.api.ListApprovals(ctx, &api.Empty{})
	return wire.Each(reply.GetApprovals(), wire.HostApproval), c.explain(ctx, err)
}

// Answer allows or denies one of those.
func (c *Client) Answer(ctx context.Context, id string, allow bool) error {
	_, err := c.api.Answer(ctx, &api.AnswerRequest{Id: id, Allow: allow})
	return c.explain(ctx, err)
}
