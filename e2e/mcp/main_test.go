// Package mcp_test uses Bulkhead through MCP, with clients that others wrote.
package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/server"
	served "github.com/bulkhead-run/bulkhead/server/mcp"
	"github.com/bulkhead-run/bulkhead/toolset"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

const (
	shell = `backend "shell" { plugin = "shell" }` + "\n"
	// The protocol's last version with sessions, and its first without.
	withSessions, sessionless = "2025-11-25", "2026-07-28"
)

type args = map[string]any

// model is a client's session, as a model uses it.
type model struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, transport mcp.Transport, version string, options *mcp.ClientOptions) *model {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, options)
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("the protocol's version is %s, want %s", got, version)
	}
	return &model{session, t}
}

// overPipes serves as `bulkhead mcp` does.
func overPipes(t *testing.T, h host.API, options toolset.Options) mcp.Transport {
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := served.Serve(context.Background(), h, options, "test", requests, toClient)
		_, _ = requests.Close(), toClient.Close()
		done <- err
	}()
	t.Cleanup(func() { _ = toServer.Close(); must(t, <-done) })
	return &mcp.IOTransport{Reader: replies, Writer: toServer}
}

func secret(token string) string { return "the-secret-of-" + token + "-0123456789" }

func tokenBlock(name, settings string) string {
	return fmt.Sprintf("token %q {\nsecret = %q\nworkspaces = [\"w*\"]\n%s\n}\n", name, secret(name), settings)
}

// listen serves as `bulkhead serve` does, and returns the URL.
func listen(t *testing.T, h *hosttest.Host) string {
	s, err := server.Listen(h.Host, server.Options{Address: "127.0.0.1:0", MCP: served.NewHandler("test").Serve})
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx) }()
	t.Cleanup(func() {
		_ = h.Close() // Its own clean-up has the error. Background execs need not be waited for.
		http.DefaultClient.CloseIdleConnections()
		cancel()
		must(t, <-done)
	})
	return s.URL()
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+secret(string(token)))
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(url, token, workspace string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url + "/mcp/" + workspace, HTTPClient: &http.Client{Transport: bearer(token)}}
}

// everyWay runs test on each transport and each kind of protocol, in the workspace "w".
func everyWay(t *testing.T, config string, options host.Options, test func(*testing.T, *hosttest.Host, func(*mcp.ClientOptions) *model)) {
	options.ConfigText = []byte(config + tokenBlock("me", "approve = true"))
	for _, version := range []string{withSessions, sessionless} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(transport+" "+version, func(t *testing.T) {
				t.Parallel()
				h := hosttest.OpenWith(t, options)
				url := listen(t, h)
				test(t, h, func(client *mcp.ClientOptions) *model {
					if transport == "http" {
						return connect(t, overHTTP(url, "me", "w"), version, client)
					}
					return connect(t, overPipes(t, h, toolset.Options{Workspace: "w"}), version, client)
				})
			})
		}
	}
}

type reply struct {
	text    string
	isError bool
	fields  map[string]any
}

func (m *model) try(tool string, arguments args) reply {
	m.t.Helper()
	result, err := m.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(m.t, err)
	fields, _ := result.StructuredContent.(map[string]any)
	return reply{result.Content[0].(*mcp.TextContent).Text, result.IsError, fields}
}

// call must not give a tool error, and its text must have the parts.
func (m *model) call(tool string, arguments args, parts ...string) reply {
	m.t.Helper()
	r := m.try(tool, arguments)
	if r.isError {
		m.t.Fatalf("%s %v failed: %s", tool, arguments, r.text)
	}
	want(m.t, r.text, parts...)
	return r
}

func (m *model) fails(tool string, arguments args, parts ...string) reply {
	m.t.Helper()
	r := m.try(tool, arguments)
	if !r.isError {
		m.t.Errorf("%s %v did not fail: %s", tool, arguments, r.text)
	}
	want(m.t, r.text, parts...)
	return r
}

// tools returns the list as a model is given it.
func (m *model) tools() string {
	list, err := m.ListTools(m.t.Context(), nil)
	must(m.t, err)
	var text strings.Builder
	for _, tool := range list.Tools {
		schema, _ := json.Marshal(tool.InputSchema)
		fmt.Fprintf(&text, "%s: %s\n%s\n", tool.Name, tool.Description, schema)
	}
	return text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%.3000q does not say %q", got, part)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// statusOf finds an exec whether it came with a token or without.
func statusOf(t *testing.T, h *hosttest.Host, id string) host.Status {
	for _, owner := range []string{"", "me"} {
		if record, err := h.Record(t.Context(), owner, id); err == nil && record.Backend != "" {
			return record.Status
		}
	}
	return ""
}
