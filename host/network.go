package host

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"github.com/bulkhead-run/bulkhead/host/internal/egress"
)

// NetworkOptions replace the parts of the system that the gateway uses. The policy holds whatever they are.
type NetworkOptions struct {
	// Resolve returns a name's addresses. Each is checked, and Dial gets only those, or an upstream proxy's host.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Trust holds certificates, in PEM, that the gateway and the sandboxes trust besides the system's.
	Trust []byte
}

type (
	// Traffic is what an exec did on the network: the hosts that it reached and was refused, and how much it moved.
	Traffic = egress.Traffic
	// RefusedHost is a host that an exec was kept from, and why.
	RefusedHost = egress.Refusal
)

// NetworkInfo is what a backend's guests can reach. Each list is spelled as in the config.
type NetworkInfo struct {
	Open         bool     `json:"open,omitempty"`
	Allow        []string `json:"allow,omitempty"`
	AllowPrivate []string `json:"allow_private,omitempty"`
	// Authenticated are the hosts for which the gateway adds credentials.
	Authenticated []string `json:"authenticated,omitempty"`
	MaxRequests   int64    `json:"max_requests"`
	MaxBytes      int64    `json:"max_bytes"`
}

func newGateway(policy *egress.Policy, options NetworkOptions) *egress.Gateway {
	if policy == nil {
		return nil
	}
	own := *policy
	own.Trust += string(options.Trust)
	return egress.New(&own, egress.System{Resolve: options.Resolve, Dial: options.Dial})
}

func describeNetwork(policy *egress.Policy) *NetworkInfo {
	if policy == nil {
		return nil
	}
	spell := func(patterns []egress.Pattern) (texts []string) {
		for _, pattern := range patterns {
			if !slices.Contains(texts, pattern.String()) {
				texts = append(texts, pattern.String())
			}
		}
		return texts
	}
	var authenticated []egress.Pattern
	for _, header := range policy.Headers {
		authenticated = append(authenticated, header.Host)
	}
	return &NetworkInfo{
		Open: policy.Open, Allow: spell(policy.Allow), AllowPrivate: spell(policy.AllowPrivate), Authenticated: spell(authenticated),
		MaxRequests: policy.MaxRequests, MaxBytes: policy.MaxBytes,
	}
}
