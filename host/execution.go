package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/host/internal/pool"
	"github.com/bulkhead-run/bulkhead/host/internal/run"
	"github.com/bulkhead-run/bulkhead/host/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Execution is an exec that has started.
type Execution struct {
	host    *Host
	request Request
	// ctx ends when the exec is cancelled or over.
	ctx    context.Context
	cancel func()

	// Each step of the path fills in the next of these.
	backend    *backend
	descriptor *sdk.Descriptor
	store      *store
	workspace  *catalog.Workspace
	plan       *mounts.Plan
	cwd        string
	id         string
	limits     Limits
	lease      *pool.Lease
	run        *run.Run

	stdout, stderr headAndTail
	done           chan struct{}
	result         *Result
}

// ID returns the exec's id.
func (e *Execution) ID() string { return e.id }

// Cancel stops the exec, as ending its context does.
func (e *Execution) Cancel() { e.cancel() }

// Done is closed when the result is there.
func (e *Execution) Done() <-chan struct{} { return e.done }

// Wait returns the result.
func (e *Execution) Wait() *Result {
	<-e.done
	return e.result
}

// start leases a worker, records the exec and sends it. It returns an error only if nothing ran.
func (e *Execution) start(ctx context.Context) (err error) {
	e.limits = budget.Narrow(e.backend.Limits, e.request.Limits)
	if e.lease, err = e.leaseWorker(ctx); err != nil {
		return err
	}
	e.id = datadir.NewID()
	err = e.store.journal.Begin(journal.Record{
		ID: e.id, Owner: e.request.Owner, Backend: e.backend.ID, Workspace: e.workspace.Name, Started: time.Now(),
	})
	if err != nil {
		e.lease.Release()
		return storageError(err)
	}
	var refusal *Refusal
	if e.run, refusal = run.Begin(ctx, e.job()); refusal == nil {
		return nil
	}
	e.returnWorker(e.run.Wait().WorkerFit)
	e.recorded(e.store.journal.Withdraw(e.request.Owner, e.id))
	refusal.Message = e.backend.mask(fmt.Sprintf("backend %q: %s", e.backend.ID, refusal.Message))
	return refusal
}

// leaseWorker passes over a worker that died or froze while it was idle, or that still holds so much memory that the
// guest would be blamed for it.
func (e *Execution) leaseWorker(ctx context.Context) (*pool.Lease, error) {
	const maxTries = 3
	b := e.backend
	want := pool.Want{Key: e.plan.Key, Shared: e.descriptor.Supervises, Bind: func(ctx context.Context, w *worker.Worker) error {
		return b.bind(ctx, w, e.workspace.ID, e.plan)
	}}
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
		if lease.Worker().FitFor(e.limits.Memory, e.descriptor.Supervises) || try > b.Pool.Max+maxTries {
			return lease, nil
		}
		lease.Discard()
	}
}

func (e *Execution) job() run.Job {
	req := &e.request
	size := cmp.Or(req.BufferSize, defaultBufferSize)
	e.stdout.size, e.stderr.size = size, size
	job := run.Job{
		Worker: e.lease.Worker(), Descriptor: e.descriptor, Limits: e.limits, StartTimeout: e.backend.StartTimeout,
		Start: &protocol.Start{
			Id: e.id, Source: []byte(req.Source), InputJson: req.Input, Cwd: []byte(e.cwd), Env: e.guestEnv(),
		},
		Writable: e.plan.Writable(), Floor: run.Floor{Dir: e.host.data.Path, MinFree: e.host.config.Storage.MinFree},
		Stdin: req.Stdin, Stdout: req.Stdout, Stderr: req.Stderr,
	}
	if job.Stdout == nil {
		job.Stdout = &e.stdout
	}
	if job.Stderr == nil {
		job.Stderr = &e.stderr
	}
	if req.Progress != nil {
		job.Progress = func(step string) { req.Progress(e.backend.mask(step)) }
	}
	return job
}

// finish watches the exec to its end, settles it and records it.
func (e *Execution) finish() {
	defer e.host.calls.Done()
	defer close(e.done)
	defer e.cancel()
	outcome := e.run.Wait()
	e.returnWorker(outcome.WorkerFit)

	secrets := e.host.config.Secrets
	e.result = &Result{
		ID: e.id, Backend: e.backend.ID, Status: outcome.Status, ExitCode: outcome.ExitCode, Limit: outcome.Limit,
		Message: secrets.Mask(e.explain(outcome)), Value: outcome.Value,
		Stdout: e.stdout.String(), Stderr: e.stderr.String(), Truncated: e.stdout.truncated() || e.stderr.truncated(),
		Usage:     Usage{Wall: outcome.Wall, CPU: outcome.CPU, PeakMemory: outcome.PeakMemory},
		Leftovers: outcome.Leftovers, Facts: secrets.MaskMap(outcome.Facts), TeardownError: secrets.Mask(outcome.TeardownError),
	}
	e.recorded(e.store.journal.End(e.request.Owner, e.id, outcome.Status))
	if log := e.backend.log; outcome.Status == Lost || outcome.TeardownError != "" {
		log.Warn("exec ended badly", "exec", e.id, "message", e.result.Message, "teardown_error", e.result.TeardownError)
	} else if log.IsInfo() {
		log.Info("exec ended", "exec", e.id, "status", outcome.Status, "limit", outcome.Limit, "wall", outcome.Wall)
	}
}

func (e *Execution) returnWorker(fit bool) {
	if fit {
		e.lease.Release()
	} else {
		e.lease.Discard()
	}
}

// recorded notes a failure of the journal, which must not cost the caller the result.
func (e *Execution) recorded(err error) {
	if err != nil {
		e.host.unrecorded.Store(true)
		e.backend.log.Error("the journal missed an exec's end", "exec", e.id, "error", err)
	}
}

// explain says what happened and what to do, for an exec that did not end by itself.
func (e *Execution) explain(outcome run.Outcome) string {
	switch {
	case outcome.Status == Lost:
		return fmt.Sprintf("lost: backend %q %s; the guest may have run in part, so check the workspace before running it again",
			e.backend.ID, outcome.Reason)
	case outcome.Status == Cancelled && e.host.ctx.Err() != nil:
		return "cancelled: the host is closing"
	case outcome.Status == Cancelled:
		return "cancelled: " + outcome.Reason
	case outcome.Status != Killed:
		return ""
	case outcome.Reason != "":
		return "killed: " + outcome.Reason
	}
	limit := outcome.Limit
	value := *budget.Field(&e.limits, limit)
	remedy := "ask for more"
	if value == *budget.Field(&e.backend.Limits, limit) {
		remedy = fmt.Sprintf("raise limits.%s of backend %q in the config", limit, e.backend.ID)
	}
	return fmt.Sprintf("killed: the exec went over its %s limit of %s; make it do less, or %s",
		limit, budget.Format(limit, value), remedy)
}
