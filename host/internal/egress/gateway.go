package egress

import (
	"context"
	"crypto/x509"
	"net"
	"net/netip"
	"sync"
)

// System is how a gateway meets the world. A nil function is the operating system's.
type System struct {
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// Gateway is one backend's. It does no work until a guest connects.
type Gateway struct {
	policy *Policy
	system System
	roots  func() *x509.CertPool
	mask   func() *mask

	mu        sync.Mutex
	authority *authority
}

// New returns a gateway that holds the policy.
func New(policy *Policy, system System) *Gateway {
	if system.Resolve == nil {
		system.Resolve = func(ctx context.Context, name string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
		}
	}
	if system.Dial == nil {
		system.Dial = new(net.Dialer).DialContext
	}
	return &Gateway{
		policy: policy, system: system,
		mask: sync.OnceValue(func() *mask { return newMask(policy.Headers) }),
		roots: sync.OnceValue(func() *x509.CertPool {
			roots, err := x509.SystemCertPool()
			if err != nil {
				roots = x509.NewCertPool()
			}
			roots.AppendCertsFromPEM([]byte(policy.Trust))
			return roots
		}),
	}
}
