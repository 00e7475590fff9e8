package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	tracesdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func backend(id string, settings ...string) string {
	return fmt.Sprintf("backend %q {\nplugin = \"shell\"\n%s\n}\n", id, strings.Join(settings, "\n"))
}

// This one counts the test's own child processes, so it runs alone.
func TestAReloadReplacesOnlyWhatChanged(t *testing.T) {
	const lean = "pool { warm = 0 }"
	s := serve(t, backend("same", lean)+backend("changed", lean, `guest_env = { V = "old" }`)+backend("gone", lean)+token("ci"))
	c := s.client("ci")
	on := func(id, source string) host.Request { return host.Request{Workspace: "w", Backend: id, Source: source} }
	output(t, c, on("same", "true"))
	changed, gone := hold(t, c, on("changed", "echo $V; echo written > f")), hold(t, c, on("gone", "echo finished"))

	must(t, s.reload(backend("new", lean)+backend("same", lean, `limits { output = 5 }`)+
		backend("changed", lean, `guest_env = { V = "new" }`, `access = "read"`)+token("ci")+"storage { quota = \"1MiB\" }\ncapacity \"gpu\" { limit = 1 }"))
	equal(t, run(t, c, on("changed", "echo $V; echo > f")).Stdout, "new\n")
	refused(t, second(c.Exec(t.Context(), on("gone", "true"))), sdk.CodeUnknownBackend)
	equal(t, run(t, c, on("same", "true")).Status, host.Completed)
	equal(t, s.host.Stats().Backends[1].Started, 1)
	equal(t, run(t, c, on("same", "echo too long")).Limit, sdk.LimitOutput)
	equal(t, run(t, c, host.Request{Workspace: "w", Source: "head -c 2000000 /dev/zero > big", Capacity: []string{"gpu"}}).Limit, sdk.LimitDisk)

	equal(t, changed.letGo().Stdout+gone.letGo().Stdout, "old\nfinished\n")
	equal(t, output(t, c, on("new", "cat f")), "written\n")
	if proc.CanList() {
		eventually(t, "the old workers have gone", func() bool {
			var current int64
			for _, b := range s.host.Stats().Backends {
				current += b.Idle + b.Busy
			}
			return int64(len(proc.Descendants(os.Getpid()))) == current
		})
	}
}

func TestAToolServerKeepsItsSessionUnlessItsBlockChanges(t *testing.T) {
	t.Parallel()
	tracker := mcp.NewServer(&mcp.Implementation{Name: "tracker"}, nil)
	mcp.AddTool(tracker, &mcp.Tool{Name: "session"}, func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: call.Session.ID()}}}, nil, nil
	})
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tracker }, nil))
	t.Cleanup(site.Close)
	config := func(timeout string) string {
		return backend("shell", `tools = ["tracker.*"]`) + fmt.Sprintf("tool \"tracker\" {\nurl = %q\ntimeout = %q\n}\n", site.URL, timeout)
	}
	s := serve(t, config("1m"))
	session := func() string { return output(t, s.host, in("w", "tool tracker.session")) }
	first := session()
	must(t, s.reload(config("1m")+token("ci")))
	equal(t, session(), first)
	running := hold(t, s.host, in("w", "tool tracker.session"))
	must(t, s.reload(config("2m")))
	equal(t, session() != first, true)
	equal(t, running.letGo().Stdout, first)
	eventually(t, "the old session has ended", func() bool { return len(slices.Collect(tracker.Sessions())) == 1 })
}

func TestABadConfigChangesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("ci", "metrics = true"))
	running := hold(t, s.client("ci"), in("w", "echo unharmed"))
	for config, want := range map[string]string{
		"":                                      "No backend",
		"backend {":                             "config.hcl:1",
		backend("shell", "config { tpyo = 1 }"): "tpyo",
		shell + `backend "x" { plugin = "x" }` + "\n" + `plugin "x" { command = ["/bin/false"] }`: "does not start",
	} {
		err := s.reload(config)
		if _, ok := errors.AsType[host.Diagnostics](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", config, err)
		}
	}
	contains(t, s.request("ci", "GET", "/metrics", "").body, "bulkhead_config_reload_failed 1")
	equal(t, running.letGo().Stdout, "unharmed\n")
	equal(t, output(t, s.client("ci"), in("w", "echo fine")), "fine\n")
}

