package host

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/pool"
	"github.com/bulkhead-run/bulkhead/host/internal/run"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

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
			return nil, sdk.RefuseForNow(sdk.CodeQueueFull,
				"backend %q has %d workers busy and %d execs waiting; try again later, or raise its pool's max or queue",
				b.ID, b.Pool.Max, b.Pool.Queue)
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
