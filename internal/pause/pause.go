// Package pause sleeps in a way that a context can cut short.
package pause

import (
	"context"
	"time"
)

// For returns nil once the time has passed, or ctx's error if that ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
