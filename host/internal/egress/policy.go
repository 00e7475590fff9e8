// Package egress is the gateway: an HTTP/1.1 proxy that holds one policy for every backend. It judges the name, resolves
// it once, judges every address and dials one that it judged. It adds the operator's secret headers, and masks them in
// what comes back. It follows no redirect, so each one returns as a request of its own.
package egress

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Policy is a network block.
type Policy struct {
	Allow, AllowPrivate []Pattern
	// Open allows any public host, on ports 80 and 443.
	Open    bool
	Headers []Header
	// Proxy is the URL of an upstream proxy for public hosts.
	Proxy string
	// Trust holds certificates in PEM that servers may be signed by, besides the system's.
	Trust string
	// MaxRequests and MaxBytes are for one exec. A tunnel counts as one request, and bytes count in both directions.
	MaxRequests, MaxBytes int64
}

// Reaches reports whether the policy allows some host that the pattern matches.
func (p *Policy) Reaches(pattern Pattern) bool {
	sample := func(p Pattern, port int) target {
		if p.Below {
			return target{"any." + p.Host, cmp.Or(p.Port, port)}
		}
		return target{p.Host, cmp.Or(p.Port, port)}
	}
	for _, port := range []int{80, 443} {
		if _, refusal := p.judge(sample(pattern, port)); refusal == nil {
			return true
		}
	}
	return slices.ContainsFunc(slices.Concat(p.Allow, p.AllowPrivate), func(allowed Pattern) bool {
		return pattern.matches(sample(allowed, 443))
	})
}

// judge says whether a target may be reached, and whether at a private address.
func (p *Policy) judge(t target) (private bool, refusal error) {
	matches := func(pattern Pattern) bool { return pattern.matches(t) }
	otherPort := func(pattern Pattern) bool { return pattern.matchesHost(t.host) }
	switch {
	case slices.ContainsFunc(p.AllowPrivate, matches):
		return true, nil
	case isAddress(t.host):
		return false, refuse(t, "it is an IP address, and the backend's allow_private does not name it")
	case slices.ContainsFunc(p.Allow, matches) || p.Open && isWebPort(t.port):
		return false, nil
	case p.Open || slices.ContainsFunc(p.Allow, otherPort) || slices.ContainsFunc(p.AllowPrivate, otherPort):
		return false, refuse(t, fmt.Sprintf("the backend's network does not allow port %d of this host", t.port))
	}
	return false, refuse(t, "the backend's network does not allow this host")
}

// failure is why the gateway did not deliver a request.
type failure struct {
	fault  sdk.NetworkFault
	host   string
	reason string
}

func (f *failure) Error() string {
	if f.fault == sdk.FaultRefused {
		return "refused " + f.host + ": " + f.reason
	}
	return "can't reach " + f.host + ": " + f.reason
}

func refuse(t target, reason string) error { return &failure{sdk.FaultRefused, t.String(), reason} }

// reach is how far from the open internet an address lies.
type reach int

const (
	public reach = iota
	// private addresses are those that a name in allow_private may have.
	private
	// special addresses, such as a cloud's metadata service, are reached only if allow_private has the address itself.
	special
)

type addressRange struct {
	netip.Prefix
	reach reach
}

// ranges follows IANA's registries of special-purpose addresses. The first that holds an address decides.
var ranges = sync.OnceValue(func() (ranges []addressRange) {
	add := func(r reach, prefixes ...string) {
		for _, prefix := range prefixes {
			ranges = append(ranges, addressRange{netip.MustParsePrefix(prefix), r})
		}
	}
	add(special, "0.0.0.0/8", "169.254.0.0/16", "192.0.0.0/24", "192.88.99.0/24", "224.0.0.0/3", "2001::/23", "2002::/16",
		// The clouds' metadata services that are not link-local.
		"168.63.129.16/32", "100.100.100.200/32", "fd00:ec2::/32", "fd20:ce::254/128")
	add(private, "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15",
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "::1/128", "fc00::/7", "2001:db8::/32", "3fff::/20")
	add(public, "0.0.0.0/0", "2000::/3")
	return ranges
})

// reachOf takes an address that is not mapped. The IPv6 ranges that embed an IPv4 address are special.
func reachOf(address netip.Addr) reach {
	for _, r := range ranges() {
		if r.Contains(address) {
			return r.reach
		}
	}
	return special
}
