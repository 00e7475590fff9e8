package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// CancelReason goes into the message of an exec's result, if it is the cause with which its context is cancelled.
type CancelReason string

func (r CancelReason) Error() string { return string(r) }

var (
	errClosed   = &Refusal{Code: sdk.CodeClosed, Message: "the host is closed"}
	errDraining = &Refusal{Code: sdk.CodeClosed, Retryable: true, Message: "the host is stopping, and takes no more execs"}
)

// call is a use of the host that is under way.
type call struct {
	// ctx also ends with the host, and with the scope.
	ctx        context.Context
	cancel     context.CancelCauseFunc
	generation *generation
	// scope is nil for a call of the host's own.
	scope  *Scope
	isExec bool
}

// enter counts a call in, which must then leave.
func (h *Host) enter(ctx context.Context, scope *Scope, isExec bool) (*call, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil, errClosed
	}
	if scope != nil {
		if err := scope.check(""); err != nil {
			return nil, err
		}
	}
	c := &call{generation: h.current.Load(), scope: scope, isExec: isExec}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	h.calls[c] = struct{}{}
	return c, nil
}

func (h *Host) leave(c *call) {
	c.cancel(nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.calls, c)
	h.discardIfUnused(c.generation)
	if len(h.calls) == 0 && h.ctx.Err() != nil {
		close(h.idle)
	}
}

// cancelCalls returns how many matched. With no reason it only counts them.
func (h *Host) cancelCalls(reason error, match func(*call) bool) (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c := range h.calls {
		if match(c) {
			if n++; reason != nil {
				c.cancel(reason)
			}
		}
	}
	return n
}

// call runs do as a call that Close interrupts and waits for.
func (h *Host) call(ctx context.Context, scope *Scope, do func(context.Context, *generation) error) error {
	c, err := h.enter(ctx, scope, false)
	if err != nil {
		return err
	}
	defer h.leave(c)
	if err := do(c.ctx, c.generation); err != nil {
		return h.interruption(c.ctx, err)
	}
	return nil
}

// withStorage is call for one that needs the data directory.
func (h *Host) withStorage(ctx context.Context, do func(context.Context, *storage.Storage) error) error {
	return h.call(ctx, nil, func(ctx context.Context, _ *generation) error {
		s, err := h.storage()
		if err != nil {
			return err
		}
		return do(ctx, s)
	})
}

// interruption returns the refusal for a call that failed because its context ended, or else err.
func (h *Host) interruption(ctx context.Context, err error) error {
	switch {
	case ctx.Err() == nil && !errors.Is(err, context.Canceled):
		return err
	case h.ctx.Err() != nil:
		return errClosed
	}
	cause := cmp.Or(ctx.Err(), err)
	return sdk.RefusalFor(&Refusal{
		Code: sdk.CodeCancelled, Retryable: true, Message: fmt.Sprintf("stopped, with nothing run or changed: %s", whyCancelled(ctx, cause.Error())),
	}, cause)
}

func whyCancelled(ctx context.Context, otherwise string) string {
	reason, _ := errors.AsType[CancelReason](context.Cause(ctx))
	return cmp.Or(string(reason), otherwise)
}

// Drain refuses new execs from now on, and waits for those that there are. When ctx ends it cancels them. All else goes
// on working until Close.
func (h *Host) Drain(ctx context.Context) {
	h.draining.Store(true)
	isExec := func(c *call) bool { return c.isExec }
	for ctx.Err() == nil && h.cancelCalls(nil, isExec) > 0 {
		time.Sleep(followInterval)
	}
	giveUp := time.Now().Add(closeTimeout)
	for h.cancelCalls(CancelReason("the host is stopping"), isExec) > 0 && time.Now().Before(giveUp) {
		time.Sleep(followInterval)
	}
}
