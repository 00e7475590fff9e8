package server

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// jobs finds the jobs that have not ended.
type jobs struct {
	mu     sync.Mutex
	byName map[jobName]*job
}

// jobName goes by the scope and not by its name, which a later token may have too.
type jobName struct {
	scope *host.Scope
	id    string
}

func (js *jobs) find(call context.Context, id string) *job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return js.byName[jobName{scopeOf(call), id}]
}

// add returns the job that has the id: this one, unless another had it.
func (js *jobs) add(j *job, id string) *job {
	js.mu.Lock()
	defer js.mu.Unlock()
	name := jobName{j.scope, id}
	if js.byName[name] == nil {
		js.byName[name] = j
	}
	return js.byName[name]
}

func (js *jobs) remove(j *job, id string) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if name := (jobName{j.scope, id}); js.byName[name] == j {
		delete(js.byName, name)
	}
}

// start starts the job's exec, and ends the job if that is refused. The job of a repeated request only follows the
// first, and nobody finds it.
func (js *jobs) start(call context.Context, j *job, req host.Request) (err error) {
	defer close(j.begun)
	if req.ID == "" {
		// Until the guest starts there is no id to come back with, so a call that drops takes its request with it.
		defer context.AfterFunc(call, func() { j.cancel(nil) })()
	} else {
		err = js.awaitTurn(call, j, req.ID)
	}
	if err == nil {
		j.wire(&req)
		j.execution, err = j.scope.Start(j.ctx, req)
	}
	if j.refusal = err; err != nil {
		j.end()
	}
	if err != nil || j.execution.Repeated() {
		js.remove(j, req.ID)
		return err
	}
	js.add(j, j.execution.ID())
	go func() {
		<-j.execution.Done()
		js.remove(j, j.execution.ID())
		j.end()
	}()
	return nil
}

// awaitTurn has requests with one id begin one after another, so that the job that is found is the one that runs.
func (js *jobs) awaitTurn(call context.Context, j *job, id string) error {
	for {
		first := js.add(j, id)
		if first == j {
			return nil
		}
		switch err := j.await(call, first); {
		case err != nil:
			return err
		case first.refusal != nil && proto.Equal(first.message, j.message):
			return first.refusal // A request that is sent again must not undo a cancel, or a no.
		case first.refusal == nil && !first.execution.Repeated():
			return nil
		}
	}
}

// await holds another job until that has begun, and passes on what it is waiting for.
func (j *job) await(call context.Context, other *job) error {
	other.hold()
	defer other.release()
	for seen := 0; ; {
		fresh, changed := other.news(&seen)
		for _, n := range fresh {
			if _, wantsInput := n.event.Event.(*api.Event_InputWanted); !wantsInput {
				j.announce(n.event, n.over)
			}
		}
		select {
		case <-other.begun:
			return nil
		case <-changed:
		case <-call.Done():
			return dropped(call)
		}
	}
}
