package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	firstRetry = 20 * time.Millisecond
	maxRetry   = time.Second
)

// persist makes a call that is safe to repeat, until the host itself answers or the client's patience runs out. It
// returns a refusal only if no try can have taken effect.
func (c *Client) persist(ctx context.Context, try func() error) error {
	var giveUp time.Time
	for wait, doubt := firstRetry, false; ; wait = min(2*wait, maxRetry) {
		err := try()
		if err == nil {
			return nil
		}
		answered := wire.HostError(err) != nil
		err = c.explain(ctx, err)
		refusal, refused := errors.AsType[*host.Refusal](err)
		// These two are about the exec itself, however often it was asked for.
		if refused && (!doubt || refusal.Code == sdk.CodeCancelled || refusal.Code == sdk.CodeNotApproved) {
			return err
		}
		if !doubt {
			doubt, giveUp = true, time.Now().Add(c.options.Patience)
		}
		final := answered && (!refused || !refusal.Retryable)
		if final || time.Now().After(giveUp) || pause.For(ctx, wait) != nil {
			return doubtful{err}
		}
	}
}

// doubtful is an error that came after a try whose fate is unknown. It hides a refusal, whose promise no longer holds.
type doubtful struct{ err error }

func (d doubtful) Error() string        { return fmt.Sprint("after the connection dropped, ", d.err) }
func (d doubtful) Is(target error) bool { return errors.Is(d.err, target) }
