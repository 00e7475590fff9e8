// Package cli_test uses the bulkhead command as a person does.
package cli_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// binDir holds the command, built once.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "bin"); err != nil {
		panic(err)
	}
	code := 1
	if output, err := exec.Command("go", "build", "-o", binDir, "../../cmd/bulkhead").CombinedOutput(); err != nil {
		fmt.Printf("%v: %s", err, output)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

// session is a folder to work in, with a data directory of its own.
type session struct {
	t         *testing.T
	dir, data string
	// env goes over the usual variables.
	env []string
}

func newSession(t *testing.T) *session { return &session{t: t, dir: t.TempDir(), data: t.TempDir()} }

func (s *session) command(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute) // Some steps compile a plugin.
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, testenv.NeedProgram(s.t, "bash"), "-c", script)
	cmd.Dir, cmd.WaitDelay = s.dir, time.Second
	cmd.Env = []string{"PATH=" + binDir + string(filepath.ListSeparator) + os.Getenv("PATH"), "BULKHEAD_DATA=" + s.data, "HOME=" + s.dir}
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

// step is a command line and what it must give. A "…" in what it prints stands for any text.
type step struct {
	script, stdout, stderr string
	exit                   int
}

func (s *session) run(steps ...step) {
	s.t.Helper()
	for _, step := range steps {
		var stdout, stderr bytes.Buffer
		cmd := s.command(step.script)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		_ = cmd.Run() // The exit code says it all.
		if code := cmd.ProcessState.ExitCode(); code != step.exit || !matches(stdout.String(), step.stdout) || !matches(stderr.String(), step.stderr) {
			s.t.Errorf("%s\n got %d, %.700q, %.700q\nwant %d, %q, %q", step.script, code, &stdout, &stderr, step.exit, step.stdout, step.stderr)
		}
	}
}

func matches(text, pattern string) bool {
	first, rest, more := strings.Cut(pattern, "…")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !more {
		return ok && text == ""
	}
	for i := 0; i <= len(text); i++ {
		if matches(text[i:], rest) {
			return true
		}
	}
	return false
}
