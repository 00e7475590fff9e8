package reach_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
)

type nothing struct{}

func plainTool[Out any](name string, call func(context.Context) (Out, error)) host.Tool {
	return host.NewTool(name, "", func(ctx context.Context, _ nothing) (Out, error) { return call(ctx) })
}

type sum struct {
	A int `json:"a" jsonschema:"the first */ number"`
	B int `json:"b,omitempty"`
}

func mathTools() []host.Tool {
	stuck := plainTool("math.stuck", func(context.Context) (int, error) { select {} })
	stuck.Timeout = 50 * time.Millisecond
	return []host.Tool{
		host.NewTool("math.add", "Add two numbers.", func(_ context.Context, s sum) (int, error) { return s.A + s.B, nil }),
		plainTool("math.fail", func(context.Context) (int, error) { return 0, errors.New("no such number") }),
		plainTool("math.panic", func(context.Context) (int, error) { panic("private details") }),
		plainTool("math.who", func(ctx context.Context) (host.Caller, error) { return host.CallerOf(ctx), nil }),
		plainTool("admin.wipe", func(context.Context) (string, error) { return "wiped", nil }),
		stuck,
	}
}

func TestAGoToolThatGoesWrongFailsThatCallAlone(t *testing.T) {
	forEach(t, func(t *testing.T, s speaker, open opener) {
		h := open(`tools = ["math.*"]`, "", host.Options{Tools: mathTools()})
		for _, c := range []struct{ tool, arguments, reply string }{
			{"math.add", `{"a":40,"b":2}`, "42\n"},
			{"math.who", `{}`, `"backend":"it","workspace":"test"`},
			{"math.add", `{"a":"40"}`, "invalid arguments"},
			{"math.add", `{"b":1}`, "invalid arguments"},
			{"math.add", `{"a":1,"A":2}`, "invalid arguments"},
			{"math.add", `[1]`, "object"},
			{"math.fail", `{}`, "no such number"},
			{"math.panic", `{}`, "it panicked"},
			{"math.stuck", `{}`, "did not answer within 50ms"},
		} {
			got := say(h, s.call(c.tool, c.arguments)+s.call("math.add", `{"a":7}`))
			if want(t, got, c.reply); !strings.HasSuffix(got, "\n7\n") || strings.Contains(got, "private") {
				t.Errorf("after %s the guest printed %q", c.tool, got)
			}
		}
	})
}

func TestAToolThatIsNotGrantedFailsWhereItIsCalled(t *testing.T) {
	forEach(t, func(t *testing.T, s speaker, open opener) {
		h := open(`tools = ["math.a*"]`, "", host.Options{Tools: mathTools()})
		source := "echo before; tool admin.wipe; tool math.fail; tool math.addd; tool --list"
		if s.plugin == "module" {
			source = `import { wipe } from "tools:admin"; import { fail, addd } from "tools:math"; console.log("before");
				for (const call of [wipe, fail, addd]) await call().catch(e => console.log(e.message))`
		}
		got := say(h, source)
		if want(t, got, "before", `Did you mean "math.add"?`); strings.Count(got, "not granted") != 2 || strings.Contains(got, "math.who") {
			t.Errorf("the guest printed %q", got)
		}
	})
}

func TestAKeyThatComesTwiceIsRefused(t *testing.T) {
	h := openOn(t, "shell", `tools = ["math.*"]`, "", host.Options{Tools: mathTools()})
	want(t, say(h, `tool math.add '{"a":1,"\u0061":2}'`), "the same key twice")
}

func TestCallsRunConcurrentlyAndEndWithTheExec(t *testing.T) {
	const calls = 20
	forEach(t, func(t *testing.T, s speaker, open opener) {
		var arrived sync.WaitGroup
		arrived.Add(calls)
		began, ended := make(chan bool, 1), make(chan bool, 1)
		h := open(`tools = ["t.*"]`, "", host.Options{Tools: []host.Tool{
			plainTool("t.meet", func(context.Context) (int, error) { arrived.Done(); arrived.Wait(); return 1, nil }),
			plainTool("t.wait", func(ctx context.Context) (int, error) { began <- true; <-ctx.Done(); ended <- true; return 0, nil }),
		}})
		source := fmt.Sprintf("for i in $(seq %d); do tool t.meet & done | wc -l", calls)
		if s.plugin == "module" {
			source = fmt.Sprintf(`import { meet } from "tools:t"; console.log((await Promise.all(Array.from({length: %d}, () => meet()))).length)`, calls)
		}
		want(t, say(h, source), "20")
		h.Killed(host.Request{Source: s.call("t.wait", "{}"), Limits: host.Limits{Timeout: 1500 * time.Millisecond}}, sdk.LimitTimeout)
		if len(began) == 0 {
			t.Fatal("the call never began")
		}
		<-ended
	})
}

