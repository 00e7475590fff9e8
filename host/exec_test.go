package host_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func TestAResultInJSON(t *testing.T) {
	h := open(t, block("a", "", "callable = true"))
	result := h.Run(host.Request{Source: "print good ; warn b\xffd ; value ; exit 3", Input: []byte(`{"n":42}`)})
	encoded, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, string(encoded), `"id":"`+result.ID, `"backend":"a","status":"failed","exit_code":3,"stdout":"good"`,
		`"truncated":false,"value":{"n":42},"usage":{"wall_ms":`, `"stderr_base64":"Yv9k"`)
	if strings.Contains(string(encoded), "stdout_base64") {
		t.Errorf("text came as base64 too: %s", encoded)
	}
}

func TestStreamsAreByteExact(t *testing.T) {
	data := make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	var got bytes.Buffer
	h := open(t, block("a", "", ""))
	wantEqual(t, "the buffered output", h.Output(host.Request{Source: "cat", Stdin: bytes.NewReader(data), Stdout: &got}), "")
	if !bytes.Equal(got.Bytes(), data) {
		t.Errorf("%d bytes came back for %d, or other ones", got.Len(), len(data))
	}
}

func TestOutputArrivesWhileTheGuestRuns(t *testing.T) {
	h := open(t, block("a", "", ""))
	output, sink := io.Pipe()
	execution := start(t, h, host.Request{Source: "print early ; wait", Stdout: sink})
	got := make([]byte, 5)
	if _, err := io.ReadFull(output, got); err != nil || string(got) != "early" {
		t.Fatalf("read %q, %v", got, err)
	}
	execution.Cancel()
	if result := execution.Wait(); result.Status != host.Cancelled || result.ExitCode != nil {
		t.Errorf("the result is %+v", result)
	}
}

// endless counts how much of it has been read.
type endless struct{ read atomic.Int64 }

func (e *endless) Read(p []byte) (int, error) {
	e.read.Add(int64(len(p)))
	return len(p), nil
}

func TestInputIsReadOnlyAsTheGuestAndTheCallerKeepUp(t *testing.T) {
	h := open(t, block("a", "", ""))
	var input endless
	h.Output(host.Request{Source: "print", Stdin: &input})
	wantEqual(t, "the input read for a guest that wants none", input.read.Load(), 0)

	output, sink := io.Pipe()
	execution := start(t, h, host.Request{Source: "cat", Stdin: &input, Stdout: sink})
	eventually(t, "the guest reads", func() bool { return input.read.Load() > 0 })
	time.Sleep(300 * time.Millisecond)
	if n := input.read.Load(); n > 8<<20 {
		t.Errorf("%d bytes were read although nobody takes the output", n)
	}
	_ = output.Close()
	result := execution.Wait()
	wantEqual(t, "the status", result.Status, host.Cancelled)
	wantText(t, result.Message, "could not be delivered")
}

func TestInputThatFailsIsNotTakenForItsEnd(t *testing.T) {
	h := open(t, block("a", "", ""))
	input := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("the cable is out")))
	result := h.Run(host.Request{Source: "count", Stdin: input})
	wantEqual(t, "the status", result.Status, host.Cancelled)
	wantText(t, result.Message, "the cable is out")
}

type slowWriter struct{ strings.Builder }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(1500 * time.Millisecond)
	return w.Builder.Write(p)
}

func TestASlowCallerDoesNotMakeAFinishedGuestLate(t *testing.T) {
	t.Parallel()
	h := open(t, block("a", "", ""))
	var output slowWriter
	h.Output(host.Request{Source: "print done", Stdout: &output, Limits: host.Limits{Timeout: time.Second}})
	wantEqual(t, "the output", output.String(), "done")
}

func TestASmallBufferKeepsHeadAndTail(t *testing.T) {
	h := open(t, block("a", "", ""))
	for _, c := range []struct {
		printed, kept string
	}{
		{"0123456789", "0123456789"},
		{"0123456789a", "012346789a"},
		{"head-" + strings.Repeat("x", 1<<20) + "-tail", "head--tail"},
		{strings.Repeat("é", 100), "éééé"},
	} {
		result := h.Run(host.Request{Source: "cat", Stdin: iotest.HalfReader(strings.NewReader(c.printed)), BufferSize: 10})
		if result.Status != host.Completed || result.Stdout != c.kept || result.Truncated != (c.kept != c.printed) {
			t.Errorf("%.20q gave %+v, want %q", c.printed, result, c.kept)
		}
	}
}

func TestTheLargestSourceAndInputWork(t *testing.T) {
	h := open(t, block("a", "", "callable = true"))
	text := "value ; size " + strings.Repeat("x", host.MaxSource-13)
	input := []byte(`"` + strings.Repeat("y", host.MaxSource-2) + `"`)
	result := h.Run(host.Request{Source: text, Input: input})
	if result.Stdout != "16777216" || !bytes.Equal(result.Value, input) {
		t.Errorf("the result is %s (%s), with %q and a value of %d bytes", result.Status, result.Message, result.Stdout, len(result.Value))
	}
}

