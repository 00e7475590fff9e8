package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/host/internal/pool"
	"github.com/bulkhead-run/bulkhead/host/internal/run"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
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

// start records the exec and sends it. It returns an error only if nothing ran.
func (e *Execution) start() error {
	for _, step := range []func() error{e.noteFilesBefore, e.settleLimits, e.ctx.Err, e.offerServices, e.record} {
		if err := step(); err != nil {
			e.lease.Release()
			return err
		}
	}
	job := e.job()
	e.host.setLive(e, true)
	var refusal *Refusal
	if e.run, refusal = run.Begin(e.ctx, job); refusal == nil {
		if e.services != nil {
			close(e.services.started)
		}
		return nil
	}
	e.returnWorker(e.run.Wait().WorkerFit)
	refusal.Message = e.backend.mask(fmt.Sprintf("backend %q: %s", e.backend.ID, refusal.Message))
	return refusal
}

// leaseWorker passes over a worker that died or froze while it was idle, or that still holds so much memory that the
// guest would be blamed for it.
func (e *Execution) leaseWorker() (*pool.Lease, error) {
	const maxTries = 3
	ctx, b := e.ctx, e.backend
	memory := budget.Narrow(b.Limits, e.request.Limits).Memory
	want := pool.Want{Owner: e.token(), Key: e.plan.Key, Shared: e.descriptor.Supervises}
	want.Bind = func(ctx context.Context, w *worker.Worker) error { return b.bind(ctx, w, e.workspace.ID, e.plan) }
	if want.Owner != "" {
		want.Key += "\x00token " + want.Owner // In a shared sandbox, one token could see and signal another's guests.
	}
	for try := 1; ; try++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		lease, err := b.pool.Lease(ctx, want)
		switch {
		case errors.Is(err, pool.ErrQueueFull):
			return nil, &Refusal{Code: sdk.CodeQueueFull, Retryable: true, Message: fmt.Sprintf(
				"backend %q has %d workers busy and %d execs waiting; try again later, or raise its pool's max or queue",
				b.ID, b.Pool.Max, b.Pool.Queue)}
		case errors.Is(err, pool.ErrClosed):
			return nil, errClosed
		case errors.Is(err, errWorkerGone) && try < maxTries:
			continue
		case err != nil:
			return nil, err
		}
		if lease.Worker().FitFor(memory, e.descriptor.Supervises) || try > b.Pool.Max+maxTries {
			return lease, nil
		}
		lease.Discard()
	}
}

func (e *Execution) job() run.Job {
	req, limits := &e.request, e.limits
	job := run.Job{
		Worker: e.lease.Worker(), Descriptor: e.descriptor, StartTimeout: e.backend.StartTimeout,
		Start: &protocol.Start{
			Id: e.entry.Key, Source: []byte(req.Source), InputJson: req.Input, Cwd: []byte(e.cwd), Env: e.guestEnv(),
		},
		Writable: e.plan.Writable(), Floor: run.Floor{Dir: e.host.data.Path, MinFree: e.generation.config.Storage.MinFree},
		Stdin: req.Stdin, Progress: e.progress, Tick: e.tick,
	}
	if e.services != nil && e.services.network != nil {
		job.Start.AuthorityPem = e.services.network.Trust()
	}
	var keep int64
	if req.Background {
		keep, limits.Output = limits.Output, 0
		if job.Stdin == nil {
			e.inputEnd, e.input = io.Pipe()
			job.Stdin = e.inputEnd
		}
	}
	e.output = e.storage.Journal.NewOutput(e.entry.Key, keep)
	job.Limits, job.Record = limits, e.output.Record
	job.Stdout, job.Stderr = e.writers()
	return job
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
