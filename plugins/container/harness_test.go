//go:build linux

package container_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/plugins/container"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var tools = flag.String("tools", "", "a folder whose bin already holds the programs that the tests build")

func TestMain(m *testing.M) {
	container.Main()
	flag.Parse()
	if *tools == "" {
		if err := buildTools(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		defer func() { _ = os.RemoveAll(*tools) }()
	}
	m.Run()
}

// buildTools makes a toolchain with the agent, and with the program that guests use to try what a shell can't.
func buildTools() (err error) {
	if *tools, err = os.MkdirTemp("", "bulkhead-tools-"); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-o", *tools+"/bin/", "../../cmd/bulkhead-agent", "./testdata/try")
	build.Stderr = os.Stderr
	return errors.Join(build.Run(), os.Chmod(*tools, 0o755))
}

// driver is one way to make sandboxes. Every test in the suite runs on each.
type driver struct {
	name   string
	config func(t testing.TB) container.Config
}

var native = driver{"native", func(testing.TB) container.Config { return container.Config{} }}

func eachDriver(t *testing.T, test func(t *testing.T, d driver)) {
	t.Helper()
	for _, d := range []driver{native, runc, runsc} {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

// fullBackend is all that the plugin implements.
type fullBackend interface {
	sdk.Backend
	sdk.Binder
	sdk.Preparer
	sdk.HealthChecker
	sdk.Dialer
	io.Closer
}

// worker is a backend that is bound to a workspace, as a host would have it.
type worker struct {
	fullBackend
	t      testing.TB
	config container.Config
	setup  sdk.Setup
	// data is the data directory, and workspace the host folder behind /workspace.
	data, workspace string
	mounts          []confined.Mount
	files           *confined.FS
}

// newWorker returns one that is not yet open, so that a test can change its config, folders and mounts.
func newWorker(t testing.TB, d driver) *worker {
	t.Helper()
	w := &worker{t: t, config: d.config(t), data: t.TempDir()}
	w.config.Toolchains = append(w.config.Toolchains, *tools)
	must(t, os.Chmod(w.data, 0o700))
	for _, guest := range []string{sdk.WorkspaceDir, sdk.TempDir, sdk.HomeDir} {
		source := filepath.Join(w.data, filepath.Base(guest))
		must(t, os.Mkdir(source, 0o755))
		w.mounts = append(w.mounts, confined.Mount{Path: guest, Source: source, Writable: true})
	}
	w.workspace = w.mounts[0].Source
	owner := sdk.Owner{Installation: rand.Text()[:8], Host: rand.Text()[:8], LocksDir: filepath.Join(w.data, "hosts")}
	must(t, os.Mkdir(owner.LocksDir, 0o700))
	w.setup = sdk.Setup{Backend: "container", Access: sdk.AccessWrite, Owner: owner, Log: hclog.NewNullLogger()}
	return w
}

// openUnchecked leaves the health check to the test.
func (w *worker) openUnchecked() *worker {
	w.t.Helper()
	backend, err := container.Open(w.t.Context(), w.config, w.setup)
	must(w.t, err)
	w.fullBackend = backend.(fullBackend)
	w.files, err = confined.Open(w.mounts)
	must(w.t, err)
	binding := &sdk.Binding{Workspace: "workspace", Mounts: w.mounts, CacheDir: filepath.Join(w.data, "cache")}
	must(w.t, w.Bind(w.t.Context(), binding))
	w.t.Cleanup(func() {
		w.files.Close()
		must(w.t, w.Close())
	})
	return w
}

func (w *worker) open() *worker {
	w.t.Helper()
	problem := w.openUnchecked().Health(w.t.Context())
	testenv.Need(w.t, problem == nil, fmt.Sprintf("no sandbox can start here: %+v", problem))
	return w
}

func open(t testing.TB, d driver) *worker {
	t.Helper()
	return newWorker(t, d).open()
}

// output can be read while a guest writes to it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// run is one exec, which is under way or over.
type run struct {
	sdk.Result
	t              testing.TB
	id, source     string
	stdout, stderr output
	cancel         context.CancelFunc
	done           chan struct{}
	err            error
}

// patience is far more than anything here takes. It only keeps a broken test from hanging.
const patience = 90 * time.Second

type option func(*sdk.Request)

func (w *worker) start(source string, options ...option) *run {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	r := &run{t: w.t, id: rand.Text(), source: source, cancel: cancel, done: make(chan struct{})}
	req := &sdk.Request{
		ID: r.id, Source: source, Cwd: sdk.WorkspaceDir, Stdin: strings.NewReader(""), Stdout: &r.stdout, Stderr: &r.stderr,
		Limits: sdk.Limits{CPU: time.Minute, Memory: 512 << 20, Disk: 1 << 30, Processes: 256},
		Files:  w.files, Progress: func(string) {}, Log: w.setup.Log,
	}
	for _, apply := range options {
		apply(req)
	}
	go func() {
		defer close(r.done)
		defer cancel()
		if r.err = w.Prepare(ctx, req); r.err == nil {
			r.Result, r.err = w.Exec(ctx, req)
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			r.err = errors.New("the exec never ended")
		}
	}()
	return r
}

func (r *run) wait() *run {
	r.t.Helper()
	<-r.done
	if r.err != nil {
		r.t.Fatalf("%.200s\n%v\nstderr: %.1000s", r.source, r.err, r.stderr.String())
	}
	return r
}

// await returns once the guest has printed text.
func (r *run) await(text string) *run {
	r.t.Helper()
	for !strings.Contains(r.stdout.String(), text) {
		select {
		case <-r.done:
			if !strings.Contains(r.stdout.String(), text) {
				r.t.Fatalf("the exec ended before it printed %q: %v, %+v\n%s", text, r.err, r.Result, r.stderr.String())
			}
		case <-time.After(2 * time.Millisecond):
		}
	}
	return r
}

func (r *run) stop() *run {
	r.t.Helper()
	r.cancel()
	return r.wait()
}

func (w *worker) run(source string, options ...option) *run {
	w.t.Helper()
	return w.start(source, options...).wait()
}

// expect runs a guest that must succeed and print want.
func (w *worker) expect(source, want string, options ...option) *run {
	w.t.Helper()
	r := w.run(source, options...)
	if got := r.stdout.String(); got != want || r.ExitCode != 0 || r.Limit != "" || r.TeardownError != nil {
		w.t.Errorf("%.300s\ngot  %.300q, %+v\nwant %.300q\nstderr: %.1000s", source, got, r.Result, want, r.stderr.String())
	}
	return r
}

// refused runs a guest that must be refused with a message that holds text.
func (w *worker) refused(source string, code sdk.Code, text string, options ...option) {
	w.t.Helper()
	r := w.start(source, options...)
	<-r.done
	refusal, ok := errors.AsType[*sdk.Refusal](r.err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message, text) {
		w.t.Errorf("got %#v, want a refusal %s that mentions %q", r.err, code, text)
	}
}

// need skips the test unless guests have the programs.
func (w *worker) need(programs ...string) {
	w.t.Helper()
	for _, program := range programs {
		testenv.Need(w.t, w.run("command -v "+program).ExitCode == 0, "guests have no "+program)
	}
}

func (w *worker) write(name, content string) {
	w.t.Helper()
	name = filepath.Join(w.workspace, name)
	must(w.t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(w.t, os.WriteFile(name, []byte(content), 0o644))
}

func (w *worker) read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.workspace, name))
	must(w.t, err)
	return string(content)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
