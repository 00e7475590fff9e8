package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// eventsInFlight is how many events wait for a stream before the guest does.
const eventsInFlight = 4

// dropped is the error of a call that ended while its exec goes on. It is no refusal, since the guest may have run.
func dropped(ctx context.Context) error {
	return connect.NewError(connect.CodeCanceled, context.Cause(ctx))
}

func outputEvent(offset int64, stderr bool, data []byte) *api.Event {
	return &api.Event{Event: &api.Event_Output{Output: &api.Output{Offset: offset, Stderr: stderr, Data: bytes.Clone(data)}}}
}

func (j *job) startedEvent() *api.Event {
	return &api.Event{Event: &api.Event_Started{Started: j.started()}}
}

func resultEvent(result *host.Result) *api.Event {
	return &api.Event{Event: &api.Event_Result{Result: wire.Result(result)}}
}

// writers returns the two streams of a function that takes both.
func writers(write func(stderr bool, data []byte) error) (stdout, stderr io.Writer) {
	return wire.ChunkWriter(func(data []byte) error { return write(false, data) }),
		wire.ChunkWriter(func(data []byte) error { return write(true, data) })
}

// direct carries a job's events straight to the stream that began it, which is quicker than by way of the journal.
// When it has to stop short, the stream goes on from the journal.
type direct struct {
	job *job
	// events is closed after the last that it will carry.
	events chan *api.Event
	// ready is closed once the start has been put in events, and left when nobody is to wait for events any more.
	ready, left chan struct{}
	closed      bool
	printed     int64
}

func newDirect(j *job) *direct {
	d := &direct{job: j, events: make(chan *api.Event, eventsInFlight), ready: make(chan struct{}), left: make(chan struct{})}
	j.leaveDirect = sync.OnceFunc(func() { close(d.left) })
	return d
}

func (d *direct) run(call context.Context, js *jobs, req host.Request) {
	defer d.close()
	req.Stdout, req.Stderr = writers(d.write)
	j := d.job
	if js.start(call, j, req) != nil {
		return
	}
	d.events <- j.startedEvent()
	if j.execution.Repeated() {
		j.end()
		d.close()
	}
	close(d.ready)
	result := j.execution.Wait()
	if !d.closed {
		select {
		case d.events <- resultEvent(result):
		case <-d.left:
		}
	}
}

func (d *direct) close() {
	if !d.closed {
		d.closed = true
		close(d.events)
	}
}

func (d *direct) write(stderr bool, data []byte) error {
	<-d.ready
	offset := d.printed
	if d.printed += int64(len(data)); d.closed {
		d.job.pace(d.printed)
		return nil
	}
	select {
	case d.events <- outputEvent(offset, stderr, data):
	case <-d.left:
		d.close()
	case <-d.job.execution.Stopping():
		d.close()
	}
	return nil
}

// attachment is one stream of an exec's events.
type attachment struct {
	stream *connect.ServerStream[api.Event]
	call   *call
	// job is nil for an observer, and for an exec that has ended or runs elsewhere.
	job  *job
	seen int
	// offset is that of the next output.
	offset         int64
	started, ended bool
}

// relay sends the events, and the job's notices among them, until there are no more.
func (a *attachment) relay(ctx context.Context, events <-chan *api.Event) error {
	for {
		var changed <-chan struct{}
		if a.job != nil {
			var notices []notice
			notices, changed = a.job.news(&a.seen)
			for _, n := range notices {
				if err := a.sendNotice(n.event, events); err != nil {
					return err
				}
			}
		}
		select {
		case event, more := <-events:
			if !more {
				return nil
			}
			if err := a.send(event, len(events) > 0); err != nil {
				return err
			}
		case <-changed:
		case <-ctx.Done():
			return dropped(ctx)
		}
	}
}

// sendNotice keeps a request for input behind the start, and every notice ahead of the result.
func (a *attachment) sendNotice(notice *api.Event, events <-chan *api.Event) error {
	if _, wantsInput := notice.Event.(*api.Event_InputWanted); wantsInput && !a.started {
		if err := a.send(<-events, true); err != nil {
			return err
		}
	}
	if a.ended {
		return nil
	}
	return a.stream.Send(notice)
}

