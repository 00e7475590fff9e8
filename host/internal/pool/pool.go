// Package pool keeps one backend's workers: warm spares, a ceiling, a fair queue, idle expiry and crash back-off.
//
// A worker starts unbound, is bound to one workspace by the first lease, and never serves another.
package pool

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/fair"
	"github.com/bulkhead-run/bulkhead/internal/worker"
)

// The reasons for which a pool gives no lease.
var (
	ErrQueueFull = errors.New("the queue is full")
	ErrBusy      = errors.New("every worker is busy")
	ErrClosed    = errors.New("the pool is closed")
)

// maxShared is how many execs one supervising worker takes at a time.
const maxShared = 64

// Pool is safe for concurrent use. It runs nothing while it is idle.
type Pool struct {
	size   config.Pool
	launch func(context.Context) (*worker.Worker, error)
	ctx    context.Context
	cancel context.CancelFunc
	chores sync.WaitGroup

	mu     sync.Mutex
	slots  []*slot
	queue  fair.Queue[*turn]
	expiry *time.Timer
	// failures counts the workers in a row that died with no guest to blame.
	failures    int
	lastFailure time.Time
	counts      Stats
	// retired keeps no worker that is not in use.
	retired bool
}

// Stats are a pool's state, and what it has counted.
type Stats struct {
	Max, Busy, Idle, Waiting int64
	// Killed workers were not fit for another exec. Crashed ones failed to start, or died with no guest to blame.
	Started, Killed, Crashed int64
}

// turn is a want that waits.
type turn struct {
	want    Want
	granted chan *Lease
}

// Want is what a lease is for.
type Want struct {
	// Owner takes turns with the others, and has a queue of its own to fill.
	Owner string
	// Key identifies the workspace and how it is mounted.
	Key string
	// Bind is called on a worker that has not served the key before.
	Bind func(context.Context, *worker.Worker) error
	// Shared lets the key's execs use one worker at the same time.
	Shared bool
}

// New returns an empty pool.
func New(size config.Pool, launch func(context.Context) (*worker.Worker, error)) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{size: size, launch: launch, ctx: ctx, cancel: cancel}
}

// Lease waits for its turn and returns a worker that is bound as wanted.
func (p *Pool) Lease(ctx context.Context, want Want) (*Lease, error) {
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	// Whatever is free has been offered to the queue already, so taking it jumps nobody.
	if lease := p.grant(want); lease != nil {
		p.mu.Unlock()
		return lease.whenReady(ctx)
	}
	if p.queue.LenOf(want.Owner) >= p.size.Queue {
		p.mu.Unlock()
		return nil, ErrQueueFull
	}
	turn := &turn{want: want, granted: make(chan *Lease, 1)}
	p.queue.Join(want.Owner, want.Key, turn)
	p.mu.Unlock()

	var err error
	select {
	case lease := <-turn.granted:
		return lease.whenReady(ctx)
	case <-ctx.Done():
		err = ctx.Err()
	case <-p.ctx.Done():
		err = ErrClosed
	}
	p.mu.Lock()
	left := p.queue.Leave(want.Owner, want.Key, turn)
	p.mu.Unlock()
	if !left {
		(<-turn.granted).end(false, false)
	}
	return nil, err
}

// Borrow returns any idle worker, or a new spare, to ask it something. It never queues.
func (p *Pool) Borrow(ctx context.Context) (*Lease, error) {
	p.mu.Lock()
	s := p.find((*slot).isIdle)
	switch {
	case p.ctx.Err() != nil:
		p.mu.Unlock()
		return nil, ErrClosed
	case s == nil && len(p.slots) >= p.size.Max:
		p.mu.Unlock()
		return nil, ErrBusy
	case s == nil:
		s = p.add(nil)
	}
	lease := p.lease(s)
	lease.borrowed = true
	p.mu.Unlock()
	return lease.whenReady(ctx)
}

// Ready reports whether a call for a new workspace would start at once.
func (p *Pool) Ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.find(func(s *slot) bool { return s.isSpare() && s.worker != nil }) != nil
}

// grant returns nil if the want has to wait.
func (p *Pool) grant(want Want) *Lease {
	room := 1
	if want.Shared {
		room = maxShared
	}
	if s := p.find(func(s *slot) bool { return s.key == want.Key && s.users < room }); s != nil {
		return p.lease(s)
	}
	if want.Shared && p.find(func(s *slot) bool { return s.key == want.Key }) != nil {
		return nil // A second worker would be a second sandbox.
	}
	s := p.vacancy()
	if s == nil {
		return nil
	}
	s.key = want.Key
	p.then(s, func() error { return want.Bind(p.ctx, s.worker) })
	return p.lease(s)
}

// vacancy returns an unbound slot. At the ceiling, the longest-idle worker makes way.
func (p *Pool) vacancy() *slot {
	if s := p.find((*slot).isSpare); s != nil {
		return s
	}
	if len(p.slots) < p.size.Max {
		return p.add(nil)
	}
	var oldest *slot
	for _, s := range p.slots {
		if s.users == 0 && (oldest == nil || s.idleSince.Before(oldest.idleSince)) {
			oldest = s
		}
	}
	if oldest == nil {
		return nil
	}
	return p.add(p.remove(oldest))
}

func (p *Pool) find(match func(*slot) bool) *slot {
	if i := slices.IndexFunc(p.slots, match); i >= 0 {
		return p.slots[i]
	}
	return nil
}

// dispatch hands out whatever has become free.
func (p *Pool) dispatch() {
	if p.ctx.Err() != nil {
		return
	}
	p.queue.Serve(func(t *turn) bool {
		lease := p.grant(t.want)
		if lease != nil {
			t.granted <- lease
		}
		return lease != nil
	})
	if p.retired {
		for s := p.find((*slot).isIdle); s != nil; s = p.find((*slot).isIdle) {
			p.remove(s)
		}
	}
}

// Retire serves the leases that are out and those that are still to come, but keeps no worker for later.
func (p *Pool) Retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired, p.size.Warm = true, 0
	p.dispatch()
}

// Stats returns how the pool stands.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := p.counts
	stats.Max, stats.Waiting = int64(p.size.Max), int64(p.queue.Len())
	for _, s := range p.slots {
		if s.isIdle() {
			stats.Idle++
		} else {
			stats.Busy++
		}
	}
	return stats
}

// Evict retires the workers whose key starts with prefix, each once it is idle.
func (p *Pool) Evict(prefix string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Clone(p.slots) {
		if strings.HasPrefix(s.key, prefix) {
			p.remove(s)
		}
	}
	p.dispatch()
}

// Close retires every worker, leased or not, and waits until all have gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	if p.expiry != nil {
		p.expiry.Stop()
	}
	for _, s := range slices.Clone(p.slots) {
		p.remove(s)
	}
	p.mu.Unlock()
	p.chores.Wait()
}
