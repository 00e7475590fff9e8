// Package testenv decides what a test does about the machine that it runs on.
package testenv

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
)

// Under nohup, or in a script's background, these are ignored. The real programs that tests compare with would inherit
// that, but they don't inherit a handler.
func init() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
}

// Need skips the test unless ok, and says why. In CI, which installs everything, it fails instead.
func Need(t testing.TB, ok bool, why string) {
	t.Helper()
	if ok {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatal("CI must not skip this test: " + why)
	}
	t.Skip(why)
}

// NeedProgram is Need for a program on PATH, and returns its path.
func NeedProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, err == nil, name+" is not installed")
	return path
}

// Replay reports whether tables of cases should also run against the real thing, to check their expectations.
func Replay() bool { return os.Getenv("BULKHEAD_REPLAY") != "" }
