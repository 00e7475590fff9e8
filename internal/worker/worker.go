// Package worker starts one plugin process, connects to it, and ends it together with all that it started. The host
// and the plugin kit both use it, so a plugin is verified just as it will be run.
package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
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

	process *process
	client  *plugin.Client
	conn    *grpc.ClientConn
	stderr  *lastWords
	exec    atomic.Pointer[string]
	kept    atomic.Pointer[Stream]
	release sync.Once
	// switchboard is nil unless the worker was bound with tools or a network.
	switchboard *switchboard
	// helpers are the plugin's own processes: those that were there before any guest.
	helpers []int
	// leanest is the least memory that the worker has had between execs.
	leanest int64
}

// Start launches the plugin and completes go-plugin's handshake. When ctx ends first, the process is killed.
func Start(ctx context.Context, spec Spec) (*Worker, error) {
	if err := checkPins(spec.Pins); err != nil {
		return nil, err
	}
	socketRoot, done, err := shortPath(spec.RunDir)
	if err != nil {
		return nil, err
	}
	defer done()

	w := &Worker{process: newProcess(), stderr: &lastWords{}}
	log := &pluginLog{Logger: spec.Log, mask: spec.Mask, exec: &w.exec}
	w.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		Plugins:          protocol.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		StartTimeout:     24 * time.Hour, // ctx is the deadline.
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot},
		Logger:           log,
		Stderr:           w.stderr,
		SyncStdout:       log,
		SyncStderr:       io.MultiWriter(w.stderr, log),
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			w.process.configure(spec, handshake.Env, filepath.Join(spec.RunDir, filepath.Base(socketDir)))
			return w.process, nil
		},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(protocol.MaxMessage)),
			grpc.WithStaticStreamWindowSize(protocol.Window), grpc.WithStaticConnWindowSize(4 * protocol.Window),
			// The socket is gone once connected, and a call that may have arrived must never be sent again.
			grpc.WithIdleTimeout(0), grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(),
		},
	})
	stop := context.AfterFunc(ctx, w.process.kill)
	defer stop()
	if err := w.connect(); err != nil {
		err = w.explainLaunch(err)
		w.Release()
		return nil, err
	}
	return w, nil
}

func (w *Worker) connect() error {
	address, err := w.client.Start()
	if err != nil {
		return err
	}
	client, err := w.client.Client()
	if err != nil {
		return err
	}
	w.conn = client.(*plugin.GRPCClient).Conn
	w.BackendClient = protocol.NewBackendClient(w.conn)
	if address.Network() == "unix" {
		_ = os.Remove(address.String()) // So that nobody else connects. It goes with the private folder anyway.
	}
	w.Meter, err = proc.NewMeter(w.process.pid)
	return err
}

func checkPins(pins map[string]string) error {
	for path, want := range pins {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("a pinned file can't be read: %w", err)
		}
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return fmt.Errorf("a pinned file can't be read: %w", err)
		}
		if got := hex.EncodeToString(hash.Sum(nil)); got != want {
			return fmt.Errorf("%s has the SHA-256 %s, not the pinned one; restore the file or update the pin", path, got)
		}
	}
	return nil
}

// PID returns the process's id.
func (w *Worker) PID() int { return w.process.pid }

// Exited is closed when the process has ended.
func (w *Worker) Exited() <-chan struct{} { return w.process.exited }

// Alive reports whether the process is still there, and nobody has begun to kill it.
func (w *Worker) Alive() bool { return w.process.alive() }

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
func (w *Worker) Descendants() []int { return w.process.descendants() }

// Kill ends the worker and all below it, and waits until it has gone.
func (w *Worker) Kill() {
	w.process.kill()
	w.process.await(closeGrace)
	if w.conn != nil {
		// A process stuck in the kernel still holds its end of the socket.
		select {
		case <-w.Exited():
		default:
			_ = w.conn.Close()
		}
	}
}

// Retire lets the worker clean up for a short while, then kills what is left of it and releases it.
func (w *Worker) Retire() {
	if w.process.terminate() {
		w.process.await(closeGrace)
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
		if w.process.await(0) {
			w.client.Kill() // It would wait for good on a live process that doesn't answer.
		}
		_ = os.RemoveAll(w.process.home) // The host's whole run folder goes when it does.
	})
}
