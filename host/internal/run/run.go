// Package run carries one exec over a worker's stream, holds it to the protocol and to its budgets, and settles how
// it ended. Nothing here waits on the plugin's good will.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Job is an exec and the worker that it has leased.
type Job struct {
	Worker     *worker.Worker
	Descriptor *sdk.Descriptor
	// Start lacks only the limits and has_stdin.
	Start *protocol.Start
	// Limits.Output is zero for output that never kills.
	Limits       sdk.Limits
	StartTimeout time.Duration
	// Writable lists the host folders that the guest can add to.
	Writable []string
	Floor    Floor

	// Stdin and Progress may be nil.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Progress       func(string)
	// Record is shown all output before the caller is.
	Record func(stderr bool, data []byte)
	// Tick is called about ten times a second, and must not block.
	Tick func()
}

// Run is a job under way. One goroutine at a time calls Begin and Wait.
type Run struct {
	Job
	stream     *worker.Stream
	stopCaller func() bool
	// sending guards mute, which is set once the stream may be another exec's.
	sending sync.Mutex
	mute    bool
	watch   watch
	order   worker.Order

	started, ended bool
	refusal        *sdk.Refusal
	result         *protocol.Result
	// broken is how the stream ended, unless that was in good order.
	broken  error
	output  atomic.Int64
	wanted  chan struct{}
	discard bool
}

// Begin sends the job and returns when the guest has started, or will never start. Ending ctx cancels the exec.
// A refusal means that nothing ran. Either way the caller must call Wait.
func Begin(ctx context.Context, job Job) (*Run, *sdk.Refusal) {
	r := &Run{Job: job, order: worker.Order{Callable: job.Descriptor.Callable}}
	r.watch.init(r)
	if !r.Descriptor.Supervises {
		r.Worker.Tag(&r.Start.Id)
	}
	r.Start.HasStdin = r.Stdin != nil
	r.Start.Limits = &protocol.Limits{
		TimeoutNanos: int64(r.Limits.Timeout), CpuNanos: int64(r.Limits.CPU), MemoryBytes: r.Limits.Memory,
		OutputBytes: r.Limits.Output, DiskBytes: r.Limits.Disk, Processes: r.Limits.Processes,
	}

	var err error
	if r.stream, err = r.Worker.OpenStream(); err != nil {
		r.ended, r.broken = true, err
	}
	r.sending.Lock()
	if r.watch.start(); err != nil {
		r.mute = true
		r.sending.Unlock()
		return r, &sdk.Refusal{
			Code: sdk.CodeStartFailed, Retryable: true, Message: "its worker went away before it was given the exec; try again",
		}
	}
	r.stopCaller = context.AfterFunc(ctx, func() { r.watch.stop(verdict{status: journal.Cancelled, reason: "the caller stopped the exec"}) })
	_ = r.stream.Send(&protocol.ExecRequest{Event: &protocol.ExecRequest_Start{Start: r.Start}}) // Recv has the cause of any failure.
	r.sending.Unlock()
	r.Start = nil

	for !r.started && !r.ended {
		r.receive()
	}
	if r.started {
		return r, nil
	}
	return r, r.watch.refusal(r.refusal)
}

// Wait returns when the exec can change nothing more, provided that a worker that is not fit is then killed.
func (r *Run) Wait() Outcome {
	for !r.ended {
		r.receive()
	}
	if r.stopCaller != nil {
		r.stopCaller()
	}
	if r.wanted != nil {
		close(r.wanted)
	}
	r.Worker.Tag(nil)
	outcome := r.settle()
	// A send that is under way may be blocked, and then only closing the stream ends it.
	if outcome.WorkerFit && r.result.GetKeepsStream() && r.sending.TryLock() {
		r.mute = true
		r.sending.Unlock()
		r.Worker.Keep(r.stream)
	} else if r.stream != nil {
		r.stream.Close()
	}
	return outcome
}

func (r *Run) send(event *protocol.ExecRequest) {
	r.sending.Lock()
	defer r.sending.Unlock()
	if !r.mute {
		_ = r.stream.Send(event) // Recv has the cause of any failure.
	}
}

