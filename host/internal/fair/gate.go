package fair

import (
	"context"
	"errors"
	"sync"
)

// MaxWaiting is how many of one owner's claims may wait at a gate.
const MaxWaiting = 256

// ErrFull says that too many of the owner's claims are waiting.
var ErrFull = errors.New("the queue is full")

// Gate keeps the sum of its claims under a limit. The zero value has none.
type Gate struct {
	mu           sync.Mutex
	limit, taken int64
	queue        Queue[*waiter]
}

// Claim is what is wanted of a gate. One for more than the limit gets in alone.
type Claim struct {
	Owner, Key string
	Amount     int64
}

type waiter struct {
	amount int64
	let    chan struct{}
}

// SetLimit takes zero for none. It takes nothing back.
func (g *Gate) SetLimit(limit int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limit = limit
	g.dispatch()
}

// State returns the sum of the claims that are in, and the limit.
func (g *Gate) State() (taken, limit int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.taken, g.limit
}

func (g *Gate) fits(amount int64) bool {
	return g.limit == 0 || g.taken == 0 || amount <= g.limit-g.taken
}

// Take returns once the claim is in, and first calls waiting if that is not at once. The caller must give the amount back.
func (g *Gate) Take(ctx context.Context, claim Claim, waiting func()) error {
	g.mu.Lock()
	switch {
	case g.queue.Len() == 0 && g.fits(claim.Amount):
		g.taken += claim.Amount
		g.mu.Unlock()
		return nil
	case g.queue.LenOf(claim.Owner) >= MaxWaiting:
		g.mu.Unlock()
		return ErrFull
	}
	w := &waiter{claim.Amount, make(chan struct{})}
	g.queue.Join(claim.Owner, claim.Key, w)
	g.mu.Unlock()

	waiting()
	select {
	case <-w.let:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.queue.Leave(claim.Owner, claim.Key, w) {
		g.taken -= claim.Amount
	}
	g.dispatch()
	return ctx.Err()
}

// Give returns what was taken.
func (g *Gate) Give(amount int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.taken -= amount
	g.dispatch()
}

// dispatch stops at the first claim that does not fit, or small ones could keep a large one out for good.
func (g *Gate) dispatch() {
	stopped := false
	g.queue.Serve(func(w *waiter) bool {
		if stopped = stopped || !g.fits(w.amount); !stopped {
			g.taken += w.amount
			close(w.let)
		}
		return !stopped
	})
}