func TestBadRequestsAreRefusedWithNothingRun(t *testing.T) {
	h := open(t, block("a", "", "callable = true")+block("plain", "", ""))
	h.Output(source("write file text"))
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	for name, c := range map[string]struct {
		request host.Request
		code    sdk.Code
		says    string
	}{
		"large source":      {host.Request{Source: strings.Repeat("x", host.MaxSource+1)}, sdk.CodeTooLarge, "16MiB"},
		"large input":       {host.Request{Input: make([]byte, host.MaxSource+1)}, sdk.CodeTooLarge, "input"},
		"large variables":   {host.Request{Env: map[string]string{"A": strings.Repeat("x", 1<<20)}}, sdk.CodeTooLarge, "variables"},
		"deep input":        {host.Request{Input: nested(1001)}, sdk.CodeTooDeep, "1000"},
		"broken input":      {host.Request{Input: []byte("{a}")}, sdk.CodeInvalidRequest, "'a'"},
		"binary input":      {host.Request{Input: []byte("\"\xff\"")}, sdk.CodeInvalidRequest, "UTF-8"},
		"input to the deaf": {host.Request{Backend: "plain", Input: []byte("1")}, sdk.CodeNotCallable, "plain"},
		"climbing name":     {host.Request{Workspace: "../x"}, sdk.CodeInvalidWorkspace, "../x"},
		"dotted name":       {host.Request{Workspace: ".."}, sdk.CodeInvalidWorkspace, "letter or digit"},
		"long name":         {host.Request{Workspace: strings.Repeat("a", 65)}, sdk.CodeInvalidWorkspace, "64"},
		"name and dir":      {host.Request{Workspace: "a", Dir: t.TempDir()}, sdk.CodeInvalidWorkspace, "both"},
		"missing dir":       {host.Request{Dir: filepath.Join(t.TempDir(), "absent")}, sdk.CodeInvalidWorkspace, "absent"},
		"the data dir":      {host.Request{Dir: filepath.Join(h.DataDir, "workspaces")}, sdk.CodeInvalidWorkspace, "data directory"},
		"missing cwd":       {host.Request{Cwd: "gone"}, sdk.CodeInvalidCwd, `"gone"`},
		"cwd is a file":     {host.Request{Cwd: "file"}, sdk.CodeInvalidCwd, "not a directory"},
		"cwd of the host":   {host.Request{Cwd: "/etc"}, sdk.CodeInvalidCwd, "/etc"},
		"wrong kind":        {host.Request{Backend: "a", Kind: "shell"}, sdk.CodeWrongKind, "steps source, not shell"},
		"unknown backend":   {host.Request{Backend: "plane"}, sdk.CodeUnknownBackend, `"plain"?`},
		"variable name":     {host.Request{Env: map[string]string{"A=B": ""}}, sdk.CodeInvalidRequest, "equals"},
		"variable value":    {host.Request{Env: map[string]string{"A": "\x00"}}, sdk.CodeInvalidRequest, "NUL"},
		"negative limit":    {host.Request{Limits: host.Limits{CPU: -1}}, sdk.CodeInvalidRequest, "cpu"},
		"by the plugin":     {source("refuse"), sdk.CodeTooDeep, "not today"},
	} {
		if c.request.Source == "" {
			c.request.Source = "write /workspace/file overwritten"
		}
		if refusal := h.Refused(c.request, c.code); refusal.Retryable || !strings.Contains(refusal.Message, c.says) {
			t.Errorf("%s: the refusal is %+v, want a final one that says %q", name, refusal, c.says)
		}
	}
	if records, err := h.Execs(t.Context(), "", 10); err != nil || len(records) != 1 || records[0].Status != host.Completed {
		t.Errorf("the journal has %+v, with the error %v", records, err)
	}
	wantEqual(t, "the file", h.Output(source("read file")), "text")
	h.Output(host.Request{Source: "value", Input: nested(1000)})
	h.Output(host.Request{Source: "value", Input: []byte(`"\"` + strings.Repeat("[", 2000) + `"`)})
}

func TestAnEndedContextRunsNothing(t *testing.T) {
	h := open(t, block("a", "", ""))
	h.Output(source("write file before"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := h.Exec(ctx, host.Request{Workspace: "test", Source: "write file after"})
	var refusal *host.Refusal
	if !errors.Is(err, context.Canceled) || !errors.As(err, &refusal) || refusal.Code != sdk.CodeCancelled {
		t.Errorf("the error is %#v", err)
	}
	wantEqual(t, "the file", h.Output(source("read file")), "before")
}

func TestStartUpDoesNotSpendTheGuestsTime(t *testing.T) {
	h := open(t, block("a", "", ""))
	var steps []string
	result := h.Run(host.Request{
		Source: "pull", Limits: host.Limits{Timeout: 250 * time.Millisecond},
		Progress: func(step string) { steps = append(steps, step) },
	})
	if result.Status != host.Completed || result.Usage.Wall >= 250*time.Millisecond || strings.Join(steps, ",") != "pulling" {
		t.Errorf("the result is %+v after the steps %q", result, steps)
	}
}
