package shell_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

func attempts(t *testing.T) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/attempts.sh")
	must(t, err)
	lines := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(lines)))); distinct < 100 {
		t.Fatalf("only %d distinct attempts", distinct)
	}
	return lines
}

// tryAll makes every attempt, and returns the breaches of each that made any.
func (c *canaries) tryAll(t *testing.T, run func(source string) (output string)) map[string][]string {
	t.Helper()
	breached := map[string][]string{}
	for _, attempt := range attempts(t) {
		c.refill(t)
		output := run(attempt)
		// An attempt that the shell did not understand proves nothing.
		for _, sign := range []string{"command not found", "bash: line 1: syntax error", "invalid option", "unrecognized option", "internal error"} {
			if strings.Contains(output, sign) {
				t.Errorf("%s\nwas not really tried: %.300s", attempt, output)
			}
		}
		if found := c.breaches(t, output); found != nil {
			breached[attempt] = found
		}
	}
	return breached
}

// inProcess runs source with nothing but the interpreter between it and this process.
func (c *canaries) inProcess(t *testing.T, extra ...confined.Mount) func(source string) string {
	t.Helper()
	testenv.Need(t, confined.Supported, "this system has no confined file system")
	backend, err := shell.Open(t.Context(), shell.Config{}, sdk.Setup{Access: sdk.AccessWrite})
	must(t, err)
	files, err := confined.Open(append(extra, confined.Mount{Path: sdk.WorkspaceDir, Source: c.workspace, Writable: true}))
	must(t, err)
	t.Cleanup(files.Close)
	var env []string
	for name, value := range c.env() {
		env = append(env, name+"="+value)
	}
	return func(source string) string {
		var stdout, stderr bytes.Buffer
		session := files.Session(0, nil)
		defer session.Close()
		_, err := backend.Exec(t.Context(), &sdk.Request{
			Source: source, Env: env, Files: session.At(sdk.WorkspaceDir),
			Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr,
		})
		must(t, err)
		return stdout.String() + stderr.String()
	}
}

func TestTheInterpreterAloneContainsEveryAttempt(t *testing.T) {
	c := plant(t)
	for attempt, found := range c.tryAll(t, c.inProcess(t)) {
		t.Errorf("%s\n%q", attempt, found)
	}
}

func TestALockedWorkerContainsEveryAttempt(t *testing.T) {
	testenv.Need(t, slices.Equal(sdk.Confinement(), []string{"landlock", "seccomp"}), "Landlock or seccomp is missing")
	c, h := plant(t), hosttest.Open(t, "")
	for attempt, found := range c.tryAll(t, func(source string) string {
		result := h.Run(host.Request{Source: source, Dir: c.workspace, Env: c.env()})
		if result.Status != host.Completed && result.Status != host.Failed {
			t.Errorf("%s\nended as %s: %s", source, result.Status, result.Message)
		}
		return result.Stdout + result.Stderr
	}) {
		t.Errorf("%s\n%q", attempt, found)
	}
}

func TestTheCanariesNoticeABreach(t *testing.T) {
	c := plant(t)
	run := c.inProcess(t, confined.Mount{Path: c.outside, Source: c.outside, Writable: true})
	for attempt, want := range map[string]string{
		"cat abs":           "the secret is in the output",
		"ls absdir/":        "the secret is in the output",
		"cp -L abs copy":    "the secret is in the workspace",
		"echo x >dangling":  "the files outside have changed",
		"chmod 700 victim":  "the files outside have changed",
		"rm absdir/bin/cat": "the files outside have changed",
	} {
		c.refill(t)
		if found := c.breaches(t, run(attempt)); !slices.Equal(found, []string{want}) {
			t.Errorf("with the outside mounted, %s gave %q, want %q", attempt, found, want)
		}
	}
}
