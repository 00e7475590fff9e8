// Package shelltest runs tables of scripts on the virtual shell, and under [testenv.Replay] on real bash with the GNU
// tools too, which checks what the tables expect.
package shelltest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Case is a script and all that it should give. It starts in /workspace, with LC_ALL=C.UTF-8, TZ=UTC and umask 022.
type Case struct {
	Name, Script, Stdin string
	// Files are made in the workspace first, with their parents. A name that ends in a slash is a directory.
	Files  map[string]string
	Stdout string
	// Stderr is compared exactly, except that the "line N: " in the shell's own messages is dropped from both sides.
	Stderr string
	Status int
	// Differs says why real bash or GNU gives something else. Such a case is not replayed.
	Differs string
}

// Outcome is what a script gave.
type Outcome struct {
	Stdout, Stderr string
	sdk.Result
}

// timeLimit only keeps a hang from holding up the other tests.
const timeLimit = 30 * time.Second

func environment() []string { return []string{"LC_ALL=C.UTF-8", "TZ=UTC"} }

// Run runs each case as a subtest.
func Run(t *testing.T, cases []Case) {
	t.Helper()
	run(t, sdk.Request{}, strings.NewReplacer(), cases)
}

// RunOnline is Run with a network. Scripts find the web's two origins in $URL and
// $OTHER, and in what they write those stand as URL and OTHER.
func RunOnline(t *testing.T, web *testweb.Web, cases []Case) {
	t.Helper()
	run(t, sdk.Request{Network: web, Env: web.Env()}, strings.NewReplacer(web.URL, "URL", web.Other, "OTHER"), cases)
}

func run(t *testing.T, req sdk.Request, steady *strings.Replacer, cases []Case) {
	t.Helper()
	backend := Open(t, shell.Open, shell.Config{})
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			req.Source, req.Stdin = c.Script, strings.NewReader(c.Stdin)
			c.compare(t, "the virtual shell", steady, Exec(t, backend, Mounts(t, c.Files), req))
			if testenv.Replay() && c.Differs == "" {
				c.compare(t, "real bash", steady, c.replay(t, req.Env))
			}
		})
	}
}

// RunWith is Run for cases that all start with the same files.
func RunWith(t *testing.T, files map[string]string, cases []Case) {
	t.Helper()
	for i := range cases {
		cases[i].Files = files
	}
	Run(t, cases)
}

// Open opens a backend in this process. It does not bind it, which would lock the process.
func Open(t testing.TB, open shell.Opener, config shell.Config) sdk.Backend {
	t.Helper()
	testenv.Need(t, confined.Supported, "this system has no confined file system")
	confined.ClearUmask()
	backend, err := open(t.Context(), config, sdk.Setup{Access: sdk.AccessWrite})
	must(t, err)
	return backend
}

// Mounts returns a fresh workspace that holds the files, then an empty /tmp and home.
func Mounts(t testing.TB, files map[string]string) []confined.Mount {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	var mounts []confined.Mount
	for _, path := range []string{sdk.WorkspaceDir, sdk.TempDir, sdk.HomeDir} {
		mounts = append(mounts, confined.Mount{Path: path, Source: filepath.Join(root, path), Writable: true})
		must(t, os.MkdirAll(filepath.Join(root, path), 0o755))
	}
	for name, content := range files {
		dir, base := filepath.Split(name)
		must(t, os.MkdirAll(filepath.Join(mounts[0].Source, dir), 0o755))
		if base != "" {
			must(t, os.WriteFile(filepath.Join(mounts[0].Source, name), []byte(content), 0o644))
		}
	}
	return mounts
}

// Exec runs a request in /workspace, and fills in all of it that a test need not care about.
func Exec(t testing.TB, backend sdk.Backend, mounts []confined.Mount, req sdk.Request) Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeLimit)
	defer cancel()
	outcome := ExecContext(ctx, t, backend, mounts, req)
	if ctx.Err() != nil {
		t.Errorf("still running after %v", timeLimit)
	}
	return outcome
}

// ExecContext is Exec for a test that ends the script itself.
func ExecContext(ctx context.Context, t testing.TB, backend sdk.Backend, mounts []confined.Mount, req sdk.Request) Outcome {
	t.Helper()
	files, err := confined.Open(mounts)
	must(t, err)
	defer files.Close()
	session := files.Session(req.Limits.Disk, func() {})
	defer session.Close()
	var stdout, stderr bytes.Buffer
	req.Cwd, req.Files, req.Stdout, req.Stderr = sdk.WorkspaceDir, session.At(sdk.WorkspaceDir), &stdout, &stderr
	if req.Env = append(environment(), req.Env...); req.Stdin == nil {
		req.Stdin = strings.NewReader("")
	}
	if req.Tools == nil {
		req.Tools = &testweb.Tools{}
	}
	result, err := backend.Exec(ctx, &req)
	must(t, err)
	return Outcome{stdout.String(), stderr.String(), result}
}

// replay runs the case on real bash, and puts the guest's paths in place of the real ones.
func (c Case) replay(t *testing.T, env []string) Outcome {
	t.Helper()
	mounts := Mounts(t, c.Files)
	root := filepath.Dir(mounts[0].Source)
	script := filepath.Join(root, "script")
	must(t, os.WriteFile(script, []byte(c.Script), 0o644))
	ctx, cancel := context.WithTimeout(t.Context(), timeLimit)
	defer cancel()
	bash := testenv.NeedProgram(t, "bash")
	cmd := exec.CommandContext(ctx, bash, "-c", `umask 022; exec bash "$0"`, script)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = mounts[0].Source, strings.NewReader(c.Stdin), &stdout, &stderr
	cmd.Env = slices.Concat(environment(), env, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + mounts[2].Source})
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	guest := strings.NewReplacer(script, "bash", root, "")
	result := sdk.Result{ExitCode: cmd.ProcessState.ExitCode()}
	return Outcome{guest.Replace(stdout.String()), guest.Replace(stderr.String()), result}
}

var lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(bash: (?:[\w-]+: )?)line \d+: `) })

func (c Case) compare(t *testing.T, who string, steady *strings.Replacer, got Outcome) {
	t.Helper()
	got.Stdout, got.Stderr = steady.Replace(got.Stdout), steady.Replace(got.Stderr)
	if got.Stdout != c.Stdout {
		t.Errorf("%s: stdout of\n%s\ngot  %q\nwant %q", who, c.Script, got.Stdout, c.Stdout)
	}
	if lineNumber().ReplaceAllString(got.Stderr, "$1") != lineNumber().ReplaceAllString(c.Stderr, "$1") {
		t.Errorf("%s: stderr of\n%s\ngot  %q\nwant %q", who, c.Script, got.Stderr, c.Stderr)
	}
	if got.ExitCode != c.Status {
		t.Errorf("%s: status of\n%s\ngot %d, want %d", who, c.Script, got.ExitCode, c.Status)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
