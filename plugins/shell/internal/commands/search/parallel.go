package search

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const (
	batchSize  = 32
	maxWorkers = 4
	// maxHeld is how much output a worker holds before it waits for its turn.
	maxHeld = 256 << 10
)

// target is a file to search, or a problem to report in its place.
type target struct {
	path, label string
	showName    bool
	// found is set for a file that a walk came upon, rather than one that was named.
	found   bool
	problem error
}

// targetOf returns the target for a file of a walk, whose label leaves out a root that the user did not type.
func (q *query) targetOf(e *walk.Entry, implied string) target {
	return target{
		path: e.Path, label: strings.TrimPrefix(e.Path, implied),
		showName: q.named || e.Depth > 0 && !q.unnamed, found: e.Depth > 0,
	}
}

// batch is a run of targets for one worker, who may print once turn is closed, and closes done when finished.
type batch struct {
	targets    []target
	turn, done chan struct{}
}

// crew searches files on several cores, and prints the results in the order in which the files were added.
type crew struct {
	*query
	call  *command.Call
	files *confined.FS
	ctx   context.Context
	stop  context.CancelCauseFunc
	// own is the scanner of the calling goroutine, which is all that a short search uses.
	own *scanner

	pending []target
	batches chan batch
	last    chan struct{}
	workers sync.WaitGroup

	matched atomic.Bool
	// These belong to whoever has the turn.
	failed, grouped bool
	sink            *confined.Info
}

var errFoundEnough = errors.New("found enough")

// search calls list, which adds the targets, and returns the exit status.
func (q *query) search(ctx context.Context, call *command.Call, list func(context.Context, *crew) error) error {
	q.settle()
	c := &crew{query: q, call: call, files: call.Files()}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	defer c.stop(nil)
	var err error
	if c.own, err = newScanner(c.ctx, q, &output{crew: c}); err != nil {
		return err
	}
	defer c.own.release()
	if file, ok := call.Streams.Stdout.(command.RegularFile); ok && q.report == reportLines && q.limit > 1 {
		c.sink, _ = file.Stat() // Without it, the disk budget ends a search that feeds on its own output.
	}
	if err := list(c.ctx, c); err != nil {
		c.stop(err)
	}
	c.drain()
	if c.batches != nil {
		close(c.batches)
		c.workers.Wait()
	}
	switch err := context.Cause(c.ctx); {
	case errors.Is(err, errFoundEnough):
		return command.Exit(0)
	case err != nil:
		return err
	case c.failed:
		return command.Exit(2)
	case !c.matched.Load():
		return command.Exit(1)
	}
	return nil
}

func (c *crew) add(t target) {
	// Only the calling goroutine may use the shell's streams and devices.
	if !t.found && (t.path == "-" || strings.HasPrefix(t.path, "/dev/")) {
		c.drain()
		c.searchStream(t)
	} else if c.pending = append(c.pending, t); len(c.pending) == batchSize {
		c.dispatch()
	}
}

func (c *crew) dispatch() {
	if c.batches == nil {
		c.batches = make(chan batch, maxWorkers)
		for range min(runtime.NumCPU()+1, maxWorkers) {
			s, _ := newScanner(c.ctx, c.query, &output{crew: c}) // The pattern has compiled before.
			c.workers.Go(func() { c.work(s) })
		}
	}
	b := batch{c.pending, c.last, make(chan struct{})}
	c.pending, c.last = make([]target, 0, batchSize), b.done
	c.batches <- b
}

func (c *crew) work(s *scanner) {
	defer s.release()
	for b := range c.batches {
		s.out.turn = b.turn
		c.searchBatch(s, b.targets)
		close(b.done)
	}
}

// drain searches what is pending on this goroutine, and returns when all has been printed.
func (c *crew) drain() {
	c.own.out.turn = c.last
	c.searchBatch(c.own, c.pending)
	c.pending, c.last = c.pending[:0], nil
}

func (c *crew) searchBatch(s *scanner, targets []target) {
	for _, t := range targets {
		if c.ctx.Err() != nil {
			break
		}
		if t.problem != nil {
			c.fail(s, t, t.problem)
		} else if c.listFiles {
			s.list(t)
		} else if file, err := c.files.Open(t.path); err != nil {
			c.fail(s, t, err)
		} else {
			c.searchOpen(s, t, file, file)
			_ = file.Close() // Nothing was written.
		}
	}
	s.out.takeTurn()
}

func (c *crew) searchStream(t target) {
	in, err := c.call.Open(c.ctx, t.path)
	if err != nil {
		c.fail(c.own, t, err)
		return
	}
	defer in.Close()
	file, _ := in.Regular()
	s := c.own
	c.searchOpen(s, t, in, file)
	if s.selected == c.limit {
		in.Unread(int(s.base + int64(len(s.reader.Buffered())) - s.resume))
	}
	s.out.takeTurn()
}

func (c *crew) searchOpen(s *scanner, t target, source io.Reader, file command.File) {
	if c.sink != nil && file != nil {
		if info, err := file.Stat(); err == nil && info.SameFile(c.sink) {
			if !c.ripgrep {
				c.fail(s, t, errors.New("input file is also the output"))
			}
			return
		}
	}
	if err := s.scan(source, t); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); !ok || pathErr.Op != "read" {
			c.stop(err)
			return
		}
		c.fail(s, t, err)
	}
	if s.summarise() {
		c.matched.Store(true)
		if c.quiet {
			c.stop(errFoundEnough)
		}
	}
	s.out.relieve()
}

// warning is a problem that does not make the search fail.
type warning string

func (w warning) Error() string { return string(w) }

func (c *crew) fail(s *scanner, t target, err error) {
	call := s.out.takeTurn()
	if _, harmless := errors.AsType[warning](err); !harmless {
		c.failed = true
	}
	if !c.noMessages {
		call.Warnf("%s: %s", t.label, command.Reason(err))
	}
}

// output holds a worker's text until those before it have printed theirs.
type output struct {
	*crew
	text []byte
	// turn is nil once it has come.
	turn chan struct{}
	// separator goes at the start of the text if anyone has printed a group by then.
	separator string
	hasGroup  bool
	err       error
}

// separate starts a group of lines, with a separator unless it is the first of the whole search.
func (o *output) separate(separator string) {
	if o.hasGroup {
		o.text = append(o.text, separator...)
	} else {
		o.separator, o.hasGroup = separator, true
	}
}

// takeTurn waits for the turn and prints the text. The caller may then use the call.
func (o *output) takeTurn() *command.Call {
	if o.turn != nil {
		<-o.turn
		o.turn = nil
	}
	if o.hasGroup && o.grouped {
		o.call.Stdout.WriteString(o.separator)
	}
	if _, o.err = o.call.Stdout.Write(o.text); o.err != nil {
		o.stop(o.err)
	}
	o.text, o.grouped, o.hasGroup = o.text[:0], o.grouped || o.hasGroup, false
	return o.call
}

// pass prints the text if that takes no waiting.
func (o *output) pass() {
	if o.turn == nil && len(o.text) > 0 {
		o.takeTurn()
	}
}

func (o *output) relieve() {
	if len(o.text) > maxHeld {
		o.takeTurn()
	}
}
