// Package worker starts one plugin process, connects to it, and ends it together with all that it started. The host
// and the plugin kit both use it, so a plugin is verified just as it will be run.
package worker

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const (
	// closeGrace is how long a retired worker has to clean up.
	closeGrace = 2 * time.Second
	// slack is the garbage that any worker may carry from one exec to the next.
	slack = 8 << 20
)

// Spec says how to start a worker.
type Spec struct {
	// Command starts with the program's absolute path. Title, if set, replaces that in the process list.
	Command []string
	Title   string
	// Dir is the working directory, or empty for the worker's private folder.
	Dir string
	// Env holds NAME=value entries that go over the fixed PATH and the private HOME.
	Env []string
	// MayBeRunning allows a process that has had a head start, and so gets its environment late.
	MayBeRunning bool
	// Pins maps a file to the SHA-256 that it must have.
	Pins map[string]string
	// Attach, if set, is the socket of a plugin that is already running. All of the above is then unused.
	Attach string
	// RunDir is where the worker's private folder goes.
	RunDir string
	Log    hclog.Logger
	// Mask hides the config's secrets in what the plugin logs.
	Mask func(string) string
}

// Worker is a running plugin.
type Worker struct {
	protocol.BackendClient
	// Meter is valid until Release.
	Meter *proc.Meter
	// Digests returns the SHA-256 of the executable and of the other files that the worker was started from.
	Digests func() (executable string, files map[string]string)

	body body
	// socketDir is the private folder, by a name that is valid until releaseRoot is called.
	socketDir   string
	releaseRoot func()
	client      *plugin.Client
	conn        *grpc.ClientConn
	exec        atomic.Pointer[string]
	kept        atomic.Pointer[Stream]
	release     sync.Once
	// switchboard is nil unless the worker was bound with tools or a network.
	switchboard *switchboard
	// helpers are the plugin's own processes: those that were there before any guest.
	helpers []int
	// leanest is the least memory that the worker has had between execs.
	leanest int64
}

// body is what a worker lives in: a process of ours, or a visit to somebody else's.
type body interface {
	id() int
	done() <-chan struct{}
	alive() bool
	// await reports whether it has ended, or never began, within the time.
	await(limit time.Duration) bool
	kill()
	// terminate asks it to end, and reports whether it could.
	terminate() bool
	descendants() []int
	fate() string
}

// Start launches the plugin, or attaches to it. When ctx ends first, the process is killed.
func Start(ctx context.Context, spec Spec) (*Worker, error) {
	socketRoot, done, err := shortPath(spec.RunDir)
	if err != nil {
		return nil, err
	}
	w := &Worker{body: newProcess(), releaseRoot: done}
	if spec.Attach != "" {
		err = w.attach(ctx, spec, socketRoot)
	} else {
		err = w.launch(ctx, spec, socketRoot)
	}
	if err == nil {
		w.BackendClient = protocol.NewBackendClient(w.conn)
		w.Meter, err = proc.NewMeter(w.PID())
	}
	if err != nil {
		w.Release()
		return nil, err
	}
	return w, nil
}

// PID returns the process's id.
func (w *Worker) PID() int { return w.body.id() }

// Exited is closed when the process has ended.
func (w *Worker) Exited() <-chan struct{} { return w.body.done() }

// Alive reports whether the process is still there, and nobody has begun to kill it.
func (w *Worker) Alive() bool { return w.body.alive() }

// FitFor reports whether the worker can be given an exec: it is neither dead nor stopped, and what earlier execs left
// in its memory is a small part of the new one's limit. A supervisor's own memory is not its guests'.
func (w *Worker) FitFor(memory int64, supervises bool) bool {
	if !w.Alive() || w.Meter.Halted() {
		return false
	}
	if supervises {
		return true
	}
	now := w.Meter.Memory()
	w.leanest = min(cmp.Or(w.leanest, now), now)
	return now-w.leanest <= max(memory/4, slack)
}

// Tag makes what the plugin logs carry an exec's id, or none if id is nil.
func (w *Worker) Tag(id *string) { w.exec.Store(id) }

// NoteHelpers takes the processes that are below the worker now to be the plugin's own.
func (w *Worker) NoteHelpers() { w.helpers = w.Descendants() }

// Helpers returns the processes that NoteHelpers found.
func (w *Worker) Helpers() []int { return w.helpers }

// Guests returns those of the descendants that came after NoteHelpers.
func (w *Worker) Guests(descendants []int) (guests []int) {
	for _, pid := range descendants {
		if !slices.Contains(w.helpers, pid) {
			guests = append(guests, pid)
		}
	}
	return guests
}

// Descendants returns the processes below the worker, and sees to it that they will end when it does.
func (w *Worker) Descendants() []int { return w.body.descendants() }

// Kill ends the worker and all below it, and waits until it has gone.
func (w *Worker) Kill() {
	w.body.kill()
	w.body.await(closeGrace)
	if w.conn != nil {
		// A process stuck in the kernel still holds its end of the socket.
		select {
		case <-w.Exited():
		default:
			_ = w.conn.Close()
		}
	}
}

// Disconnect closes the connection, as the death of a host would.
func (w *Worker) Disconnect() { _ = w.conn.Close() }

// Died waits a moment for a worker whose connection broke, and reports whether it has ended.
func (w *Worker) Died() bool { return w.body.await(drainTime) }

// Fate says how the worker ended, once it has, and what it last wrote to standard error.
func (w *Worker) Fate() string { return w.body.fate() }

// Retire lets the worker clean up for a short while, then kills what is left of it and releases it.
func (w *Worker) Retire() {
	if w.body.terminate() {
		w.body.await(closeGrace)
	}
	w.Release()
}

// Release kills the worker and frees what the host holds for it.
func (w *Worker) Release() {
	w.release.Do(func() {
		w.Kill()
		if w.conn != nil {
			_ = w.conn.Close()
		}
		if w.Meter != nil {
			w.Meter.Close()
		}
		if w.client != nil && w.body.await(0) {
			w.client.Kill() // It would wait for good on a live process that doesn't answer.
		}
		_ = os.RemoveAll(w.socketDir) // The host's whole run folder goes when it does.
		w.releaseRoot()
	})
}
