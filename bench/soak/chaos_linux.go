package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// harm is what a blow does.
type harm int

const (
	killWorker harm = iota
	// pauseWorker stops one for a moment, and freezeWorker for good.
	pauseWorker
	freezeWorker
	killHost
	harms
)

// noticeTime is how long after a blow an exec may still be sent to what it hit.
const noticeTime = time.Second

// blow is one act of chaos.
type blow struct {
	harm harm
	// after is how many of the round's execs end first. victim chooses among the workers that there are then.
	after, victim int
	pause         time.Duration

	// The workspace is empty if the worker had none yet. until is zero while the harm lasts.
	backend, workspace string
	from, until        time.Time
}

func planBlows(random *rand.Rand, execs int, atHost bool) (plan []*blow) {
	for range max(execs/execsPerBlow, 1) {
		plan = append(plan, &blow{
			harm:  pick(random, []harm{killWorker, killWorker, pauseWorker, freezeWorker}),
			after: random.IntN(execs), victim: random.Int(), pause: time.Duration(random.IntN(300)) * time.Millisecond,
		})
	}
	for i := 0; atHost && i < hostKills; i++ {
		plan = append(plan, &blow{harm: killHost, after: random.IntN(execs)})
	}
	slices.SortStableFunc(plan, func(a, b *blow) int { return cmp.Compare(a.after, b.after) })
	return plan
}

// blows are those that have been dealt.
type blows struct {
	mu    sync.Mutex
	dealt []*blow
}

func (bs *blows) begin(b *blow) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b.from, bs.dealt = time.Now(), append(bs.dealt, b)
}

func (bs *blows) end(b *blow) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b.until = time.Now().Add(noticeTime)
}

// explain reports whether a blow may have hit a job.
func (bs *blows) explain(j *job) bool {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	return slices.ContainsFunc(bs.dealt, func(b *blow) bool {
		meanwhile := b.from.Before(j.ended) && (b.until.IsZero() || b.until.After(j.sent))
		return meanwhile && (b.harm == killHost || b.backend == j.backend && (b.workspace == "" || b.workspace == j.book.name))
	})
}

// strike deals a round's blows. first is how many execs had ended before the round.
func (s *soak) strike(ctx context.Context, first int64, plan []*blow) error {
	for _, b := range plan {
		for s.ended.Load()-first < int64(b.after) {
			if time.Sleep(5 * time.Millisecond); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		deal := s.strikeWorker
		if b.harm == killHost {
			deal = s.strikeHost
		}
		if err := deal(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

func (s *soak) strikeHost(ctx context.Context, b *blow) error {
	s.blows.begin(b)
	defer s.blows.end(b)
	s.findings.dealt(b.harm)
	if err := s.killHost(); err != nil {
		return err
	}
	return s.server.start(ctx)
}

// strikeWorker lets the blow go if there is no worker, or the chosen one has just ended.
func (s *soak) strikeWorker(_ context.Context, b *blow) error {
	workers := children(s.server.pid())
	if len(workers) == 0 {
		return nil
	}
	worker, err := openChild(s.server.pid(), workers[b.victim%len(workers)])
	if worker == nil {
		return err
	}
	signal := unix.SIGSTOP
	if b.harm == killWorker {
		signal = unix.SIGKILL
	}
	if b.backend, b.workspace = s.server.identify(worker.pid); !slices.Contains(backends, b.backend) {
		worker.close() // It has not become a worker yet.
		return nil
	}
	s.blows.begin(b)
	if worker.signal(signal) == nil {
		s.findings.dealt(b.harm)
	}
	go func() {
		defer worker.close()
		defer s.blows.end(b)
		if b.harm != pauseWorker {
			worker.await()
			return
		}
		time.Sleep(b.pause)
		_ = worker.signal(unix.SIGCONT) // The host may have killed it.
	}()
	return nil
}
