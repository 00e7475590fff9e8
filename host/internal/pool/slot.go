package pool

import (
	"context"
	"slices"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/internal/worker"
)

const (
	firstBackOff = 50 * time.Millisecond
	maxBackOff   = 5 * time.Second
	// maxRespawns is how many failures in a row it takes to stop replacing spares until an exec works.
	maxRespawns = 3
)

// slot is one place under the ceiling. Its worker is launched and bound in the background, so that a caller who
// gives up spoils nothing for the others.
type slot struct {
	key       string
	users     int
	idleSince time.Time
	worker    *worker.Worker
	// last is the latest step of the slot's life. Each waits for the one before.
	last               *step
	removed, discarded bool
	// released is closed when the slot is removed and its last user has let go.
	released chan struct{}
}

type step struct {
	done chan struct{}
	err  error
}

func (s *slot) isIdle() bool { return s.users == 0 }

func (s *slot) isSpare() bool { return s.key == "" && s.users == 0 }

// add makes a slot, and launches its worker once after is closed.
func (p *Pool) add(after <-chan struct{}) *slot {
	s := &slot{idleSince: time.Now(), released: make(chan struct{})}
	p.slots = append(p.slots, s)
	notBefore := p.lastFailure.Add(p.backOff())
	p.then(s, func() error {
		if after != nil {
			<-after
		}
		if wait := time.Until(notBefore); wait > 0 && pause.For(p.ctx, wait) != nil {
			return ErrClosed
		}
		w, err := p.launch(p.ctx)
		p.mu.Lock()
		defer p.mu.Unlock()
		if err != nil {
			p.noteFailure()
			return err
		}
		s.worker = w
		p.counts.Started++
		p.chores.Go(func() { p.watch(s) })
		return nil
	})
	return s
}

func (p *Pool) backOff() time.Duration {
	if p.failures < 2 {
		return 0
	}
	return min(firstBackOff<<min(p.failures-2, 10), maxBackOff)
}

func (p *Pool) noteFailure() {
	p.failures, p.lastFailure = p.failures+1, time.Now()
	p.counts.Crashed++
}

// then adds a step to the slot's life. If it fails, so does the slot.
func (p *Pool) then(s *slot, do func() error) {
	before, next := s.last, &step{done: make(chan struct{})}
	s.last = next
	p.chores.Go(func() {
		defer close(next.done)
		if before != nil {
			<-before.done
			next.err = before.err
		}
		if next.err == nil {
			next.err = do()
		}
		if next.err != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.remove(s)
			p.dispatch()
		}
	})
}

// watch notices a worker that dies while nobody is using it.
func (p *Pool) watch(s *slot) {
	select {
	case <-s.worker.Exited():
	case <-p.ctx.Done():
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !s.removed && s.users == 0 {
		p.noteFailure()
	}
	p.remove(s)
	p.dispatch()
	p.refill()
}

// remove frees the slot's place at once, and its worker as soon as it can. The channel is closed when that has gone.
func (p *Pool) remove(s *slot) <-chan struct{} {
	if s.removed {
		return nil
	}
	s.removed = true
	p.slots = slices.DeleteFunc(p.slots, func(other *slot) bool { return other == s })
	if s.users == 0 {
		close(s.released)
	}
	gone, last := make(chan struct{}), s.last
	p.chores.Go(func() {
		defer close(gone)
		<-last.done
		select {
		case <-s.released:
		case <-p.ctx.Done():
		}
		if s.worker != nil {
			s.worker.Retire()
		}
	})
	return gone
}

// refill starts spares up to the warm count.
func (p *Pool) refill() {
	if p.ctx.Err() != nil || p.failures >= maxRespawns {
		return
	}
	for p.unbound() < p.size.Warm && len(p.slots) < p.size.Max {
		p.add(nil)
	}
}

func (p *Pool) unbound() (n int) {
	for _, s := range p.slots {
		if s.key == "" {
			n++
		}
	}
	return n
}

// expire retires the workers that have idled too long, and comes back when the next one is due.
func (p *Pool) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expiry = nil
	var next time.Duration
	for _, s := range slices.Clone(p.slots) {
		switch left := p.size.IdleTimeout - time.Since(s.idleSince); {
		case s.users > 0 || s.key == "" && p.unbound() <= p.size.Warm:
		case left <= 0:
			p.remove(s)
		case next == 0 || left < next:
			next = left
		}
	}
	p.refill()
	if next > 0 {
		p.expireIn(next)
	}
}

func (p *Pool) expireIn(wait time.Duration) {
	if p.expiry == nil && p.ctx.Err() == nil {
		p.expiry = time.AfterFunc(wait, p.expire)
	}
}

// Lease is the use of a worker, until Release or Discard.
type Lease struct {
	pool     *Pool
	slot     *slot
	ready    *step
	borrowed bool
}

func (p *Pool) lease(s *slot) *Lease {
	s.users++
	return &Lease{pool: p, slot: s, ready: s.last}
}

func (l *Lease) whenReady(ctx context.Context) (*Lease, error) {
	var err error
	select {
	case <-l.ready.done:
		err = l.ready.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		l.end(false, false)
		return nil, err
	}
	if !l.borrowed {
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.pool.refill()
	}
	return l, nil
}

// Worker returns the leased worker.
func (l *Lease) Worker() *worker.Worker { return l.slot.worker }

// Release gives back a worker that is fit for the next exec.
func (l *Lease) Release() { l.end(!l.borrowed, false) }

// Discard kills the worker, and waits until it has gone.
func (l *Lease) Discard() {
	l.Worker().Kill()
	l.end(false, true)
}

func (l *Lease) end(worked, discard bool) {
	p, s := l.pool, l.slot
	p.mu.Lock()
	defer p.mu.Unlock()
	if worked {
		p.failures = 0
	}
	if discard {
		if !s.discarded {
			p.counts.Killed++
		}
		s.discarded = true
		p.remove(s)
	}
	if s.users--; s.users == 0 && s.removed {
		close(s.released)
	}
	if !l.borrowed {
		s.idleSince = time.Now()
	}
	p.expireIn(p.size.IdleTimeout)
	p.dispatch()
	if discard {
		p.refill()
	}
}
