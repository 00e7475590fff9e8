package host

import (
	"context"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/storage"
)

// Exec runs a request to its end. Ending ctx cancels it.
//
// The error is a [*Refusal], and then nothing ran. Whatever happens once the guest may have begun is in the result.
func (h *Host) Exec(ctx context.Context, req Request) (*Result, error) { return h.exec(ctx, nil, req) }

func (h *Host) exec(ctx context.Context, scope *Scope, req Request) (*Result, error) {
	e, err := h.begin(ctx, scope, req)
	if err != nil {
		return nil, err
	}
	e.finish()
	return e.result, nil
}

// Start is Exec, but returns as soon as the guest has started. Ending ctx still cancels it, so an exec that is to outlive
// its caller takes a context from [context.WithoutCancel].
func (h *Host) Start(ctx context.Context, req Request) (*Execution, error) {
	return h.start(ctx, nil, req)
}

func (h *Host) start(ctx context.Context, scope *Scope, req Request) (*Execution, error) {
	e, err := h.begin(ctx, scope, req)
	if err != nil {
		return nil, err
	}
	go e.finish()
	return e, nil
}

// begin takes a request as far as the guest's start.
func (h *Host) begin(ctx context.Context, scope *Scope, req Request) (_ *Execution, err error) {
	e := &Execution{host: h, scope: scope, request: req, done: make(chan struct{})}
	ctx, e.span = startSpan(ctx, "bulkhead.exec")
	defer func() {
		if err != nil {
			e.report(err)
		}
	}()
	if scope != nil {
		if err := scope.adopt(&e.request); err != nil {
			return nil, err
		}
	}
	if err := e.request.validate(); err != nil {
		return nil, err
	}
	c, err := h.enter(ctx, scope, true)
	if err != nil {
		return nil, err
	}
	e.ctx, e.cancel, e.generation, e.leave = c.ctx, c.cancel, c.generation, func() { h.leave(c) }
	if err = e.claim(); err == nil && e.first == nil {
		err = e.prepare()
	}
	if err != nil {
		err = h.interruption(e.ctx, storage.Explain(err))
		e.withdraw()
		e.leave()
		return nil, err
	}
	return e, nil
}

// prepare is the path of a request that is not a repeat.
func (e *Execution) prepare() error {
	if e.host.draining.Load() {
		return errDraining
	}
	if err := e.step("bulkhead.route", e.route); err != nil {
		return err
	}
	if err := e.approve(); err != nil {
		return err
	}
	began := time.Now()
	if err := e.step("bulkhead.wait", e.acquire); err != nil {
		return err
	}
	e.waited = time.Since(began)
	return e.step("bulkhead.start", e.start)
}

// acquire takes all that execs queue for.
func (e *Execution) acquire() (err error) {
	if err := e.takeTurn(); err != nil {
		return err
	}
	if err := e.admit(); err != nil {
		return err
	}
	if e.lease, err = e.leaseWorker(); err != nil {
		return err
	}
	if err = e.takeMemory(); err != nil {
		e.lease.Release()
	}
	return err
}