// send leaves the event in the connection's buffer if more are to follow at once, as the stream's end does a result.
func (a *attachment) send(event *api.Event, more bool) error {
	a.call.more = more || event.GetResult() != nil
	err := a.stream.Send(event)
	if a.call.more = false; err != nil {
		return err
	}
	switch event := event.Event.(type) {
	case *api.Event_Started:
		a.started = true
	case *api.Event_Result:
		a.ended = true
	case *api.Event_Output:
		if a.offset = event.Output.Offset + int64(len(event.Output.Data)); a.job != nil {
			a.job.advance(a.offset)
		}
	}
	return nil
}

func (s *service) Stream(ctx context.Context, m *api.ExecRequest, stream *connect.ServerStream[api.Event]) error {
	j, req, err := s.newJob(ctx, m)
	if err != nil {
		return err
	}
	d := newDirect(j)
	defer j.leaveDirect()
	go d.run(ctx, &s.jobs, req)

	a := &attachment{stream: stream, call: callOf(ctx), job: j}
	if err := a.relay(ctx, d.events); err != nil || a.ended {
		return err
	}
	if j.refusal != nil {
		return j.refusal
	}
	repeated := j.execution.Repeated()
	if repeated {
		a.job, a.seen = s.jobs.find(ctx, j.execution.ID()), 0
	}
	return a.replay(ctx, s.host, &api.AttachRequest{Id: j.execution.ID(), SkipPruned: repeated})
}

func (s *service) Attach(ctx context.Context, m *api.AttachRequest, stream *connect.ServerStream[api.Event]) error {
	a := &attachment{stream: stream, call: callOf(ctx), offset: m.Offset, started: true}
	if !m.Observe {
		a.job = s.jobs.find(ctx, m.Id)
	}
	if a.job != nil {
		select {
		case <-a.job.begun:
		case <-ctx.Done():
			return dropped(ctx)
		}
		if a.job.refusal != nil {
			return a.job.refusal
		}
		// This tells the caller that it is attached, however long the guest stays quiet.
		if err := stream.Send(a.job.startedEvent()); err != nil {
			return err
		}
	}
	return a.replay(ctx, s.host, m)
}

// replay sends the rest from the journal.
func (a *attachment) replay(ctx context.Context, h *host.Host, m *api.AttachRequest) (err error) {
	var journal host.API = scopeOf(ctx)
	if j := a.job; j != nil {
		journal = h // The job shows whose exec it is, and a token that is removed now should still hear how that ended.
		j.hold()
		defer j.release()
		j.leaveDirect() // That stream may have dropped unnoticed, and be holding the guest up.
		j.advance(a.offset)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, offset := make(chan *api.Event, eventsInFlight), a.offset
	var readErr error
	go func() {
		defer close(events)
		readErr = readJournal(ctx, journal, m, offset, func(event *api.Event) error {
			select {
			case events <- event:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}()
	if err := a.relay(ctx, events); err != nil {
		return err
	}
	return readErr
}

// readJournal gives the output from an offset and then, if the exec has ended, its result.
func readJournal(ctx context.Context, journal host.API, m *api.AttachRequest, offset int64, give func(*api.Event) error) error {
	owner, truncated := scopeOf(ctx).Name(), false
	options := host.OutputOptions{Follow: !m.NoFollow}
	options.Stdout, options.Stderr = writers(func(stderr bool, data []byte) error {
		offset += int64(len(data))
		return give(outputEvent(offset-int64(len(data)), stderr, data))
	})
	for {
		options.Offset = offset
		_, err := journal.ReadOutput(ctx, owner, m.Id, options)
		if pruned, ok := errors.AsType[*host.PrunedError](err); ok && m.SkipPruned {
			offset, truncated = pruned.Oldest, true
			continue
		}
		if err != nil {
			return err
		}
		record, err := journal.Record(ctx, owner, m.Id)
		if err != nil || record.Result == nil {
			return err
		}
		if offset >= record.OutputSize {
			record.Result.Truncated = truncated
			return give(resultEvent(record.Result))
		}
	}
}
