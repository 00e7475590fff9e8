package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/host/internal/pool"
	"github.com/bulkhead-run/bulkhead/host/internal/run"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Execution is an exec that has started.
type Execution struct {
	host       *Host
	generation *generation
	// scope is nil unless the exec is a token's.
	scope   *Scope
	request Request
	// ctx ends when the exec is cancelled or over.
	ctx    context.Context
	cancel context.CancelCauseFunc
	leave  func()
	span   trace.Span
	// remote is set if another process runs the exec, and then little else is.
	remote *Remote

	// Each step of the path fills in the next of these.
	storage   *storage.Storage
	entry     journal.Exec
	sourceSum [sha256.Size]byte
	entered   bool
	// first is the earlier run of a repeated request, which is followed in place of all the steps below.
	first *journal.Record

	backend    *backend
	descriptor *sdk.Descriptor

	workspace *storage.Held
	releases  []func()
	waited    time.Duration
	plan      *mounts.Plan
	cwd       string

	lease      *pool.Lease
	before     *tree.Node
	limits     Limits
	quotaBinds bool
	input      *io.PipeWriter
	inputEnd   *io.PipeReader
	output     *journal.Output
	services   *services
	run        *run.Run

	stdout, stderr headAndTail
	done           chan struct{}
	result         *Result
}

// ID returns the exec's id.
func (e *Execution) ID() string { return e.entry.ID }

// Cancel stops the exec.
func (e *Execution) Cancel() {
	if e.first == nil {
		e.cancel(nil)
	} else {
		_ = e.host.requestCancel(e.storage, &e.entry) // Wait shows whether it took.
	}
}

// Repeated reports whether the request's id had been used, so that this only follows the first run.
func (e *Execution) Repeated() bool { return e.first != nil || e.remote != nil && e.remote.Repeated }

// Stopping is closed once the host has been asked to cancel the exec, or it is over. A writer that blocks should then
// return, since the result waits for it.
func (e *Execution) Stopping() <-chan struct{} { return e.ctx.Done() }

// token returns the name of the exec's token, if it has one.
func (e *Execution) token() string {
	if e.scope == nil {
		return ""
	}
	return e.scope.name
}

// Done is closed when the result is there.
func (e *Execution) Done() <-chan struct{} { return e.done }

// Wait returns the result.
func (e *Execution) Wait() *Result {
	<-e.done
	return e.result
}

// writers returns where the output goes: the request's writers, or else the result's buffers.
func (e *Execution) writers() (stdout, stderr io.Writer) {
	req := &e.request
	size := cmp.Or(req.BufferSize, defaultBufferSize)
	e.stdout.size, e.stderr.size = size, size
	if stdout = req.Stdout; stdout == nil {
		stdout = &e.stdout
	}
	if stderr = req.Stderr; stderr == nil {
		stderr = &e.stderr
	}
	return stdout, stderr
}

func (e *Execution) progress(step string) {
	if e.request.Progress != nil {
		e.request.Progress(e.backend.mask(step))
	}
}

// tick does for an exec that lasts what would be wasted on one that doesn't.
func (e *Execution) tick() {
	e.output.Publish()
	e.workspace.Renew()
	if e.storage.Journal.CancelRequested(&e.entry) {
		e.cancel(nil)
	}
}

func (e *Execution) returnWorker(fit bool) {
	if fit {
		e.lease.Release()
	} else {
		e.lease.Discard()
	}
}
