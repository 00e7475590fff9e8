package plugintest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/plugintest"
)

func toyWith(t *testing.T, flaws string, only ...string) plugintest.Plugin {
	t.Helper()
	testenv.Need(t, runtime.GOOS == "linux", "the toy plugin needs Linux")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// The race detector would otherwise hold each worker back for a second as it exits.
	env := []string{flawVariable + "=" + flaws, "GORACE=atexit_sleep_ms=0"}
	return plugintest.Plugin{Command: []string{self}, Env: env, Snippets: toySnippets(), Only: only}
}

func verify(t *testing.T, plugin plugintest.Plugin) plugintest.Report {
	t.Helper()
	report, err := plugintest.Verify(t.Context(), plugin, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestASoundPluginPassesEveryCheck(t *testing.T) {
	t.Parallel()
	testenv.Need(t, slices.Contains(sdk.Confinement(), "seccomp"), "this system has no seccomp")
	var passed []string
	for traits, only := range map[string][]string{
		"none":                  nil,
		"supervises":            {"concurrency"},
		"denies-files fileless": {"no files"},
		"says-locked locks":     {"seccomp"},
		"native spawns":         {"native"},
		"online direct":         {"network"},
	} {
		report := plugintest.Run(t, toyWith(t, traits, only...))
		if missed := report.With(plugintest.NotRun); len(missed) > 0 {
			t.Errorf("with %s these did not run: %q", traits, missed)
		}
		passed = append(passed, report.With(plugintest.Passed)...)
	}
	for _, check := range plugintest.Checks() {
		if !slices.Contains(passed, check) {
			t.Errorf("the check %q never passed", check)
		}
	}
}

func TestEachCheckFailsOnAPluginThatBreaksIt(t *testing.T) {
	t.Parallel()
	const waits = true
	cases := []struct {
		check, flaws, says string
		// waits is set where the failure is that nothing happens.
		waits bool
	}{
		{"handshake", "chatty", `"Welcome!"`, false},
		{"handshake", "fickle", "different descriptors", false},
		{"handshake", "misspelt", `"ram"`, false},
		{"health", "ill", "no engine; install one", false},
		{"started by hand", "mute", "ended with 0", false},
		{"started by hand", "deaf", "keeps running", waits},
		{"config diagnostics", "bare", "each unknown setting", false},
		{"event order", "bare abrupt", "did not say that it had started", false},
		{"event order", "bare unfinished", "no result", false},
		{"event order", "bare late", "after its last word", false},
		{"event order", "bare late keeps", "did not say that it had started", false},
		{"event order", "bare open", "left the stream open", waits},
		{"failure", "brittle", "must be a result", false},
		{"failure", "merged", "on standard output", false},
		{"exact bytes", "textual", "from byte 0 they are [3f 00 0d 0a]", false},
		{"standard input", "textual", "from byte", false},
		{"large source", "bare", "larger than max", false},
		{"value", "lossy", "came back as", false},
		{"variables", "shares-env", "the plugin's own", false},
		{"state", "stateful", "an earlier one", false},
		{"streaming", "buffered", "the first output", waits},
		{"cancellation", "stubborn", "after a cancel", waits},
		{"concurrency", "supervises serial", "beside another exec", waits},
		{"exit with the host", "bare open unfinished", "still running", waits},
		{"reading", "no-cwd", "working directory", false},
		{"writing", "forgetful", "on the host", false},
		{"leftovers", "untidy", "went on changing", false},
		{"read-only", "unconfined", "declares read access", false},
		{"read-only", "says-read", "declares read access", false},
		{"mounts", "unconfined", "outside its mounts", false},
		{"mounts", "shows-hidden", "is hidden", false},
		{"mounts", "ignores-read-only", "is read-only", false},
		{"no files", "denies-files", "have no files", false},
		{"network", "direct", "declares no network", false},
		{"network", "no-sandbox", "the sandbox is broken", false},
		{"gateway", "offline", "through the gateway", false},
		{"gateway", "direct", "beside the gateway", false},
		{"gateway", "falls-back", "when no network was granted", false},
		{"tools", "stale-tools", "exit code 1", false},
		{"native", "spawns", "started a native program", false},
		{"native", "native", "exit code 1", false},
		{"commands", "boastful", `declares "absent"`, false},
		{"commands", "agreeable", "shows nothing", false},
		{"imports", "boastful", `declares "absent"`, false},
		{"seccomp", "says-locked", "has no filter", false},
		{"cpu limit", "unlimited", "over its limit", waits},
		{"memory limit", "unlimited", "does not name the limit memory", false},
		{"disk limit", "unlimited", "does not name the limit disk", false},
		{"processes limit", "unlimited", "does not name the limit processes", false},
	}
	untested := plugintest.Checks()
	for _, c := range cases {
		untested = slices.DeleteFunc(untested, func(check string) bool { return check == c.check })
		t.Run(c.check+"/"+c.flaws, func(t *testing.T) {
			t.Parallel()
			plugin := toyWith(t, c.flaws, c.check)
			if c.waits {
				plugin.Patience = 3 * time.Second
			}
			if got := verify(t, plugin)[0]; got.Status != plugintest.Failed || !strings.Contains(got.Detail, c.says) {
				t.Errorf("the outcome is %+v, want a failure that says %q", got, c.says)
			}
		})
	}
	if len(untested) > 0 {
		t.Errorf("no plugin breaks %q", untested)
	}
}

func TestACheckWithoutItsSnippetIsNeverPassed(t *testing.T) {
	t.Parallel()
	plugin := toyWith(t, "none")
	plugin.Snippets = nil
	report := verify(t, plugin)
	want := []string{"handshake", "health", "started by hand", "config diagnostics", "exit with the host"}
	if got := report.With(plugintest.Passed); !slices.Equal(got, want) || len(report.With(plugintest.Failed)) > 0 {
		t.Errorf("the report is %+v, want only %q passed", report, want)
	}
	if order := report[4]; order.Status != plugintest.NotRun || !strings.Contains(order.Detail, `"hello", which prints hello`) {
		t.Errorf("the outcome is %+v", order)
	}
}

func TestNothingPassesOnceThePluginCannotWork(t *testing.T) {
	for flaw, passes := range map[string]int{"chatty": 0, "ill": 1} {
		report := verify(t, toyWith(t, flaw))
		if len(report.With(plugintest.Failed)) != 1 || len(report.With(plugintest.NotRun)) != len(report)-1-passes {
			t.Errorf("with %s the report is %+v", flaw, report)
		}
	}
}

type recorder struct {
	*testing.T
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestRunFailsItsTestAndHidesSecrets(t *testing.T) {
	r, plugin := &recorder{T: t}, toyWith(t, "ill", "health")
	plugin.Mask = strings.NewReplacer("engine", "(secret)").Replace
	if plugintest.Run(r, plugin); len(r.failures) != 1 || !strings.Contains(r.failures[0], "health: ") ||
		!strings.Contains(r.failures[0], "no (secret)") {
		t.Errorf("the test was told %q", r.failures)
	}
}

func TestReadSnippets(t *testing.T) {
	for text, want := range map[string]string{
		"a comment\n-- hello --\none\n\ntwo\n\n-- cat --\ncat":  `map["cat":"cat" "hello":"one\n\ntwo"]`,
		"\ufeff-- hello --\r\none\r\ntwo\r\n":                   `map["hello":"one\ntwo"]`,
		"-- helo --\n":                                          `"hello"?`,
		"-- hello --\n-- hello --\n":                            "twice",
		"-- read --\ncat note.txt\n":                            "lacks @PATH@",
		"\xff\xfe-\x00-\x00 \x00c\x00a\x00t\x00 \x00-\x00-\x00": "UTF-8",
	} {
		path := filepath.Join(t.TempDir(), plugintest.SnippetsFile)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		snippets, err := plugintest.ReadSnippets(path)
		if got := fmt.Sprintf("%q %v", snippets, err); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
