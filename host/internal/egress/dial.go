package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	// dialTimeout is for resolving and connecting together.
	dialTimeout = 30 * time.Second
	// attemptDelay is how long one address has before the next is tried beside it.
	attemptDelay = 250 * time.Millisecond
)

// dial is the only way out of the gateway.
func (g *Gateway) dial(ctx context.Context, t target) (net.Conn, error) {
	mayBePrivate, err := g.policy.judge(t)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addresses, err := g.checkedAddresses(ctx, t, mayBePrivate)
	if err != nil {
		return nil, err
	}
	connect := g.dialDirect
	if g.policy.Proxy != "" && !mayBePrivate {
		connect = g.dialThroughProxy
	}
	conn, err := firstToConnect(ctx, len(addresses), func(ctx context.Context, i int) (net.Conn, error) {
		return connect(ctx, netip.AddrPortFrom(addresses[i], uint16(t.port)).String())
	})
	if err != nil {
		return nil, &failure{sdk.FaultConnect, t.String(), bareCause(err)}
	}
	return conn, nil
}

func (g *Gateway) checkedAddresses(ctx context.Context, t target, mayBePrivate bool) ([]netip.Addr, error) {
	if named, err := netip.ParseAddr(t.host); err == nil {
		return []netip.Addr{named}, nil // Only allow_private gets an address this far.
	}
	found, err := g.system.Resolve(ctx, t.host)
	if err != nil || len(found) == 0 {
		return nil, &failure{sdk.FaultResolve, t.String(), "the name could not be resolved"}
	}
	addresses := make([]netip.Addr, len(found))
	for i, address := range found {
		addresses[i] = address.Unmap()
		switch r := reachOf(addresses[i]); {
		case r == special:
			return nil, refuse(t, "it resolves to a link-local or reserved address")
		case !mayBePrivate && (r == private || isOwn(addresses[i])):
			return nil, refuse(t, "it resolves to a private or loopback address, and the backend's allow_private does not name it")
		}
	}
	return addresses, nil
}

// isOwn reports whether a public address is this machine's, whose services a firewall keeps only from the outside.
func isOwn(address netip.Addr) bool {
	own, _ := net.InterfaceAddrs() // A host that may not list them is left with the ranges.
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}

// firstToConnect starts each attempt when the one before has failed or taken a while.
func firstToConnect(ctx context.Context, count int, attempt func(context.Context, int) (net.Conn, error)) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conns, failures := make(chan net.Conn), make(chan error, count)
	for started, failed := 0, 0; ; {
		var next <-chan time.Time
		if i := started; i < count {
			started, next = i+1, time.After(attemptDelay)
			go func() {
				conn, err := attempt(ctx, i)
				if err != nil {
					failures <- err
					return
				}
				select {
				case conns <- conn:
				case <-ctx.Done():
					failures <- errors.Join(ctx.Err(), conn.Close())
				}
			}()
		}
		select {
		case conn := <-conns:
			return conn, nil
		case err := <-failures:
			if failed++; failed == count {
				return nil, err
			}
		case <-next:
		}
	}
}

func (g *Gateway) dialDirect(ctx context.Context, address string) (net.Conn, error) {
	return g.system.Dial(ctx, "tcp", address)
}

// dialThroughProxy asks for a tunnel to the address, so that the proxy resolves nothing.
func (g *Gateway) dialThroughProxy(ctx context.Context, address string) (net.Conn, error) {
	proxy, err := ParseProxy(g.policy.Proxy)
	if err != nil {
		return nil, err
	}
	conn, err := g.dialDirect(ctx, proxy.Host)
	if err != nil {
		return nil, errors.New("the upstream proxy is unreachable: " + bareCause(err))
	}
	raw := conn
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	if proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: proxy.Hostname(), RootCAs: g.roots()})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: address}, Header: http.Header{}}
	if password, _ := proxy.User.Password(); proxy.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	var response *http.Response
	if err = request.Write(conn); err == nil {
		// The client speaks first in a tunnel, so nothing can be read past the response.
		response, err = http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), request) //nolint:bodyclose // It is the tunnel.
	}
	switch {
	case !stop() || err != nil:
		err = errors.New("the upstream proxy did not answer")
	case response.StatusCode/100 != 2:
		err = fmt.Errorf("the upstream proxy answered %d", response.StatusCode)
	default:
		return conn, nil
	}
	_ = raw.Close()
	return nil, err
}

// ParseProxy reads the URL of an upstream proxy, and gives it a port. Its error quotes none of it.
func ParseProxy(text string) (*url.URL, error) {
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || defaultPort(proxy.Scheme) == 0 || strings.Trim(proxy.Path, "/") != "" {
		return nil, errors.New(`this must be a URL such as "http://proxy.example.com:3128"`)
	}
	if proxy.Port() == "" {
		proxy.Host = target{proxy.Hostname(), defaultPort(proxy.Scheme)}.String()
	}
	return proxy, nil
}

func defaultPort(scheme string) int {
	switch scheme {
	case "http":
		return 80
	case "https":
		return 443
	}
	return 0
}

// bareCause leaves out the addresses, which are the host's business.
func bareCause(err error) string {
	for inner := err; inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name could not be resolved"
	}
	return err.Error()
}
