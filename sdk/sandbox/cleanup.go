package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	stopTimeout           = 30 * time.Second
	firstRetry, lastRetry = time.Second, time.Minute
)

// cleanup removes sandboxes in the background, and keeps trying those that resist.
type cleanup struct {
	mu       sync.Mutex
	removals map[*removal]bool
	// unreported holds each removal's first failure until a result has carried it.
	unreported error
}

type removal struct {
	stop func(context.Context) error
	// tried is closed after the first attempt.
	tried chan struct{}
}

// add returns a channel that closes after the first attempt.
func (c *cleanup) add(stop func(context.Context) error) <-chan struct{} {
	r := &removal{stop: stop, tried: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.removals == nil {
		c.removals = map[*removal]bool{}
	}
	c.removals[r] = true
	go func() {
		err := c.attempt(r)
		c.mu.Lock()
		c.unreported = errors.Join(c.unreported, err)
		c.mu.Unlock()
		close(r.tried)
		for delay := firstRetry; err != nil; delay = min(2*delay, lastRetry) {
			time.Sleep(delay)
			err = c.attempt(r)
		}
	}()
	return r.tried
}

func (c *cleanup) attempt(r *removal) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if err := r.stop(ctx); err != nil {
		return fmt.Errorf("remove the sandbox: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.removals, r)
	return nil
}

func (c *cleanup) report() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.unreported
	c.unreported = nil
	return err
}

// finish waits for the first attempts, and makes one more at each that failed.
func (c *cleanup) finish() (err error) {
	c.mu.Lock()
	removals := slices.Collect(maps.Keys(c.removals))
	c.mu.Unlock()
	for _, r := range removals {
		<-r.tried
		err = errors.Join(err, c.attempt(r))
	}
	return err
}