func TestARemovedTokensExecsAreCancelledAndARotatedOnesAreNot(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("removed")+token("kept"))
	removed, kept := s.client("removed"), s.client("kept")
	doomed := hold(t, removed, in("w", ""))
	s.call("removed", "Start", `{"workspace": "w", "id": "detached", "source": "sleep 600", "background": true}`)
	s.call("kept", "Start", `{"workspace": "w", "id": "goes-on", "source": "cat", "background": true}`)

	must(t, s.reload(shell+strings.Replace(token("kept", `workspaces = ["x"]`), secret("kept"), secret("rotated"), 1)))
	equal(t, doomed.Wait().Message, "cancelled: its token was removed from the config")
	eventually(t, "the detached exec is cancelled", func() bool {
		record, _ := s.host.Record(t.Context(), "removed", "detached")
		return record.Status == host.Cancelled
	})
	refused(t, second(removed.Exec(t.Context(), in("w", "true"))), sdk.CodeUnauthenticated)
	refused(t, second(kept.Backends(t.Context())), sdk.CodeUnauthenticated)
	s.call("rotated", "Renew", `{"id": "goes-on"}`)
	refused(t, second(s.client("rotated").Exec(t.Context(), in("w", "true"))), sdk.CodeForbidden)
}

func TestARemovedTokensStreamTellsOfTheEndFromTheJournalToo(t *testing.T) {
	t.Parallel()
	s := serve(t, shell+token("removed")+token("kept"))
	s.call("removed", "Start", `{"workspace": "w", "id": "x", "source": "echo begun; sleep 600", "background": true}`)
	attached := make(chan struct{})
	followed, err := s.client("removed").Start(t.Context(), host.Request{
		Workspace: "w", ID: "x", Source: "echo begun; sleep 600", Background: true,
		Stdout: writer(func([]byte) { close(attached) }),
	})
	must(t, err)
	<-attached
	must(t, s.reload(shell+token("kept")))
	equal(t, followed.Wait().Message, "cancelled: its token was removed from the config")
}

func TestAnEmbedderReloadsFromGoValues(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, shell)
	must(t, h.Reload(t.Context(), host.ReloadOptions{Config: &host.Config{
		Backends: []host.BackendConfig{{ID: "other", Plugin: "shell"}},
		Tokens:   map[string]host.TokenConfig{"ci": {Secret: "${literal}", Workspaces: []string{"w"}}},
		Server:   host.ServerConfig{Lease: 5e9},
	}}))
	must(t, h.Reload(t.Context(), host.ReloadOptions{}))
	scope, err := h.Authenticate("${literal}")
	must(t, err)
	equal(t, fmt.Sprint(run(t, scope, in("w", "true")).Backend, h.Serving().Lease), "other5s")
}

func TestDrainingLetsExecsEndAndThenCancelsThem(t *testing.T) {
	t.Parallel()
	for timeout, want := range map[string]string{"1h": "completed", "50ms": "cancelled: the host is stopping"} {
		s := serve(t, shell+token("ci")+fmt.Sprintf("server { drain_timeout = %q }", timeout))
		c := s.client("ci")
		running := hold(t, c, in("w", "printf completed"))
		go s.stop()
		if timeout == "1h" {
			eventually(t, "it is not ready", func() bool { return s.request("", "GET", "/readyz", "").status == 503 })
			equal(t, s.request("", "GET", "/healthz", "").status, 200)
			s.post("ci", "Exec", `{"workspace": "w"}`).wantRefusal(t, 503, sdk.CodeClosed, `"retryable":true`)
			running.letGo()
		}
		equal(t, running.Wait().Stdout+running.Wait().Message, want)
		s.stop()
	}
}

func TestAFullDiskIsNotReady(t *testing.T) {
	t.Parallel()
	r := serve(t, shell+`storage { min_free = "900TiB" }`).request("", "GET", "/readyz", "")
	equal(t, fmt.Sprint(r.status, " ", r.body), "503 not ready: disk_full\n")
}

