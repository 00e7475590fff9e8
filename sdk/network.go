package sdk

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Network is a guest's way out, through the host's gateway. The host resolves names, applies the operator's policy,
// adds secret headers and books the traffic to the exec. It works in a process that [Binding.Lock] has confined.
type Network interface {
	// RoundTrip takes http and https URLs. It follows no redirect and decodes no body; an [http.Client] over it does the
	// first. A request that the gateway refused or could not deliver gives a [*NetworkError].
	http.RoundTripper
	// Connect returns a connection to the gateway as an HTTP/1.1 proxy, for a guest with an HTTP client of its own.
	Connect(ctx context.Context) (net.Conn, error)
	// Authority is a certificate in PEM that such a guest must trust beside the system's, or nil. It seldom changes.
	Authority() []byte
}

// HTTPClient returns a client that goes through the gateway, and fails if no network is granted. A client made from a
// nil Request.Network would use this machine's own network instead.
func (r *Request) HTTPClient() *http.Client {
	if r.Network == nil {
		return &http.Client{Transport: noNetwork{}}
	}
	return &http.Client{Transport: r.Network}
}

type noNetwork struct{}

func (noNetwork) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, &NetworkError{FaultRefused, "refused " + req.URL.Host + ": this backend is granted no network"}
}

// MaxRoundTrips is how many of an exec's requests can be under way, each until its body is closed. More wait.
const MaxRoundTrips = 64

// NetworkError is the gateway's own answer to a request.
type NetworkError struct {
	Fault NetworkFault
	// Message names the host and the reason, for the guest to read.
	Message string
}

func (e *NetworkError) Error() string { return e.Message }

// NetworkFault is the step at which a request failed.
type NetworkFault string

// The steps.
const (
	// FaultRefused is the policy's or a limit's doing.
	FaultRefused NetworkFault = "refused"
	FaultResolve NetworkFault = "resolve"
	FaultConnect NetworkFault = "connect"
	FaultTLS     NetworkFault = "tls"
	// FaultResponse is a server's that gave no usable response.
	FaultResponse NetworkFault = "response"
)

// gateway is one exec's Network.
type gateway struct {
	caller    *caller
	exec      string
	life      context.Context
	authority []byte
	transport http.Transport
}

func newGateway(life context.Context, c *caller, start *protocol.Start) *gateway {
	g := &gateway{caller: c, exec: start.GetId(), life: life, authority: start.GetAuthorityPem()}
	g.transport = http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return g.Connect(ctx) },
		DisableCompression: true, MaxConnsPerHost: MaxRoundTrips, MaxIdleConnsPerHost: MaxRoundTrips,
	}
	return g
}

func (g *gateway) Authority() []byte { return g.authority }

func (g *gateway) Connect(ctx context.Context) (net.Conn, error) {
	a, err := g.caller.call(ctx, g.life, &protocol.Call{Exec: g.exec, Kind: &protocol.Call_Connect{Connect: &protocol.Connect{}}})
	return a.conn, err
}

func (g *gateway) RoundTrip(req *http.Request) (*http.Response, error) {
	// An opaque URL goes into the request line as it is, so an https URL needs no tunnel and no second handshake.
	target := url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host}
	proxied := *req
	proxied.URL = &url.URL{Scheme: "http", Host: "gateway", Opaque: target.String() + strings.ReplaceAll(req.URL.RequestURI(), " ", "%20")}
	if proxied.Host == "" {
		proxied.Host = req.URL.Host
	}
	if proxied.Host != req.URL.Host {
		// A proxy goes by the URL and drops the header, and the guest must not think that it was sent.
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, &NetworkError{FaultRefused, "refused " + req.URL.Host + ": the Host header must match the URL"}
	}
	response, err := g.transport.RoundTrip(&proxied)
	if err != nil {
		return nil, err
	}
	if fault := response.Header.Get(protocol.ErrorHeader); fault != "" {
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body) // So that the connection can be kept.
		return nil, &NetworkError{Fault: NetworkFault(fault), Message: response.Header.Get(protocol.ReasonHeader)}
	}
	response.Request = req
	return response, nil
}
