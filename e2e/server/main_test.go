// Package server_test uses a served host as its callers do, over real sockets and with real workers.
package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

const (
	shell  = `backend "shell" { plugin = "shell" }` + "\n"
	module = `backend "js" { plugin = "module" }` + "\n"
	// patience is for what should happen at once, on a machine that may be very busy.
	patience = time.Minute
)

func secret(token string) string { return "the-secret-of-" + token + "-0123456789" }

// token returns a token block, which has every workspace unless the settings name some.
func token(name string, settings ...string) string {
	body := strings.Join(settings, "\n")
	if !strings.Contains(body, "workspaces = [") {
		body += "\nworkspaces = [\"*\"]"
	}
	return fmt.Sprintf("token %q {\nsecret = %q\n%s\n}\n", name, secret(name), body)
}

// served is a host behind a server, both of which end with the test.
type served struct {
	*server.Server
	t          *testing.T
	host       *hosttest.Host
	configFile string
	// stop drains the server, and returns when it has stopped.
	stop func()
}

func serve(t *testing.T, config string) *served { return serveWith(t, config, host.Options{}) }

func serveWith(t *testing.T, config string, options host.Options) *served {
	t.Helper()
	s := &served{t: t, configFile: filepath.Join(t.TempDir(), "config.hcl")}
	must(t, os.WriteFile(s.configFile, []byte(config), 0o600))
	options.ConfigFile = s.configFile
	s.host = hosttest.OpenWith(t, options)
	var err error
	s.Server, err = server.Listen(s.host.Host, server.Options{Address: "127.0.0.1:0"})
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- s.Serve(ctx) }()
	s.stop = sync.OnceFunc(func() {
		if cancel(); <-stopped != nil {
			t.Error("the server failed")
		}
	})
	t.Cleanup(func() {
		_ = s.host.Close() // Its own clean-up has the error. What is still running need not be waited for.
		http.DefaultClient.CloseIdleConnections()
		s.stop()
	})
	return s
}

func (s *served) reload(config string) error {
	must(s.t, os.WriteFile(s.configFile, []byte(config), 0o600))
	return s.Reload(s.t.Context())
}

func (s *served) client(token string) *client.Client {
	s.t.Helper()
	return open(s.t, client.Options{URL: s.URL(), Token: secret(token)})
}

func open(t *testing.T, options client.Options) *client.Client {
	t.Helper()
	c, err := client.Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

// reply is what a plain HTTP request got.
type reply struct {
	status int
	header http.Header
	body   string
}

// request takes the names and values of headers in turn.
func (s *served) request(token, method, path, body string, headers ...string) reply {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.URL()+path, strings.NewReader(body))
	must(s.t, err)
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+secret(token))
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(r)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (s *served) post(token, method, body string, headers ...string) reply {
	s.t.Helper()
	return s.request(token, http.MethodPost, "/bulkhead.v1.Host/"+method, body, headers...)
}

// call makes a call in JSON that must succeed.
func (s *served) call(token, method, body string) (fields map[string]any) {
	s.t.Helper()
	r := s.post(token, method, body)
	if r.status != http.StatusOK {
		s.t.Fatalf("%s %s: %d %s", method, body, r.status, r.body)
	}
	must(s.t, json.Unmarshal([]byte(r.body), &fields))
	return fields
}

func (r reply) wantRefusal(t *testing.T, status int, code sdk.Code, text string) {
	t.Helper()
	if r.status != status || r.header.Get("Bulkhead-Code") != string(code) || !strings.Contains(r.body, text) {
		t.Errorf("got %d %s %.300s, want %d %s with %q", r.status, r.header.Get("Bulkhead-Code"), r.body, status, code, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.300v, want %.300v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %.2000q", part, text)
	}
}

func refused(t *testing.T, err error, code sdk.Code) {
	t.Helper()
	if refusal, ok := errors.AsType[*host.Refusal](err); !ok || refusal.Code != code {
		t.Errorf("got the error %#v (%[1]v), want the refusal %s", err, code)
	}
}

func second[T any](_ T, err error) error { return err }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true that " + what)
		}
	}
}

func in(workspace, source string) host.Request {
	return host.Request{Workspace: workspace, Source: source}
}

func run(t *testing.T, h host.API, req host.Request) *host.Result {
	t.Helper()
	result, err := h.Exec(t.Context(), req)
	must(t, err)
	return result
}

func output(t *testing.T, h host.API, req host.Request) string {
	t.Helper()
	result := run(t, h, req)
	if result.Status != host.Completed {
		t.Fatalf("%.80q is %s: %s%s", req.Source, result.Status, result.Message, result.Stderr)
	}
	return result.Stdout
}

// held is an exec that runs until it is let go, and then prints what follows it.
type held struct {
	*host.Execution
	input *io.PipeWriter
}

func hold(t *testing.T, h host.API, req host.Request) held {
	t.Helper()
	stdin, input := io.Pipe()
	t.Cleanup(func() { _ = input.Close() })
	req.Source, req.Stdin = "cat; "+req.Source+"\n", stdin
	execution, err := h.Start(t.Context(), req)
	must(t, err)
	return held{execution, input}
}

func (h held) letGo() *host.Result {
	_ = h.input.Close()
	return h.Wait()
}

// link is the network between a client and a server, which a test can break.
type link struct {
	url   string
	mu    sync.Mutex
	down  bool
	conns []net.Conn
	// replied counts the server's writes since the last cut.
	replied atomic.Int64
}

func newLink(t *testing.T, s *served) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	l := &link{url: "http://" + listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close(); l.cut(true) })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.join(near, strings.TrimPrefix(s.URL(), "http://"))
		}
	}()
	return l
}

func (l *link) join(near net.Conn, address string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		_ = near.Close()
		return
	}
	far, err := net.Dial("tcp", address)
	if err != nil {
		_ = near.Close()
		return
	}
	l.conns = append(l.conns, near, far)
	for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
		go func() {
			_, _ = io.Copy(to, io.TeeReader(from, writer(func([]byte) {
				if from == far {
					l.replied.Add(1)
				}
			})))
			_ = to.Close()
		}()
	}
}

// cut drops every connection with all that is in flight, and later ones too if it is to stay down.
func (l *link) cut(stayDown bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
	l.conns, l.down = nil, stayDown
	l.replied.Store(0)
}

// writer is a function as an io.Writer.
type writer func(p []byte)

func (w writer) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}
