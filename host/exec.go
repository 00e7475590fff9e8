package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Exec runs a request to its end. Ending ctx cancels it.
//
// The error is a [*Refusal], and then nothing ran. Whatever happens once the guest may have begun is in the result.
func (h *Host) Exec(ctx context.Context, req Request) (*Result, error) {
	e, err := h.begin(ctx, req)
	if err != nil {
		return nil, err
	}
	e.finish()
	return e.result, nil
}

// Start is Exec, but returns as soon as the guest has started.
func (h *Host) Start(ctx context.Context, req Request) (*Execution, error) {
	e, err := h.begin(ctx, req)
	if err != nil {
		return nil, err
	}
	go e.finish()
	return e, nil
}

// begin takes a request as far as the guest's start.
func (h *Host) begin(ctx context.Context, req Request) (*Execution, error) {
	if err := req.validate(); err != nil {
		return nil, err
	}
	if err := h.enter(); err != nil {
		return nil, err
	}
	ctx, release := h.untilClosed(ctx)
	e := &Execution{host: h, request: req, ctx: ctx, cancel: release, done: make(chan struct{})}
	err := e.route(ctx)
	if err == nil {
		err = e.admit(ctx)
	}
	if err == nil {
		err = e.start(ctx)
	}
	if err != nil {
		err = h.interruption(ctx, err)
		release()
		h.calls.Done()
		return nil, err
	}
	return e, nil
}

// untilClosed returns a context that also ends with the host.
func (h *Host) untilClosed(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(h.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// interruption returns the refusal for a call whose context has ended, or else err.
func (h *Host) interruption(ctx context.Context, err error) error {
	switch {
	case ctx.Err() == nil && !errors.Is(err, context.Canceled):
		return err
	case h.ctx.Err() != nil:
		return errClosed
	}
	return &causedRefusal{cause: ctx.Err(), Refusal: &Refusal{
		Code: sdk.CodeCancelled, Retryable: true, Message: fmt.Sprintf("stopped before anything ran: %s", ctx.Err()),
	}}
}
