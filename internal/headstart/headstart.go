// Package headstart lets a one-shot command's first worker start while the command itself still does.
//
// Most of either one's time goes to initialising the packages of the same executable. So the command starts a copy of
// itself before those, with package fork, and the copy, once it is as far as main, waits to be told what it is.
package headstart

import (
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/internal/headstart/fork"
)

// Command is the executable that is started.
const Command = fork.Command

// Worker is a process that has been told its environment.
type Worker struct {
	Process *os.Process
	// Stdout and Stderr are the reading ends of its streams.
	Stdout, Stderr *os.File
}

var taken atomic.Bool

// take returns the copy, once, or else nil.
func take() *os.Process {
	if fork.Started == nil || taken.Swap(true) {
		return nil
	}
	process, _ := os.FindProcess(fork.Started.PID) // On Unix it never fails.
	return process
}

// Take hands over the copy, and tells it its working directory and environment. It returns nil if there is none.
func Take(dir string, env []string) *Worker {
	process := take()
	if process == nil {
		return nil
	}
	stream := func(i int) *os.File { return os.NewFile(uintptr(fork.Started.Streams[i]), "pipe") }
	stdin := stream(0)
	defer stdin.Close()
	_, _ = stdin.WriteString(dir + "\x00" + strings.Join(env, "\x00")) // If the copy has died its handshake will say so.
	return &Worker{Process: process, Stdout: stream(1), Stderr: stream(2)}
}

// Drop ends the copy unless it was taken.
func Drop() {
	if process := take(); process != nil && process.Kill() == nil {
		_, _ = process.Wait()
	}
}

// Await returns at once unless this process is the copy. That one becomes what Take says.
func Await() {
	if len(os.Args) != 1 || os.Args[0] != fork.Title {
		return
	}
	orders, err := io.ReadAll(os.Stdin)
	dir, env, _ := strings.Cut(string(orders), "\x00")
	if err != nil || os.Chdir(dir) != nil {
		os.Exit(1)
	}
	for variable := range strings.SplitSeq(env, "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		if os.Setenv(name, value) != nil {
			os.Exit(1)
		}
	}
}
