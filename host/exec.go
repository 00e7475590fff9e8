package host

import (
	"context"

	"github.com/bulkhead-run/bulkhead/host/internal/storage"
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

// Start is Exec, but returns as soon as the guest has started. Ending ctx still cancels it, so an exec that is to outlive
// its caller takes a context from [context.WithoutCancel].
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
	e := &Execution{host: h, request: req, done: make(chan struct{})}
	var err error
	if e.ctx, e.cancel, e.leave, err = h.enter(ctx); err != nil {
		return nil, err
	}
	if err = e.claim(); err == nil && e.first == nil {
		for _, step := range []func() error{e.route, e.approve, e.admit, e.start} {
			if err = step(); err != nil {
				break
			}
		}
	}
	if err != nil {
		err = h.interruption(e.ctx, storage.Explain(err))
		e.withdraw()
		e.leave()
		return nil, err
	}
	return e, nil
}
