package sandboxtest

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// fakeTools are every exec's: test.echo returns its arguments, test.meet returns once three have called it, and
// test.hang once its caller has gone.
type fakeTools struct {
	meeting            sync.WaitGroup
	hanging, abandoned chan struct{}
}

func newFakeTools() *fakeTools {
	tools := &fakeTools{hanging: make(chan struct{}), abandoned: make(chan struct{})}
	tools.meeting.Add(3)
	return tools
}

func (*fakeTools) List(context.Context) ([]sdk.Tool, error) {
	return []sdk.Tool{
		{Name: "test.echo", Description: "Says it back.", InputSchema: []byte(`{"type":"object"}`)}, {Name: "test.kebab-case"},
	}, nil
}

func (f *fakeTools) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	switch name {
	case "test.echo", "test.kebab-case":
		return arguments, nil
	case "test.meet":
		f.meeting.Done()
		f.meeting.Wait()
		return []byte("true"), nil
	case "test.hang":
		close(f.hanging)
		<-ctx.Done()
		close(f.abandoned)
	}
	return nil, errors.New("not granted")
}

func testToolCommand(t *testing.T, d Driver) {
	w := d.Open(t)
	w.Expect(`tool test.echo '{"q": "é $x"}'; tool test.echo; echo '{"a":1}' | tool test.echo -`,
		`{"q": "é $x"}`+"\n{}\n"+`{"a":1}`+"\n")
	w.Expect(`tool; tool --help test.echo | grep -c object`, "test.echo        Says it back.\ntest.kebab-case\n1\n")
	w.Expect(`tool test.meet & tool test.meet & tool test.meet; wait`, "true\ntrue\ntrue\n")
	w.Expect(`tool test.echo; cat`, "{}\nunread", Stdin(strings.NewReader("unread")))
	large := `{"a":` + largeText() + `}`
	w.Expect(`tool test.echo -`, large+"\n", Stdin(strings.NewReader(large)))
	for source, want := range map[string]string{
		`tool other.thing`:                      "tool: other.thing: not granted\n",
		`tool test.echo ''`:                     "tool: test.echo: the arguments are not JSON",
		`printf '{}\0junk' | tool test.echo -`:  "tool: test.echo: the arguments are not JSON",
		`yes | head -c 130M | tool test.echo -`: "tool: an exec's calls may have 128 MiB",
		`unset BULKHEAD_DOOR; tool test.echo`:   "tool: BULKHEAD_DOOR is not set",
		`BULKHEAD_DOOR+=x tool test.echo`:       "tool: the host gave no answer",
	} {
		if r := w.Run(source); r.ExitCode != 1 || r.Stdout.String() != "" || !strings.HasPrefix(r.Stderr.String(), want) {
			t.Errorf("%s\nended with %d and printed %q, %q", source, r.ExitCode, &r.Stdout, &r.Stderr)
		}
	}
	w.MustFail(`echo >/.bulkhead/bin/tool`, `touch /.bulkhead/bin/new`, `echo >/.bulkhead/lib/proxy.cjs`)
}

func testToolCallEndsWithItsCommand(t *testing.T, d Driver) {
	tools := newFakeTools()
	gate, open := gate(t)
	r := d.Open(t).Start(`tool test.hang </dev/null & read -r; kill $!; sleep 200`, gate,
		func(req *sdk.Request) { req.Tools = tools })
	for _, step := range []chan struct{}{tools.hanging, tools.abandoned} {
		select {
		case <-step:
			open()
		case <-r.Done:
			t.Fatalf("the exec ended first: %v, %s", r.Err, &r.Stderr)
		}
	}
	r.Stop()
}

func testJavaScriptImportsTools(t *testing.T, d Driver) {
	files := map[string]string{"lib.mjs": `export { echo as again, absent } from "tools:test";`}
	runPrograms(t, d, sandbox.JavaScript, "module", files, []program{
		{source: `import { echo, meet, "kebab-case" as kebab } from "tools:test"; import { again } from "./lib.mjs";
			export default Promise.all([echo({ a: "é" }), kebab(), again({ b: 2 }), meet(), meet(), meet()])`,
			value: `[{"a":"é"},{},{"b":2},true,true,true]`},
		{source: `import test, * as all from "tools:test"; const { echo } = await import("tools:test");
			const many = await Promise.all(Array.from({ length: 300 }, (_, i) => echo({ i })));
			console.log(Object.keys(test), await all.echo({ n: 2n ** 64n, f: 0.12345678901234566 }), many[299].i)`,
			stdout: "[ 'echo', 'kebab-case' ] { n: 18446744073709551616n, f: 0.12345678901234566 } 299\n"},
		{source: `import { thing } from "tools:other"; await thing().catch((e) => console.log(e.name, e.tool, e.message))`,
			stdout: "ToolError other.thing other.thing: not granted\n"},
	})
}

func testPythonImportsTools(t *testing.T, d Driver) {
	runPrograms(t, d, sandbox.Python, "python", nil, []program{
		{source: "from host_tools.test import echo\nfrom host_tools import test, call\ndef main(_):\n" +
			"    return [echo(name='é'), test.echo({'a': 1}, b=2), call('test.kebab-case')]",
			value: `[{"name":"\u00e9"},{"a":1,"b":2},{}]`},
		{source: "from host_tools.other import thing\nprint('ran')\nthing()", stdout: "ran\n",
			stderr: "ToolError: other.thing: not granted"},
	})
}
