// Package testweb is a web of two servers on loopback, for testing guests' HTTP clients beside the real ones.
package testweb

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Web is two origins with the same pages. It is also an [sdk.Network] that reaches those two, and dials nothing else.
type Web struct {
	// URL and Other are the origins, such as http://127.0.0.1:41234.
	URL, Other string

	transport *http.Transport
}

// Start serves the pages until the test ends.
func Start(t testing.TB, pages http.Handler) *Web {
	first, second := httptest.NewServer(pages), httptest.NewServer(pages)
	w := &Web{first.URL, second.URL, &http.Transport{DisableCompression: true, MaxConnsPerHost: 64}}
	t.Cleanup(func() {
		w.transport.CloseIdleConnections()
		for _, server := range []*httptest.Server{first, second} {
			server.CloseClientConnections()
			server.Close()
		}
	})
	return w
}

// Env names the origins for a guest, as URL and OTHER.
func (w *Web) Env() []string { return []string{"URL=" + w.URL, "OTHER=" + w.Other} }

// RoundTrip refuses any other origin, but fails as the gateway might for resolve.test, connect.test and tls.test.
func (w *Web) RoundTrip(req *http.Request) (*http.Response, error) {
	if origin := req.URL.Scheme + "://" + req.URL.Host; origin == w.URL || origin == w.Other {
		return w.transport.RoundTrip(req)
	}
	if req.Body != nil {
		_ = req.Body.Close()
	}
	for _, fault := range []sdk.NetworkFault{sdk.FaultResolve, sdk.FaultConnect, sdk.FaultTLS} {
		if req.URL.Host == string(fault)+".test" {
			return nil, &sdk.NetworkError{Fault: fault, Message: req.URL.Host + " failed at that step"}
		}
	}
	return nil, &sdk.NetworkError{Fault: sdk.FaultRefused, Message: "refused " + req.URL.Host + ": it is not allowed"}
}

// Connect fails: the clients under test need no proxy.
func (*Web) Connect(context.Context) (net.Conn, error) { return nil, errors.ErrUnsupported }

// Authority returns nil.
func (*Web) Authority() []byte { return nil }
