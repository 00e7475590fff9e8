package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
)

// caller sends one exec after another. What it sends depends on its seed alone, and never on a result.
type caller struct {
	*soak
	api    host.API
	name   string
	random *rand.Rand
	jobs   int
	calm   bool
}

func (s *soak) newCaller(api host.API, round, i int) *caller {
	return &caller{soak: s, api: api, name: fmt.Sprintf("r%d-c%d", round, i), random: s.random(round, i)}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (c *caller) roam(ctx context.Context, execs int) error {
	b := pick(c.random, c.books)
	for range execs {
		if c.random.IntN(meanVisit) == 0 {
			b = pick(c.random, c.books)
		}
		if err := c.do(ctx, c.draw(b)); err != nil {
			return err
		}
		c.ended.Add(1)
	}
	return nil
}

func (c *caller) draw(b *book) *job {
	if c.random.IntN(execsPerRunaway) == 0 {
		return c.newRunaway(b)
	}
	j := c.newJob(b, pick(c.random, backends), pick(c.random, wellBehaved))
	j.repeat, j.putFirst = c.random.IntN(50) == 0, c.random.IntN(20) == 0
	return j
}

func (c *caller) newRunaway(b *book) *job {
	for {
		if backend, k := pick(c.random, backends), pick(c.random, runaways); backend != "module" || k.module != "" {
			return c.newJob(b, backend, k)
		}
	}
}

func (c *caller) newJob(b *book, backend string, k *kind) *job {
	c.jobs++
	j := &job{kind: k, book: b, backend: backend, id: fmt.Sprintf("%s-%d", c.name, c.jobs), n: 1 + c.random.IntN(100)}
	if j.file = workDir + "/note-" + c.name; k == fill {
		j.file = workDir + "/junk-" + c.name
	}
	return j
}

// do runs a job to its result, and checks that. It fails only if the run can't go on.
func (c *caller) do(ctx context.Context, j *job) error {
	ctx, cancel := context.WithTimeout(ctx, 10*c.patience)
	defer cancel()
	if err := c.prepare(ctx, j); err != nil {
		return fmt.Errorf("%s: write its file: %w", j, err)
	}
	before := c.ended.Load()
	if err := c.send(ctx, j); err != nil {
		return fmt.Errorf("%s: %w", j, err)
	}
	j.disturbed = c.blows.explain(j)
	c.findings.judge(j, c.calm)
	j.book.enter(j)

	// The journal is kept small, and an id holds only as long as its record.
	const surelyKept = 300
	if j.repeat && j.result.Status != host.Lost && c.ended.Load()-before < surelyKept {
		again := *j
		if err := c.send(ctx, &again); err != nil {
			return fmt.Errorf("%s, repeated: %w", j, err)
		}
		c.findings.compare(j, &again)
	}
	if j.kind == fill {
		return persist(ctx, func() error { return c.api.Workspace(j.book.name).RemoveAll(ctx, j.file) })
	}
	return nil
}

// prepare has the host write the file that a job will read, unless its content is known and it is to stay.
func (c *caller) prepare(ctx context.Context, j *job) error {
	if j.note = j.book.note(j.file); j.kind != read || j.note != "" && !j.putFirst {
		return nil
	}
	j.note = j.book.name + " put-" + j.id + "\n"
	j.book.setNote(j.file, j.note)
	return persist(ctx, func() error {
		return c.api.Workspace(j.book.name).WriteFile(ctx, j.file, strings.NewReader(j.note), 0o644)
	})
}

// send asks again after a refusal, which promises that nothing ran. The ledger holds it to that.
func (c *caller) send(ctx context.Context, j *job) error {
	req := host.Request{
		ID: j.id, Workspace: j.book.name, Backend: j.backend, Source: j.kind.source(j.backend), Limits: j.kind.limits,
		Env: map[string]string{"ID": j.id, "NAME": j.book.name, "N": strconv.Itoa(j.n), "FILE": j.file},
	}
	return persist(ctx, func() (err error) {
		if j.kind == pipe {
			req.Stdin = strings.NewReader(j.input())
		}
		j.sent = time.Now()
		j.result, err = c.api.Exec(ctx, req)
		j.ended = time.Now()
		if refusal, ok := errors.AsType[*host.Refusal](err); ok && ctx.Err() == nil {
			c.findings.refused(j, refusal, c.blows.explain(j))
		}
		return err
	})
}

// persist repeats a call until it works. One that ends after ctx has not.
func persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), err)
		}
		if err == nil {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
}
