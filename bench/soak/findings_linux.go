package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
)

// check is something that must never happen.
type check string

const (
	wrongResult check = "execs with a wrong result"
	ranTwice    check = "execs that ran twice"
	crossed     check = "output or files that crossed between workspaces"
	lostWrite   check = "acknowledged writes that were lost"
	orphaned    check = "processes that outlived their host"
)

// findings are all that a run has seen. Callers add to them at the same time.
type findings struct {
	mu     sync.Mutex
	faults map[check][]string

	execs, runaways, cutShort, refusals, repeats int
	harms                                        [harms]int
	levels                                       []level
	// late and lateInCalm hold the lateness of runaways by their kind and backend.
	late, lateInCalm map[string][]time.Duration
	// alone and beside hold the times of well-behaved execs in the calm by their backend. One goroutine adds to them.
	alone, beside map[string][]time.Duration
}

func newFindings() *findings {
	type times = map[string][]time.Duration
	return &findings{faults: map[check][]string{}, late: times{}, lateInCalm: times{}, alone: times{}, beside: times{}}
}

func (f *findings) fault(c check, format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults[c] = append(f.faults[c], fmt.Sprintf(format, args...))
}

func (f *findings) dealt(h harm) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.harms[h]++
}

// judge takes a job's result.
func (f *findings) judge(j *job, calm bool) {
	switch r := j.result; {
	case namesAnother(r.Stdout+" "+r.Stderr, j.book.name):
		f.fault(crossed, "%s: %.400s", j, describe(r))
	case !j.right():
		f.fault(wrongResult, "%s: %s%s: %.400s", j, r.Message, r.TeardownError, describe(r))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	late, runaway := f.lateInCalm, j.kind.limit != ""
	if !calm {
		late = f.late
		if f.execs++; runaway {
			f.runaways++
		}
	}
	if name := j.kind.name + " on " + j.backend; j.cutShort() {
		f.cutShort++
	} else if runaway && !j.disturbed {
		late[name] = append(late[name], j.lateness())
	}
}

// refused takes a refusal, which only a blow may cause.
func (f *findings) refused(j *job, refusal *host.Refusal, disturbed bool) {
	if !disturbed || !refusal.Retryable {
		f.fault(wrongResult, "%s: refused as %s: %s", j, refusal.Code, refusal.Message)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusals++
}

// compare takes the result of a request that was sent again, which must be the first one's.
func (f *findings) compare(first, again *job) {
	if got, want := describe(again.result), describe(first.result); got != want {
		f.fault(wrongResult, "%s has two results: %.300s and then %.300s %s", first, want, got, again.result.Message)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.repeats++
}
