// Package headstart lets a one-shot command's first worker start while the command itself still does.
//
// Most of either one's time goes to initialising the packages of the same executable. So the command starts a copy of
// itself before those, and the copy, once it is as far as main, waits to be told what it is. This package must import
// next to nothing, or it would be initialised too late to help.
package headstart

import (
	"io"
	"os"
	"strings"
	"sync/atomic"
)

const (
	// Command is the executable that is started.
	Command = "/proc/self/exe"
	// title marks the copy, which has no environment.
	title = "bulkhead-worker"
)

// Worker is a process that is waiting for its environment.
type Worker struct {
	Process *os.Process
	// Stdout and Stderr are the reading ends of its streams.
	Stdout, Stderr *os.File
	stdin          *os.File
}

var waiting atomic.Pointer[Worker]

// Begin starts the copy, if this system allows. It must be called from an init function, which runs on the thread that
// never ends. If it fails the worker is started as usual.
func Begin() {
	attributes := workerAttributes()
	if attributes == nil {
		return
	}
	var ours, theirs [3]*os.File
	theirs[0], ours[0], _ = os.Pipe()
	ours[1], theirs[1], _ = os.Pipe()
	ours[2], theirs[2], _ = os.Pipe()
	defer closeAll(theirs[:]...)
	process, err := os.StartProcess(Command, []string{title}, &os.ProcAttr{Dir: "/", Env: []string{}, Files: theirs[:], Sys: attributes})
	if err != nil {
		closeAll(ours[:]...)
		return
	}
	waiting.Store(&Worker{Process: process, stdin: ours[0], Stdout: ours[1], Stderr: ours[2]})
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Take hands over the copy, once, and tells it its working directory and environment. It returns nil if there is none.
func Take(dir string, env []string) *Worker {
	w := waiting.Swap(nil)
	if w != nil {
		// If the copy has died its handshake will say so.
		_, _ = w.stdin.WriteString(dir + "\x00" + strings.Join(env, "\x00"))
		closeAll(w.stdin)
	}
	return w
}

// Drop ends the copy unless it was taken.
func Drop() {
	if w := waiting.Swap(nil); w != nil && w.Process.Kill() == nil {
		_, _ = w.Process.Wait()
	}
}

// Await returns at once unless this process is the copy. That one becomes what Take says.
func Await() {
	if len(os.Args) != 1 || os.Args[0] != title {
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
