package sandboxtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// Backend is all that a sandbox plugin implements.
type Backend interface {
	sdk.Backend
	sdk.Binder
	sdk.Preparer
	sdk.HealthChecker
	sdk.Dialer
	io.Closer
}

// Worker is a backend that is bound to a workspace, as a host would have it.
type Worker struct {
	Backend
	T      testing.TB
	Config sandbox.Config
	Setup  sdk.Setup
	// Data is the data directory, and Workspace the host folder behind /workspace.
	Data, Workspace string
	Mounts          []confined.Mount

	driver Driver
	files  *confined.FS
}

// New returns a worker that is not yet open, so that a test can change its config, folders and mounts.
func (d Driver) New(t testing.TB) *Worker {
	t.Helper()
	if d.Need != nil {
		d.Need(t)
	}
	w := &Worker{T: t, driver: d, Data: t.TempDir()}
	must(t, os.Chmod(w.Data, 0o700))
	for _, guest := range []string{sdk.WorkspaceDir, sdk.TempDir, sdk.HomeDir} {
		source := filepath.Join(w.Data, filepath.Base(guest))
		must(t, os.Mkdir(source, 0o755))
		w.Mounts = append(w.Mounts, confined.Mount{Path: guest, Source: source, Writable: true})
	}
	w.Workspace = w.Mounts[0].Source
	owner := sdk.Owner{Installation: rand.Text()[:8], Host: rand.Text()[:8], LocksDir: filepath.Join(w.Data, "hosts")}
	must(t, os.Mkdir(owner.LocksDir, 0o700))
	w.Setup = sdk.Setup{Backend: "sandbox", Access: sdk.AccessWrite, Owner: owner, Log: hclog.NewNullLogger()}
	return w
}

// Open returns a worker with the defaults.
func (d Driver) Open(t testing.TB) *Worker {
	t.Helper()
	return d.New(t).Open()
}

// OpenUnchecked leaves the health check to the test.
func (w *Worker) OpenUnchecked() *Worker {
	w.T.Helper()
	backend, err := w.driver.Backend(w)
	must(w.T, err)
	w.Backend = backend.(Backend)
	w.files, err = confined.Open(w.Mounts)
	must(w.T, err)
	binding := &sdk.Binding{Workspace: "workspace", Mounts: w.Mounts, CacheDir: filepath.Join(w.Data, "cache")}
	must(w.T, w.Bind(w.T.Context(), binding))
	w.T.Cleanup(func() {
		w.files.Close()
		must(w.T, w.Close())
	})
	return w
}

// Open opens and binds the backend, and skips the test if it has a problem on this machine.
func (w *Worker) Open() *Worker {
	w.T.Helper()
	problem := w.OpenUnchecked().Health(w.T.Context())
	testenv.Need(w.T, problem == nil, fmt.Sprintf("no sandbox can start here: %+v", problem))
	return w
}

// patience is far more than anything here takes. It only keeps a broken test from hanging.
const patience = 5 * time.Minute

// Option changes an exec's request.
type Option func(*sdk.Request)

// Stdin sets standard input.
func Stdin(r io.Reader) Option { return func(req *sdk.Request) { req.Stdin = r } }

// Cwd sets the working directory.
func Cwd(dir string) Option { return func(req *sdk.Request) { req.Cwd = dir } }

// Limits replaces all the limits.
func Limits(set sdk.Limits) Option { return func(req *sdk.Request) { req.Limits = set } }

// Start begins an exec.
func (w *Worker) Start(source string, options ...Option) *Run {
	ctx, cancel := context.WithTimeout(w.T.Context(), patience)
	r := &Run{t: w.T, ID: rand.Text(), source: source, Cancel: cancel, Done: make(chan struct{})}
	req := &sdk.Request{
		ID: r.ID, Source: source, Cwd: sdk.WorkspaceDir, Stdin: strings.NewReader(""), Stdout: &r.Stdout, Stderr: &r.Stderr,
		Limits: sdk.Limits{CPU: time.Minute, Memory: 512 << 20, Disk: 1 << 30, Processes: 256},
		Files:  w.files, Tools: newFakeTools(), Progress: func(string) {}, Log: w.Setup.Log,
	}
	for _, apply := range options {
		apply(req)
	}
	go func() {
		defer close(r.Done)
		defer cancel()
		if r.Err = w.Prepare(ctx, req); r.Err == nil {
			r.Result, r.Err = w.Exec(ctx, req)
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			r.Err = errors.New("the exec never ended")
		}
	}()
	return r
}

// Run starts an exec and waits.
func (w *Worker) Run(source string, options ...Option) *Run {
	w.T.Helper()
	return w.Start(source, options...).Wait()
}

// Expect runs a guest that must succeed and print want.
func (w *Worker) Expect(source, want string, options ...Option) *Run {
	w.T.Helper()
	r := w.Run(source, options...)
	if got := r.Stdout.String(); got != want || r.ExitCode != 0 || r.Limit != "" || r.TeardownError != nil {
		w.T.Errorf("%.300s\ngot  %.300q, %+v\nwant %.300q\nstderr: %.1000s", source, got, r.Result, want, r.Stderr.String())
	}
	return r
}

// Refused runs a guest that must be refused with a message that holds text.
func (w *Worker) Refused(source string, code sdk.Code, text string, options ...Option) {
	w.T.Helper()
	r := w.Start(source, options...)
	<-r.Done
	refusal, ok := errors.AsType[*sdk.Refusal](r.Err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message, text) {
		w.T.Errorf("got %#v, want a refusal %s that mentions %q", r.Err, code, text)
	}
}

// Need skips the test unless guests have the programs.
func (w *Worker) Need(programs ...string) {
	w.T.Helper()
	for _, program := range programs {
		testenv.Need(w.T, w.Run("command -v "+program).ExitCode == 0, "guests have no "+program)
	}
}

// Write makes a file in the workspace, from the host.
func (w *Worker) Write(name, content string) {
	w.T.Helper()
	name = filepath.Join(w.Workspace, name)
	must(w.T, os.MkdirAll(filepath.Dir(name), 0o755))
	must(w.T, os.WriteFile(name, []byte(content), 0o644))
}

// Read returns a file of the workspace, from the host.
func (w *Worker) Read(name string) string {
	w.T.Helper()
	content, err := os.ReadFile(filepath.Join(w.Workspace, name))
	must(w.T, err)
	return string(content)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// MustFail runs each attempt, none of which may succeed.
func (w *Worker) MustFail(attempts ...string) {
	w.T.Helper()
	for _, attempt := range attempts {
		if r := w.Run(attempt); r.ExitCode == 0 || r.ExitCode == 127 {
			w.T.Errorf("%s\nended with %d and printed %q", attempt, r.ExitCode, r.Stdout.String())
		}
	}
}
