package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
)

const (
	rounds = 5
	// The host is killed hostKills times in each of the first hostRounds.
	hostRounds, hostKills = 2, 3
	execsPerBlow          = 200
	execsPerRunaway       = 20
	// meanVisit is how many execs a caller sends to a workspace, as an agent would, before it moves to another.
	meanVisit = 60
)

// soak is one run.
type soak struct {
	options
	server   *server
	findings *findings
	books    []*book
	blows    blows
	// ended counts the execs that have their result. Chaos keeps time by it, so a slow machine gets the same run.
	ended atomic.Int64
}

func (s *soak) run(ctx context.Context) error {
	if err := s.server.start(ctx); err != nil {
		return err
	}
	if err := s.connected(ctx, s.makeWorkspaces); err != nil {
		return err
	}
	began := time.Now()
	for round := range rounds {
		if err := s.connected(ctx, func(ctx context.Context, api host.API) error { return s.storm(ctx, api, round) }); err != nil {
			return err
		}
		progress := fmt.Sprintf("round %d of %d: %d execs after %s", round+1, rounds, s.ended.Load(), time.Since(began).Round(time.Second))
		if round >= hostRounds {
			level, err := s.server.levelAtRest(ctx)
			if err != nil {
				return err
			}
			s.findings.levels = append(s.findings.levels, level)
			progress += "; at rest: " + level.String()
		}
		fmt.Println(progress)
	}
	if err := s.connected(ctx, s.calm); err != nil {
		return err
	}
	return s.killHost()
}

// connected runs one part on connections of its own, which then count against the host no longer, and audits what it did.
func (s *soak) connected(ctx context.Context, part func(context.Context, host.API) error) error {
	api, err := client.Open(ctx, client.Options{URL: s.server.url(), Token: s.server.token})
	if err != nil {
		return err
	}
	defer api.Close()
	if err := part(ctx, api); err != nil {
		return err
	}
	for _, b := range s.books {
		w := api.Workspace(b.name)
		b.audit(w, s.findings)
		if err := w.RemoveAll(ctx, workDir); err != nil {
			return err
		}
		if err := w.MkdirAll(ctx, workDir, 0o755); err != nil {
			return err
		}
		b.clear()
	}
	return nil
}

func (s *soak) makeWorkspaces(ctx context.Context, api host.API) error {
	for i := range s.workspaces {
		b := newBook(fmt.Sprintf("ws-%04d", i))
		s.books = append(s.books, b)
		if err := api.Workspace(b.name).WriteFile(ctx, nameFile, strings.NewReader(b.name+"\n"), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// share returns the size of the ith of n parts.
func share(total, n, i int) int { return (total + n - 1 - i) / n }

// storm is one round.
func (s *soak) storm(ctx context.Context, api host.API, round int) error {
	execs, first := share(s.execs, rounds, round), s.ended.Load()
	group, ctx := errgroup.WithContext(ctx)
	for i := range s.callers {
		c := s.newCaller(api, round, i)
		group.Go(func() error { return c.roam(ctx, share(execs, s.callers, i)) })
	}
	group.Go(func() error {
		return s.strike(ctx, first, planBlows(s.random(round, -1), execs, round < hostRounds))
	})
	return group.Wait()
}

func (s *soak) random(round, caller int) *rand.Rand {
	return rand.New(rand.NewPCG(s.seed, uint64(round)<<32|uint64(uint32(caller))))
}

// calm times one caller, by turns alone and beside another whose runaways follow one another and so fill one core.
func (s *soak) calm(ctx context.Context, api host.API) error {
	const turns = 4
	good, bad := s.newCaller(api, rounds, 0), s.newCaller(api, rounds, 1)
	good.calm, bad.calm = true, true
	each := min(max(s.execs/500, 20), 200)
	timeGood := func(ctx context.Context, into map[string][]time.Duration) error {
		for i := range each * len(backends) {
			j := good.newJob(s.books[0], backends[i%len(backends)], reckon)
			if err := good.do(ctx, j); err != nil {
				return err
			}
			into[j.backend] = append(into[j.backend], j.ended.Sub(j.sent))
		}
		return nil
	}
	for range turns {
		if err := timeGood(ctx, s.findings.alone); err != nil {
			return err
		}
		var done atomic.Bool
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { defer done.Store(true); return timeGood(ctx, s.findings.beside) })
		group.Go(func() (err error) {
			for err == nil && !done.Load() {
				if j := bad.newRunaway(s.books[len(s.books)-1]); j.kind != hang { // That would leave the core idle.
					err = bad.do(ctx, j)
				}
			}
			return err
		})
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (s *soak) killHost() error {
	survivors, err := s.server.kill()
	for _, name := range survivors {
		s.findings.fault(orphaned, "%s outlived its host", name)
	}
	return err
}
