package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/trace"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/toolset"
)

type connector = func(*mcp.ClientOptions) *model

func TestABackgroundExecIsReadAndCancelled(t *testing.T) {
	everyWay(t, shell, host.Options{}, func(t *testing.T, h *hosttest.Host, connect connector) {
		m := connect(nil)
		m.call("exec", args{"source": "echo oops; exit 2", "background": true, "id": "quick"})
		eventually(t, "it has ended", func() bool { return statusOf(t, h, "quick") == host.Failed })
		m.call("read_output", args{"id": "quick"}, "oops\n[exit code 2]")

		m.call("exec", args{"source": "echo one; until [ -e go ]; do sleep 0.02; done; echo two >&2; sleep 999", "background": true, "id": "job"}, "still running")
		m.call("read_output", args{"id": "job", "wait": "50s"}, "one\n", `"offset":4}`)
		m.call("write_file", args{"path": "go", "content": ""})
		if page := m.call("read_output", args{"id": "job", "offset": 4, "wait": "50s"}); page.fields["output"] != "two\n" {
			t.Errorf("the page is %+v", page)
		}
		m.call("cancel", args{"id": "job"}, "Stopped")
		m.call("read_output", args{"id": "job", "offset": 8}, "cancelled")

		m.call("exec", args{"source": "sleep 999", "background": true, "id": "left"})
		must(t, m.Close())
		if !strings.HasSuffix(t.Name(), "http_"+sessionless) { // There a client can't say that it has gone.
			eventually(t, "it has ended with its client", func() bool { return statusOf(t, h, "left") == host.Cancelled })
		}
	})
}

func TestProgressAndCancellation(t *testing.T) {
	everyWay(t, shell, host.Options{}, func(t *testing.T, h *hosttest.Host, connect connector) {
		ctx, cancel := context.WithCancel(t.Context())
		m := connect(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params.Message == "step 2" && r.Params.ProgressToken == "p" {
				cancel()
			}
		}})
		params := &mcp.CallToolParams{Name: "exec", Arguments: args{"source": "echo step 1; echo step 2; sleep 50", "id": "slow"}}
		params.SetProgressToken("p")
		if result, err := m.CallTool(ctx, params); err == nil {
			t.Fatalf("the call ended with %+v", result)
		}
		eventually(t, "it is cancelled", func() bool { return statusOf(t, h, "slow") == host.Cancelled })
		m.call("exec", args{"source": "echo next"}, "next")
	})
}

func TestApprovalsUseElicitation(t *testing.T) {
	type ticket struct {
		Title string `json:"title"`
	}
	tools := []host.Tool{host.NewTool("tracker.create", "", func(_ context.Context, t ticket) (string, error) { return "made " + t.Title, nil })}
	config := "backend \"shell\" {\nplugin = \"shell\"\ntools = [\"tracker.*\"]\napprove = [\"exec\", \"tracker.*\"]\n}\n"
	everyWay(t, config, host.Options{Tools: tools}, func(t *testing.T, _ *hosttest.Host, connect connector) {
		m := connect(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			switch question := r.Params.Message; {
			case strings.HasSuffix(question, "│ decline"):
				return &mcp.ElicitResult{Action: "decline"}, nil
			case strings.HasSuffix(question, "│ unticked"), strings.HasSuffix(question, `│ {"title":"bad"}`):
				return &mcp.ElicitResult{Action: "accept", Content: args{"approve": false}}, nil
			}
			return &mcp.ElicitResult{Action: "accept", Content: args{"approve": true}}, nil
		}})
		want(t, m.tools(), "Host tools tracker.create, as in `tool tracker.create", "approval of exec, tracker.*")
		m.call("backends", nil, "export function create(")
		m.call("exec", args{"source": `tool tracker.create '{"title":"good"}'; tool tracker.create '{"title":"bad"}'; true`}, "made good", "it was declined")
		m.fails("exec", args{"source": "decline"}, "it was declined", "Nothing ran")
		m.fails("exec", args{"source": "unticked"}, "it was declined")
		m.call("exec", args{"source": `sleep 1.5; tool tracker.create '{"title":"late"}'`, "background": true, "id": "job"})
		m.call("read_output", args{"id": "job", "wait": "50s"}, "made late")

		connect(nil).fails("exec", args{"source": "echo hi"}, "no elicitation")
	})
}

