package module_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/module"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// sandbox is a backend that is called in process, over a workspace of its own.
type sandbox struct {
	t       *testing.T
	backend sdk.Backend
	dir     string
	mounts  []confined.Mount
	// Guests reach these, if they are set.
	web   *testweb.Web
	tools sdk.Tools
}

// outcome is all that a guest did.
type outcome struct {
	sdk.Result
	stdout, stderr string
	err            error
}

func newSandbox(t *testing.T, config module.Config) *sandbox {
	t.Helper()
	testenv.Need(t, confined.Supported, "this system has no confined file system")
	backend, err := module.Open(t.Context(), config, sdk.Setup{Access: sdk.AccessWrite})
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "workspace")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	mounts := []confined.Mount{{Path: sdk.WorkspaceDir, Source: dir, Writable: true}}
	return &sandbox{t: t, backend: backend, dir: dir, mounts: mounts}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// exec fills in the request's streams and files, and runs it.
func (s *sandbox) exec(ctx context.Context, req sdk.Request) outcome {
	s.t.Helper()
	files, err := confined.Open(s.mounts)
	if err != nil {
		s.t.Fatal(err)
	}
	defer files.Close()
	var stdout, stderr strings.Builder
	req.Cwd, req.Files, req.Stdout, req.Stderr = sdk.WorkspaceDir, files.At(sdk.WorkspaceDir), &stdout, &stderr
	if req.Stdin == nil {
		req.Stdin = strings.NewReader("")
	}
	if req.Tools = s.tools; s.web != nil {
		req.Network, req.Env = s.web, append(s.web.Env(), req.Env...)
	}
	result, err := s.backend.Exec(ctx, &req)
	return outcome{result, stdout.String(), stderr.String(), err}
}

// request runs a guest that must end by itself.
func (s *sandbox) request(req sdk.Request) outcome {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	got := s.exec(ctx, req)
	if got.err != nil {
		s.t.Fatalf("%.200s\nbroke the backend: %v", req.Source, got.err)
	}
	return got
}

func (s *sandbox) run(source string) outcome {
	s.t.Helper()
	return s.request(sdk.Request{Source: source})
}

// returns checks the value of a guest that must complete.
func (s *sandbox) returns(source, want string) {
	s.t.Helper()
	if got := s.run(source); got.ExitCode != 0 || string(got.Value) != want {
		s.t.Errorf("%.200s\ngave %s and exit code %d, want %s\n%.2000s", source, got.Value, got.ExitCode, want, got.stderr)
	}
}

// fails checks that a guest fails, with all of some texts on its standard error.
func (s *sandbox) fails(source string, want ...string) {
	s.t.Helper()
	got := s.run(source)
	for _, text := range want {
		if got.ExitCode == 0 || got.Value != nil || !strings.Contains(got.stderr, text) {
			s.t.Errorf("%.200s\ngave exit code %d and\n%.2000s\nwant a failure with %q", source, got.ExitCode, got.stderr, text)
		}
	}
}
