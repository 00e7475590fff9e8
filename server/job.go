package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// maxAhead is how far a streamed exec may print beyond what its caller has been sent. With all that can be in flight
// when a connection drops, that is still less than the journal keeps.
const maxAhead = 4 << 20

const errLapsed = host.CancelReason("its lease lapsed, with no caller attached and none to renew it")

// job is an exec that can outlive the call that began it.
type job struct {
	scope   *host.Scope
	message *api.ExecRequest
	// ctx is the exec's.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// begun is closed once the exec has started or been refused. One of execution and refusal is set before.
	begun     chan struct{}
	execution *host.Execution
	refusal   error
	// input is nil unless the caller is to write it.
	input *input
	lease time.Duration
	// leaveDirect ends the direct delivery of output to the stream that began the exec.
	leaveDirect func()

	mu sync.Mutex
	// changed is closed and replaced when there is a new notice, and advanced when more has been sent.
	changed, advanced chan struct{}
	notices           []notice
	noticed           int
	sent              int64
	holders           int
	lapse             *time.Timer
}

// notice is an event that the journal does not keep. Whoever attaches gets it, until it is over.
type notice struct {
	number int
	event  *api.Event
	over   <-chan struct{}
}

// newJob returns a job that the call holds until it ends. It keeps the call's values, such as its trace.
func newJob(call context.Context, message *api.ExecRequest, lease time.Duration) *job {
	j := &job{
		scope: scopeOf(call), message: message, lease: lease, holders: 1, leaveDirect: func() {},
		begun: make(chan struct{}), changed: make(chan struct{}), advanced: make(chan struct{}),
	}
	j.ctx, j.cancel = context.WithCancelCause(context.WithoutCancel(call))
	context.AfterFunc(call, j.release)
	return j
}

// hold keeps the lease from lapsing until release.
func (j *job) hold() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holders++; j.lapse != nil {
		j.lapse.Stop()
	}
}

// release starts the lease afresh, if nobody else holds it.
func (j *job) release() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holders--; j.holders == 0 && j.ctx.Err() == nil {
		j.lapse = time.AfterFunc(j.lease, func() { j.cancel(errLapsed) })
	}
}

// end lets go of all that waits on the job.
func (j *job) end() {
	j.cancel(nil)
	j.hold()
}

func (j *job) announce(event *api.Event, over <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.noticed++
	j.notices = append(slices.DeleteFunc(j.notices, notice.isOver), notice{j.noticed, event, over})
	close(j.changed)
	j.changed = make(chan struct{})
}

func (n notice) isOver() bool {
	select {
	case <-n.over:
		return true
	default:
		return false
	}
}

// news returns the notices after the one numbered seen, which it advances.
func (j *job) news(seen *int) (fresh []notice, changed <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, n := range j.notices {
		if n.number > *seen && !n.isOver() {
			fresh = append(fresh, n)
		}
	}
	*seen = j.noticed
	return fresh, j.changed
}

// wire has the request tell the job what a caller should hear of.
func (j *job) wire(req *host.Request) {
	req.Progress = func(step string) {
		j.announce(&api.Event{Event: &api.Event_Progress{Progress: step}}, j.begun)
	}
	req.Announce = func(ctx context.Context, a host.PendingApproval) {
		j.announce(&api.Event{Event: &api.Event_Approval{Approval: wire.Approval(a)}}, ctx.Done())
	}
}

// advance notes that the caller has been sent the output before an offset.
func (j *job) advance(offset int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if offset > j.sent {
		j.sent = offset
		close(j.advanced)
		j.advanced = make(chan struct{})
	}
}

// pace holds the guest back while it is too far ahead of its caller.
func (j *job) pace(printed int64) {
	for {
		j.mu.Lock()
		ahead, advanced := printed-j.sent, j.advanced
		j.mu.Unlock()
		if ahead <= maxAhead {
			return
		}
		select {
		case <-advanced:
		case <-j.execution.Stopping():
			return
		}
	}
}