func (r *Run) receive() {
	event, err := r.stream.Recv()
	if err != nil {
		r.ended = true
		if !errors.Is(err, io.EOF) {
			r.broken = err
		}
		return
	}
	if fault := r.order.Check(event); fault != "" {
		r.ended, r.refusal = true, nil
		r.watch.stop(verdict{status: journal.Lost, reason: "broke the protocol: " + fault, atOnce: true})
		return
	}
	r.handle(event)
}

func (r *Run) handle(event *protocol.ExecResponse) {
	switch event := event.GetEvent().(type) {
	case *protocol.ExecResponse_Progress:
		r.watch.enter(preparing)
		if r.Progress != nil {
			r.Progress(event.Progress)
		}
	case *protocol.ExecResponse_Refusal:
		refusal := event.Refusal
		r.refusal = &sdk.Refusal{Code: sdk.Code(refusal.GetCode()), Message: refusal.GetMessage(), Retryable: refusal.GetRetryable()}
		if r.refusal.Code == "" {
			r.refusal.Code = sdk.CodeStartFailed
		}
		r.watch.enter(closing)
	case *protocol.ExecResponse_Started:
		r.started = true
		r.watch.enter(running)
	case *protocol.ExecResponse_Output:
		r.deliver(event.Output)
	case *protocol.ExecResponse_InputWanted:
		r.wantInput()
	case *protocol.ExecResponse_Result:
		r.result, r.ended = event.Result, event.Result.GetKeepsStream()
		r.watch.enter(closing)
		r.output.Add(int64(len(r.result.GetValueJson())))
	}
}

// deliver passes output on, up to the exact limit.
func (r *Run) deliver(output *protocol.Output) {
	data := output.GetData()
	if over := r.output.Add(int64(len(data))) - r.Limits.Output; over > 0 && r.Limits.Output > 0 {
		data = data[:max(0, int64(len(data))-over)]
		r.watch.stop(verdict{status: journal.Killed, limit: sdk.LimitOutput})
	}
	if len(data) == 0 {
		return
	}
	if r.Record(output.GetStderr(), data); r.discard {
		return
	}
	to := r.Stdout
	if output.GetStderr() {
		to = r.Stderr
	}
	r.watch.callerBusy.Store(true)
	_, err := to.Write(data)
	r.watch.callerBusy.Store(false)
	if err != nil {
		r.discard = true
		r.watch.stop(verdict{status: journal.Cancelled, reason: "its output could not be delivered: " + err.Error()})
	}
}

// wantInput never blocks, since the order allows one request at a time.
func (r *Run) wantInput() {
	if r.wanted == nil {
		r.wanted = make(chan struct{}, 1)
		go r.feed(r.wanted)
	}
	r.wanted <- struct{}{}
}

// feed answers each request for input with one read of the caller's.
func (r *Run) feed(wanted <-chan struct{}) {
	buf := make([]byte, protocol.MaxChunk)
	var err error
	if r.Stdin == nil {
		err = io.EOF
	}
	for range wanted {
		n := 0
		for n == 0 && err == nil {
			n, err = r.Stdin.Read(buf)
		}
		if n == 0 && !errors.Is(err, io.EOF) {
			// An end of input would have the guest take a part for the whole.
			r.watch.stop(verdict{status: journal.Cancelled, reason: "its input could not be read: " + err.Error()})
			return
		}
		r.order.Answering()
		r.send(&protocol.ExecRequest{Event: &protocol.ExecRequest_Input{Input: &protocol.Input{Data: buf[:n]}}})
	}
}

// whyBroken words the end of a stream that gave no result.
func (r *Run) whyBroken() string {
	switch {
	case r.broken == nil:
		return "ended the exec with no result"
	case status.Code(r.broken) != codes.Unknown && r.Worker.Died():
		return "lost its worker: " + r.Worker.Fate()
	default:
		return fmt.Sprintf("failed: %q", status.Convert(r.broken).Message())
	}
}
