package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/fakenet"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// world is a session in a made-up internet, and a guest's client of it.
type world struct {
	*fakenet.Net
	t       *testing.T
	session *Session
	client  *http.Client
}

func patterns(t *testing.T, texts ...string) (list []Pattern) {
	t.Helper()
	for _, text := range texts {
		pattern, err := ParsePattern(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, pattern)
	}
	return list
}

// newWorld's client opens a tunnel for each https URL, as a guest in a container does.
func newWorld(t *testing.T, policy Policy) *world {
	t.Helper()
	w := &world{Net: fakenet.New(t), t: t}
	policy.Trust = string(w.Trust())
	if policy.MaxRequests == 0 {
		policy.MaxRequests = 1000
	}
	if policy.MaxBytes == 0 {
		policy.MaxBytes = 1 << 30
	}
	var err error
	if w.session, err = New(&policy, System{Resolve: w.Resolve, Dial: w.Dial}).Open(time.Minute); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.session.Close() })
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(w.session.Trust())
	w.client = &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: "gateway"}),
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return w.connect() },
		TLSClientConfig: &tls.Config{RootCAs: roots}, DisableCompression: true,
	}}
	return w
}

func (w *world) connect() (net.Conn, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	guest, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return nil, err
	}
	if err := w.session.Connect(listener.Accept); err != nil {
		return nil, errors.Join(err, guest.Close())
	}
	w.t.Cleanup(func() { _ = guest.Close() })
	return guest, nil
}

func (w *world) mustConnect() net.Conn {
	w.t.Helper()
	conn, err := w.connect()
	if err != nil {
		w.t.Fatal(err)
	}
	return conn
}

// do returns the body, or the gateway's reason, or the client's error. Each header is "Name: value".
func (w *world) do(method, target string, headers ...string) string {
	w.t.Helper()
	req, err := http.NewRequest(method, target, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if req.Header[name] = []string{value}; name == "Host" {
			req.Host = value
		}
	}
	response, err := w.client.Do(req)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if reason := response.Header.Get(protocol.ReasonHeader); response.Header.Get(protocol.ErrorHeader) != "" {
		return reason
	}
	if err != nil {
		return "broken: " + err.Error()
	}
	return string(body)
}

func (w *world) get(target string, headers ...string) string {
	w.t.Helper()
	return w.do(http.MethodGet, target, headers...)
}

// raw sends a request's head as it is, and returns all that comes back.
func (w *world) raw(line string, headers ...string) string {
	w.t.Helper()
	conn := w.mustConnect()
	head := append([]string{line + " HTTP/1.1", "Host: ignored.test", "Connection: close"}, headers...)
	if _, err := io.WriteString(conn, strings.Join(head, "\r\n")+"\r\n\r\n"); err != nil {
		w.t.Fatal(err)
	}
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%.600q does not say %q", got, part)
		}
	}
}