func TestASessionBelongsToItsTokenAndWorkspace(t *testing.T) {
	h := hosttest.Open(t, shell+"backend \"asking\" {\nplugin = \"shell\"\napprove = [\"exec\"]\n}\n"+tokenBlock("me", "")+tokenBlock("other", `backends = ["shell"]`))
	url := listen(t, h)
	yes := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: args{"approve": true}}, nil
	}}
	me, other := connect(t, overHTTP(url, "me", "w"), withSessions, yes), connect(t, overHTTP(url, "other", "w"), withSessions, nil)
	me.call("exec", args{"source": "echo mine", "id": "x"}, "mine")
	me.fails("exec", args{"source": "true", "backend": "asking"}, "nobody here to approve") // The token may not.
	other.fails("read_output", args{"id": "x"}, "no exec")
	other.call("exec", args{"source": "echo theirs", "id": "x"}, "theirs")
	if other.fails("exec", args{"source": "true", "backend": "asking"}); strings.Contains(other.tools(), "asking") {
		t.Errorf("the tools are %s", other.tools())
	}
	for _, c := range []struct {
		token, workspace string
		status           int
	}{{"me", "w", 200}, {"other", "w", 404}, {"me", "w2", 404}, {"me", "forbidden", 403}, {"stranger", "w", 401}} {
		r, _ := http.NewRequest(http.MethodPost, url+"/mcp/"+c.workspace, strings.NewReader(`{"jsonrpc":"2.0","id":99,"method":"ping"}`))
		r.Header = http.Header{"Mcp-Session-Id": {me.ID()}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := bearer(c.token).RoundTrip(r)
		must(t, err)
		if _ = response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%+v got %s", c, response.Status)
		}
	}
}

func TestTheToolsWorkThroughTheGoClient(t *testing.T) {
	h := hosttest.Open(t, shell+tokenBlock("me", ""))
	remote, err := client.Open(t.Context(), client.Options{URL: listen(t, h), Token: secret("me")})
	must(t, err)
	t.Cleanup(func() { _ = remote.Close() })
	m := connect(t, overPipes(t, remote, toolset.Options{Workspace: "w", MaxOutput: 100}), withSessions, nil)
	m.call("write_file", args{"path": "d/f", "content": "1\n2\n"})
	m.call("edit_file", args{"path": "d/f", "old_text": "2", "new_text": "two"})
	m.call("list_files", nil, "d/f 6")
	m.call("read_file", args{"path": "d/f", "start_line": 2}, "two")
	m.call("exec", args{"source": "seq 999; sleep 99", "background": true, "id": "job"})
	m.call("read_output", args{"id": "job", "wait": "50s"}, "there is more")
	m.call("cancel", args{"id": "job"}, "Stopped")
}

func TestManyClientsOnManyWorkspacesGetTheirOwnOutput(t *testing.T) {
	const clients, workspaces = 200, 50
	url := listen(t, hosttest.Open(t, shell+tokenBlock("me", "")))
	var calling sync.WaitGroup
	for i := range clients {
		workspace := fmt.Sprint("w", i%workspaces)
		m := connect(t, overHTTP(url, "me", workspace), []string{withSessions, sessionless}[i/workspaces%2], nil)
		calling.Go(func() {
			for turn := range 3 {
				source := fmt.Sprintf("touch %s; ls; echo %d %d", workspace, i, turn)
				result, err := m.CallTool(t.Context(), &mcp.CallToolParams{Name: "exec", Arguments: args{"source": source}})
				if err != nil || result.Content[0].(*mcp.TextContent).Text != fmt.Sprintf("%s\n%d %d\n", workspace, i, turn) {
					t.Errorf("%q gave %+v, %v", source, result, err)
				}
			}
		})
	}
	calling.Wait()
}

func TestEachCallJoinsItsOwnTrace(t *testing.T) {
	tools := []host.Tool{host.NewTool("t.trace", "", func(ctx context.Context, _ struct{}) (string, error) {
		return trace.SpanContextFromContext(ctx).TraceID().String(), nil
	})}
	everyWay(t, "backend \"shell\" {\nplugin = \"shell\"\ntools = [\"t.*\"]\n}\n", host.Options{Tools: tools}, func(t *testing.T, _ *hosttest.Host, connect connector) {
		m := connect(nil)
		for _, id := range []string{strings.Repeat("a1", 16), strings.Repeat("b2", 16)} {
			result, err := m.CallTool(t.Context(), &mcp.CallToolParams{
				Name: "exec", Arguments: args{"source": "tool t.trace"}, Meta: mcp.Meta{"traceparent": "00-" + id + "-0123456789abcdef-01"},
			})
			must(t, err)
			want(t, result.Content[0].(*mcp.TextContent).Text, id)
		}
	})
}
