package interp

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	firstPID = 100
	// defaultProcesses is the limit when a request sets none.
	defaultProcesses = 256
	// A full table of processes may go slotWaits times slotWait with none ending before the exec is over its limit. With
	// one long wait, a worker that the machine had held up would take that for a table that is stuck.
	slotWait, slotWaits = 10 * time.Millisecond, 10
	// jobPace is the pause before each job once many processes run. Goroutines start far faster than processes do,
	// so a loop of short jobs would otherwise fill the table before the first could start its own pipeline.
	jobPace = 500 * time.Microsecond
	// jobGrace is how long jobs may go on after the script, so that one such as `echo done &` is not lost.
	jobGrace = 50 * time.Millisecond
)

// machine is what the processes of one exec share.
type machine struct {
	*Interpreter
	// ctx ends with exec, or earlier by cancel.
	exec, ctx context.Context
	cancel    context.CancelFunc
	changes   stream.Changes
	network   sdk.Network
	tools     sdk.Tools

	slots     chan struct{}
	overLimit atomic.Bool
	started   atomic.Int64
	hinted    atomic.Bool
	detached  sync.WaitGroup

	mu        sync.Mutex
	processes map[int]*process
	// ending says that the script is over, and no more jobs may start.
	ending bool
}

// process is a shell or a subshell, as `kill` and `wait` see it.
type process struct {
	pid    int
	parent context.Context
	cancel context.CancelCauseFunc
	// pending, trapped and ignored have a bit for each signal.
	pending, trapped, ignored atomic.Uint64
	// news wakes `wait` for a signal or for the end of a child. It is nil before the first wait.
	news atomic.Pointer[chan struct{}]

	// The rest is for a process that runs beside its parent. How it ended may be read once done is closed.
	kind     detachment
	command  *syntax.Stmt
	done     chan struct{}
	status   int
	killedBy signals.Signal
}

// detachment says what becomes of a process that is still running when the script ends.
type detachment int

const (
	attached detachment = iota
	// asJob is ended and reported.
	asJob
	// asProducer is <(...), which no one is left to read. It is ended.
	asProducer
	// asConsumer is >(...), which is waited for.
	asConsumer
)

func newMachine(ctx context.Context, in *Interpreter, req *sdk.Request) *machine {
	m := &machine{
		Interpreter: in, exec: ctx, slots: make(chan struct{}, cmp.Or(int(req.Limits.Processes), defaultProcesses)),
		processes: map[int]*process{}, network: req.Network, tools: req.Tools,
	}
	m.ctx, m.cancel = context.WithCancel(ctx)
	return m
}

// admit counts one more process. If there is no room it ends the exec and returns false.
func (m *machine) admit() bool {
	select {
	case m.slots <- struct{}{}:
		return true
	default:
	}
	for range slotWaits {
		select {
		case m.slots <- struct{}{}:
			return true
		case <-m.ctx.Done():
			return false
		case <-time.After(slotWait):
		}
	}
	m.overLimit.Store(true)
	m.cancel()
	return false
}

func (m *machine) pace() {
	if len(m.slots) > cap(m.slots)/4 {
		time.Sleep(jobPace)
	}
}

func (m *machine) dismiss() { <-m.slots }

func (m *machine) nextPID() int { return firstPID - 1 + int(m.started.Add(1)) }

// register lets a process be killed, and returns a context that then ends. A subshell that its parent waits for is
// registered only once it has told its id, which spares most the cost.
func (m *machine) register(p *process) (ctx context.Context) {
	ctx, p.cancel = context.WithCancelCause(p.parent)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.processes[p.pid] = p
	if m.ending && p.kind == asJob {
		p.cancel(signals.Kill)
	}
	return ctx
}

func (m *machine) unregister(p *process) {
	if p.cancel == nil {
		return
	}
	m.mu.Lock()
	delete(m.processes, p.pid)
	m.mu.Unlock()
	p.cancel(nil)
}

func (m *machine) find(pid int) *process {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.processes[pid]
}

// running returns the processes of a kind, oldest first.
func (m *machine) running(kind detachment) []*process {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.processes) == 0 {
		return nil
	}
	found := slices.DeleteFunc(slices.Collect(maps.Values(m.processes)), func(p *process) bool { return p.kind != kind })
	slices.SortFunc(found, func(a, b *process) int { return a.pid - b.pid })
	return found
}

// shutDown ends what the script left running, and names the jobs among it.
func (m *machine) shutDown() (leftovers []string) {
	if jobs := m.running(asJob); len(jobs) > 0 {
		grace, cancel := context.WithTimeout(m.ctx, jobGrace)
		await(grace, jobs)
		cancel()
	}
	m.mu.Lock()
	m.ending = true
	m.mu.Unlock()
	for _, p := range m.running(asJob) {
		leftovers = append(leftovers, p.command.String())
		p.cancel(signals.Kill)
	}
	for _, p := range m.running(asProducer) {
		p.cancel(signals.Kill)
	}
	for consumers := m.running(asConsumer); len(consumers) > 0 && m.ctx.Err() == nil; consumers = m.running(asConsumer) {
		await(m.ctx, consumers)
	}
	m.cancel()
	m.detached.Wait()
	return leftovers
}

func await(ctx context.Context, processes []*process) {
	for _, p := range processes {
		select {
		case <-p.done:
		case <-ctx.Done():
		}
	}
}

func (p *process) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) notify() {
	if news := p.news.Load(); news != nil {
		select {
		case *news <- struct{}{}:
		default:
		}
	}
}

// send delivers a signal. A trap runs between commands, and anything else that is fatal ends the process at once.
func (p *process) send(s signals.Signal) {
	switch {
	case s == signals.Exit:
	case s == signals.Kill:
		p.cancel(s)
	case p.trapped.Load()&s.Bit() != 0:
		p.pending.Or(s.Bit())
		p.notify()
	case p.ignored.Load()&s.Bit() == 0 && s.Fatal():
		p.cancel(s)
	}
}
