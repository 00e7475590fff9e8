package run

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const (
	pollInterval = 10 * time.Millisecond
	// tickInterval is for all that need not be as prompt as a budget.
	tickInterval = 100 * time.Millisecond

	// grace is how long a worker has to end an exec before it is killed. A supervisor gets longer, because its death
	// costs other execs too.
	grace           = 100 * time.Millisecond
	supervisorGrace = 2 * time.Second
	// patience is the least that a worker has to acknowledge an exec, and to end the stream after its last word.
	patience = 2 * time.Second
)

// phase is how far an exec has come. Each has a deadline.
type phase int

const (
	sent phase = iota
	preparing
	running
	closing
)

// verdict is the host's reason for ending an exec. The first one stands.
type verdict struct {
	status journal.Status
	limit  sdk.Limit
	reason string
	atOnce bool
	// callerSlow is set on a timeout that came while the caller was behind with the output. The guest may have
	// ended long before.
	callerSlow bool
	// startTimeout is set when the plugin was still preparing, and so has run nothing unless it has said so since.
	startTimeout bool
}

// watch keeps an exec's clock and samples its worker, on a timer that runs only as long as the exec.
type watch struct {
	run        *Run
	gauge      *budget.Gauge // Nil for a supervisor.
	floor      floorWatch
	callerBusy atomic.Bool

	mu       sync.Mutex
	timer    *time.Timer
	phase    phase
	began    time.Time
	ticked   time.Time
	wall     time.Duration
	deadline time.Time
	// paused is when the guest's clock was stopped, or zero while it runs.
	paused  time.Time
	verdict *verdict
	killAt  time.Time
	killed  bool
	over    bool
}

func (w *watch) init(r *Run) {
	w.run = r
	r.Limits.Disk = w.floor.init(r.Floor, r.Limits.Disk)
	if !r.Descriptor.Supervises {
		w.gauge = budget.NewGauge(r.Worker, r.Descriptor, r.Limits, r.Writable)
	}
}

func (w *watch) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.began = time.Now()
	w.ticked = w.began
	w.deadline = w.began.Add(max(w.run.Limits.Timeout, patience))
	w.timer = time.AfterFunc(w.interval(), w.poll)
}

func (w *watch) interval() time.Duration {
	if w.gauge == nil {
		return tickInterval
	}
	return pollInterval
}

func (w *watch) enter(next phase) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, allowed := time.Now(), patience
	switch next {
	case preparing:
		allowed = w.run.StartTimeout
	case running:
		w.began, allowed = now, w.run.Limits.Timeout
	case closing:
		w.wall = now.Sub(w.began)
	}
	if next == w.phase {
		return
	}
	w.phase, w.deadline = next, now.Add(allowed)
	if w.verdict == nil && allowed < w.interval() {
		w.timer.Reset(allowed)
	}
}

func (w *watch) poll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	w.creditPause(now)
	switch {
	case w.over:
		return
	case w.verdict == nil && !now.Before(w.deadline):
		w.stopLocked(w.late())
	case w.verdict == nil:
		w.sample(now)
	case !now.Before(w.killAt):
		w.kill()
		return
	case !w.killed && w.gauge != nil && w.gauge.Check(w.run.output.Load()) == sdk.LimitMemory:
		w.kill() // The grace is no time to grow in.
		return
	}
	next := w.deadline
	if w.verdict != nil {
		next = w.killAt
	}
	wait := min(w.interval(), time.Until(next))
	if !w.paused.IsZero() {
		wait = max(wait, pollInterval) // A deadline that is near stays near.
	}
	w.timer.Reset(wait)
}

// Pause stops the guest's timeout until resume is called. The other budgets go on. One pause ends before the next begins.
func (r *Run) Pause() (resume func()) {
	w := &r.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paused = time.Now()
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.creditPause(time.Now())
		w.paused = time.Time{}
	}
}

// creditPause moves the deadline by as long as the clock has stood.
func (w *watch) creditPause(now time.Time) {
	if !w.paused.IsZero() && w.phase == running {
		w.deadline, w.paused = w.deadline.Add(now.Sub(w.paused)), now
	}
}

// late is the verdict for a phase whose deadline has passed.
func (w *watch) late() verdict {
	switch w.phase {
	case preparing:
		return verdict{status: journal.Lost, reason: "took too long to start the guest", startTimeout: true}
	case closing:
		return verdict{status: journal.Lost, reason: "broke the protocol: it left the stream open after its last word", atOnce: true}
	default:
		return verdict{status: journal.Killed, limit: sdk.LimitTimeout, callerSlow: w.callerBusy.Load()}
	}
}

func (w *watch) sample(now time.Time) {
	if w.gauge != nil {
		if limit := w.gauge.Check(w.run.output.Load()); limit != "" {
			// Memory and processes can double in less time than the grace.
			w.stopLocked(verdict{status: journal.Killed, limit: limit, atOnce: limit == sdk.LimitMemory || limit == sdk.LimitProcesses})
		}
	}
	if now.Sub(w.ticked) < tickInterval {
		return
	}
	w.ticked = now
	if w.run.Tick(); w.floor.breached() {
		w.stopLocked(verdict{status: journal.Killed, limit: sdk.LimitDisk, reason: w.floor.reason()})
	}
}

func (w *watch) stop(v verdict) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopLocked(v)
}

// stopLocked asks the worker to end the exec, and sets the time at which it will be killed if it has not.
func (w *watch) stopLocked(v verdict) {
	if w.over {
		return
	}
	if w.verdict != nil {
		w.verdict.atOnce = w.verdict.atOnce || v.atOnce
		return
	}
	w.verdict = &v
	wait, d := grace, w.run.Descriptor
	switch cancellable := d.Capabilities.Execution.Cancellable; {
	case v.atOnce || cancellable != nil && !*cancellable:
		wait = 0
	case d.Supervises:
		wait = supervisorGrace
	}
	w.killAt = time.Now().Add(wait)
	w.timer.Reset(min(wait, w.interval()))
	if wait > 0 {
		go w.run.send(&protocol.ExecRequest{Event: &protocol.ExecRequest_Cancel{Cancel: &protocol.Cancel{}}})
	}
}

// kill ends the stream by ending the worker, so that what it had sent can still be read. Only if some stray process
// then holds the connection open is the stream cut.
func (w *watch) kill() {
	w.killAt = time.Now().Add(patience)
	w.timer.Reset(patience)
	switch {
	case w.callerBusy.Load() && (w.killed || w.gauge == nil):
		// It is the caller who holds things up, which must not cost a supervisor's other execs their lives.
	case w.killed:
		w.run.stream.Close()
	default:
		w.killed, w.verdict.atOnce = true, true
		go w.run.Worker.Kill()
	}
}

// refusal returns why a stream that ended before the guest started ran nothing, or nil if that is not certain.
func (w *watch) refusal(given *sdk.Refusal) *sdk.Refusal {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A plugin that was killed while it prepared may have got its "started" out no further than its own buffer, so only
	// its word will do.
	if given != nil && w.verdict != nil && w.verdict.startTimeout {
		return &sdk.Refusal{Code: sdk.CodeStartTimeout, Retryable: true, Message: fmt.Sprintf(
			"the guest could not be started within %s; raise start_timeout", units.FormatDuration(w.run.StartTimeout))}
	}
	return given
}

// end stops the clock and returns the verdict, if there was one.
func (w *watch) end() *verdict {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.over = true
	w.timer.Stop()
	if w.phase != closing {
		w.wall = time.Since(w.began)
	}
	return w.verdict
}