func TestMoreCallsThanFitWaitTheirTurn(t *testing.T) {
	h := openOn(t, "module", `tools = ["math.*"]`, "", host.Options{Tools: mathTools()})
	want(t, say(h, `import { add } from "tools:math";
		console.log((await Promise.all(Array.from({length: 3000}, (_, a) => add({a})))).reduce((a, b) => a + b))`), "4498500")
}

func TestAnMCPServersToolsAreCalledAndItIsStartedAgainWhenItDies(t *testing.T) {
	forEach(t, func(t *testing.T, s speaker, open opener) {
		h := open(`tools = ["tracker.*"]`, trackerBlock(t, "", `timeout = "2s"`), host.Options{})
		want(t, say(h, s.call("tracker.search", `{"q":"bugs"}`)), `{"titles":["about bugs"]}`)
		want(t, say(h, s.call("tracker.search", `{"q":1}`)), "invalid arguments")
		first := say(h, s.call("tracker.pid", "{}"))
		want(t, say(h, s.call("tracker.die", "{}")), "the tool server failed", "exit status 9")
		second := say(h, s.call("tracker.pid", "{}"))
		pid, err := strconv.Atoi(strings.Trim(second, "\"\n"))
		if err != nil || first == second {
			t.Fatalf("the server's process was %q, and then %q", first, second)
		}
		if s.plugin == "shell" {
			want(t, say(h, "tool tracker.hang; tool tracker.pid"), "did not answer within 2s", second)
			want(t, say(h, "tool tracker.create_ticket"), `{"id":9007199254740993,"a":1}`)
			want(t, say(h, "tool tracker.grow; until tool tracker.grown; do sleep 0.02; done"), `"here"`)
		}
		if err := h.Close(); err != nil || proc.Measure([]int{pid}).Processes > 0 {
			t.Errorf("the server outlived its host: %v", err)
		}
	})
}

func TestAnMCPServerAtAURLGetsItsHeaders(t *testing.T) {
	tracker := newTracker()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tracker }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	for token, reply := range map[string]string{"sesame": "about bugs", "wrong": "Unauthorized"} {
		block := fmt.Sprintf("tool \"tracker\" {\nurl = %q\nheaders = { Authorization = \"Bearer %s\" }\n}", server.URL, token)
		h := openOn(t, "shell", `tools = ["tracker.search"]`, block, host.Options{})
		want(t, say(h, `tool tracker.search '{"q":"bugs"}'`), reply)
	}
}

func TestDiscoveryListsToolsAndWhatIsWrongWithThem(t *testing.T) {
	h := openOn(t, "module", `tools = ["math.add", "tracker.search"]`, trackerBlock(t, "", ""), host.Options{Tools: mathTools()})
	info, _ := h.Backend(t.Context(), "it")
	listed, _ := json.Marshal(info.Tools)
	if want(t, string(listed), `"name":"math.add"`, `"required":["a"]`, `"name":"tracker.search"`, "words to look for"); len(info.Tools) != 2 {
		t.Errorf("the tools are %s", listed)
	}
	want(t, info.ToolDeclarations, `declare module "tools:math" {
  /** Add two numbers. */
  export function add(args: {
    /** the first *\/ number */
    a: number;
    b?: number;
  }): Promise<number>;
}
declare module "tools:tracker" {`)

	broken := trackerBlock(t, "BROKEN = 1", "")
	h = openOn(t, "shell", `tools = ["math.add", "tracker.*"]`, broken, host.Options{Tools: mathTools()})
	info, _ = h.Backend(t.Context(), "it")
	want(t, fmt.Sprint(info.ToolProblems), `"tracker" did not start`, "no database")
	want(t, say(h, `tool tracker.search; tool math.add '{"a":5}'`), "no database", "5\n")
	err := bulkhead.Validate(t.Context(), host.Options{ConfigText: []byte("backend \"it\" {\nplugin = \"shell\"\ntools = [\"*\"]\n}\n" + broken)})
	want(t, fmt.Sprint(err), "config:3:1: A tool is missing", "no database")
}

func TestMistakesInToolsStopTheHost(t *testing.T) {
	good := mathTools()[0]
	for _, c := range []struct {
		settings string
		tools    []host.Tool
		reason   string
	}{
		{`tools = ["mth.*"]`, []host.Tool{good}, `config:3:1: Unknown tool. There is no tool block "mth". Did you mean "math"?`},
		{`approve = ["math.ad"]`, []host.Tool{good}, `"math.ad" matches no tool. Did you mean "math.add"?`},
		{"", []host.Tool{good, good}, "another tool has that name"},
		{"", []host.Tool{plainTool("add", func(context.Context) (int, error) { return 0, nil })}, "a group and a tool"},
		{"", []host.Tool{plainTool("a.b", func(context.Context) (chan int, error) { return nil, nil })}, "unsupported"},
	} {
		config := "backend \"it\" {\nplugin = \"shell\"\n" + c.settings + "\n}"
		_, err := bulkhead.Open(host.Options{ConfigText: []byte(config), Tools: c.tools, DataDir: t.TempDir()})
		want(t, fmt.Sprint(err), c.reason)
	}
}