func TestMetricsCountByTokenAndPassPromtool(t *testing.T) {
	t.Parallel()
	s := serve(t, backend("shell", `network { allow = ["allowed.test"] }`)+token("ci")+token("other")+token("ops", "metrics = true"))
	c := s.client("ci")
	for range 2 {
		run(t, c, host.Request{Workspace: "w", ID: "counted-once", Source: "curl -s https://refused.test"})
	}
	run(t, c, host.Request{Workspace: "w", Source: "x=x; while :; do x=$x$x; done", Limits: host.Limits{Memory: 32 << 20}})
	s.post("ci", "Exec", `{"workspace": "w", "backend": "none"}`)
	s.post("wrong", "Exec", "")
	page := s.request("ops", "GET", "/metrics", "").body
	for _, line := range []string{
		`execs_total{token="ci",backend="shell",status="failed",limit=""} 1`,
		`execs_total{token="ci",backend="shell",status="killed",limit="memory"} 1`,
		`execs_total{token="other",backend="shell",status="lost",limit=""} 0`,
		`exec_duration_seconds_count{token="ci",backend="shell"} 2`,
		`queue_wait_seconds_bucket{token="ci",backend="shell",le="+Inf"} 2`,
		`egress_refused_total{token="ci",backend="shell"} 1`,
		`refusals_total{token="ci",code="unknown_backend"} 1`,
		`workers{backend="shell",state="busy"} 0`,
		`requests_rejected_total{reason="token"} 1`,
	} {
		contains(t, page, "\nbulkhead_"+line+"\n")
	}
	own := s.request("other", "GET", "/metrics", "").body
	equal(t, strings.Contains(own, `token="other"`) && !strings.Contains(own, `token="ci"`) && !strings.Contains(own, "bulkhead_workers"), true)

	const rulesDir = "../../deploy/prometheus"
	rules, err := os.ReadFile(rulesDir + "/alerts.yml")
	must(t, err)
	for _, name := range regexp.MustCompile(`bulkhead_\w+`).FindAllString(string(rules), -1) {
		if !strings.Contains(page, "\n"+name) && !strings.HasPrefix(name, "bulkhead_tls") {
			t.Errorf("an alert goes by %s, which there is not", name)
		}
	}
	promtool := testenv.NeedProgram(t, "promtool")
	for _, args := range []string{"check metrics", "check rules alerts.yml", "test rules alerts_test.yml"} {
		cmd := exec.Command(promtool, strings.Fields(args)...)
		cmd.Dir, cmd.Stdin = rulesDir, strings.NewReader(page)
		if said, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, said)
		}
	}
}

func TestSpansJoinTheCallersTraceInTheGoAPI(t *testing.T) {
	t.Parallel()
	recorder := tracetest.NewSpanRecorder()
	ctx, parent := tracesdk.NewTracerProvider(tracesdk.WithSpanProcessor(recorder)).Tracer("agent").Start(t.Context(), "turn")
	h := hosttest.Open(t, shell)
	must(t, second(h.Exec(ctx, host.Request{Workspace: "w", Source: "echo private; sleep 60", Limits: host.Limits{Timeout: 1e7}})))
	refused(t, second(h.Exec(ctx, host.Request{Workspace: "w", Backend: "none"})), sdk.CodeUnknownBackend)

	var names, attributes []string
	for _, span := range recorder.Ended() {
		equal(t, span.SpanContext().TraceID(), parent.SpanContext().TraceID())
		equal(t, span.Parent().Equal(parent.SpanContext()), span.Name() == "bulkhead.exec")
		names = append(names, strings.TrimSpace(strings.TrimPrefix(span.Name(), "bulkhead.")+" "+span.Status().Description))
		for _, a := range span.Attributes() {
			attributes = append(attributes, string(a.Key)+"="+a.Value.String())
		}
	}
	equal(t, strings.Join(names, ", "), "route, wait, start, exec killed, route, exec refused: unknown_backend")
	equal(t, slices.Contains(attributes, "bulkhead.limit=timeout") && !strings.Contains(fmt.Sprint(attributes), "private"), true)
}
