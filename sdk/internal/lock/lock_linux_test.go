package lock

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

const lockedVariable = "TEST_LOCKED_IN"

func TestMain(m *testing.M) {
	if dir := os.Getenv(lockedVariable); dir != "" {
		tryEverything(dir)
		return
	}
	os.Exit(m.Run())
}

// tryEverything locks this process and prints what still works, from a thread that was there before.
func tryEverything(dir string) {
	attempts := []struct {
		name string
		do   func() error
	}{
		{"write", func() error { return os.WriteFile(dir+"/rw/f", nil, 0o644) }},
		{"move", func() error { return errors.Join(os.Mkdir(dir+"/rw/d", 0o755), os.Rename(dir+"/rw/f", dir+"/rw/d/f")) }},
		{"read", func() error { _, err := os.ReadFile(dir + "/ro/f"); return err }},
		{"write-read-only", func() error { return os.WriteFile(dir+"/ro/f", nil, 0o644) }},
		{"read-outside", func() error { _, err := os.ReadFile(dir + "/outside/f"); return err }},
		{"set-id", func() error { return os.Chmod(dir+"/rw/d/f", 0o755|os.ModeSetuid) }},
		{"fifo", func() error { return syscall.Mkfifo(dir+"/rw/fifo", 0o644) }},
		{"program", func() error { _, err := syscall.ForkExec(os.Args[0], nil, nil); return err }},
		{"signal", func() error { return syscall.Kill(parent, 0) }},
		{"socket", func() error { _, err := net.Listen("tcp", "127.0.0.1:0"); return err }},
	}
	locked := make(chan struct{})
	var done sync.WaitGroup
	done.Go(func() {
		runtime.LockOSThread()
		locked <- struct{}{}
		<-locked
		for _, attempt := range attempts {
			if attempt.do() == nil {
				fmt.Println(attempt.name)
			}
		}
	})
	<-locked
	if err := Apply(Paths{Read: []string{dir + "/ro"}, Write: []string{dir + "/rw"}}); err != nil {
		panic(err)
	}
	close(locked)
	for range 20 {
		done.Go(func() { runtime.LockOSThread(); runtime.GC() })
	}
	done.Wait()
}

var parent = os.Getppid()

func TestALockedProcessKeepsOnlyItsFiles(t *testing.T) {
	testenv.Need(t, len(Available()) == 2, "this kernel lacks Landlock or seccomp")
	dir := t.TempDir()
	for _, folder := range []string{"/rw", "/ro", "/outside"} {
		if err := errors.Join(os.Mkdir(dir+folder, 0o755), os.WriteFile(dir+folder+"/f", nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(os.Args[0])
	cmd.Env = []string{lockedVariable + "=" + dir, "GORACE=atexit_sleep_ms=0"}
	output, err := cmd.CombinedOutput()
	if got := strings.Join(strings.Fields(string(output)), " "); err != nil || got != "write move read" {
		t.Errorf("what works is: %s (%v)", got, err)
	}
}
