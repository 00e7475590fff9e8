package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/internal/testplugin"
	"github.com/bulkhead-run/bulkhead/internal/hosttest/expect"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

func TestMain(m *testing.M) {
	testplugin.Main()
	doomedHostMain()
	os.Exit(m.Run())
}

// builtins offers the test plugin as "test".
func builtins() host.Builtins {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return host.Builtins{Plugins: []host.Builtin{{
		Name: "test", Command: []string{self},
		// The race detector would otherwise hold each worker back for a second as it exits.
		Env: map[string]string{testplugin.Mode: "sdk", "GORACE": "atexit_sleep_ms=0"},
	}}}
}

func openHost(options host.Options) (*host.Host, error) { return host.Open(options, builtins()) }

func openWith(t *testing.T, options host.Options) *expect.Host {
	t.Helper()
	return expect.Open(t, options, openHost)
}

func open(t *testing.T, config string) *expect.Host {
	t.Helper()
	return openWith(t, host.Options{ConfigText: []byte(config)})
}

// block returns a backend of the test plugin, with more settings and more of the plugin's own.
func block(id, settings, own string) string {
	if !strings.Contains(own, "kind") {
		own += "\nkind = \"steps\""
	}
	return fmt.Sprintf("backend %q {\nplugin = \"test\"\n%s\nconfig {\n%s\n}\n}\n", id, settings, own)
}

func inMode(mode string) string { return fmt.Sprintf("env = { %s = %q }", testplugin.Mode, mode) }

func source(text string) host.Request { return host.Request{Source: text} }

func needLinux(t *testing.T) {
	t.Helper()
	testenv.Need(t, runtime.GOOS == "linux" && proc.CanList(), "this system can't list and measure a process tree")
}

func pids(t *testing.T, text string) (list []int) {
	t.Helper()
	for word := range strings.FieldsSeq(text) {
		pid, err := strconv.Atoi(word)
		if err != nil {
			t.Fatalf("%q is not a list of process ids", text)
		}
		list = append(list, pid)
	}
	if len(list) == 0 {
		t.Fatal("no process id was reported")
	}
	return list
}

func running(list ...int) bool { return proc.Measure(list).Processes > 0 }

// eventually waits far longer than it should take, so that a slow machine fails no test.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func start(t *testing.T, h *expect.Host, req host.Request) *host.Execution {
	t.Helper()
	execution, err := h.Start(t.Context(), expect.InWorkspace(req))
	if err != nil {
		t.Fatalf("start %q: %v", req.Source, err)
	}
	return execution
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q does not say %q", got, part)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.300q, want %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}
