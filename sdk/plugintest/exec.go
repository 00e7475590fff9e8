package plugintest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// mostOutput is more than any snippet has reason to print.
const mostOutput = 32 << 20

// job is one exec of a snippet.
type job struct {
	snippet string
	// arg takes the place of the snippet's placeholder, and before goes in front of the source.
	arg, before string
	cwd         string
	env         []string
	input       []byte
	stdin       []byte
	limits      *protocol.Limits
}

func usualLimits() *protocol.Limits {
	return &protocol.Limits{
		TimeoutNanos: int64(time.Hour), CpuNanos: int64(time.Hour), MemoryBytes: 512 << 20, OutputBytes: mostOutput,
		DiskBytes: 1 << 30, Processes: 256,
	}
}

// execution is a job under way. Its events are read only while a method waits for some.
type execution struct {
	job
	session *session
	stream  *worker.Stream
	order   worker.Order
	// timer closes the stream when the plugin is late.
	timer *time.Timer
	end   context.CancelFunc

	started, ended bool
	stdout, stderr bytes.Buffer
	refusal        *protocol.Refusal
	result         *protocol.Result
}

// begin sends the job to the latest worker.
func (s *session) begin(j job) (*execution, error) {
	stream, err := s.worker.OpenStream()
	if err != nil {
		return nil, s.explain("Exec", err)
	}
	e := &execution{job: j, session: s, stream: stream, order: worker.Order{Callable: s.declared.GetCallable()}}
	source := strings.NewReplacer("@PATH@", j.arg, "@URL@", j.arg, "@NAME@", j.arg).Replace(s.Snippets[j.snippet])
	start := &protocol.Start{
		Id: newID(), Source: []byte(j.before + source), InputJson: j.input, Cwd: []byte(cmp.Or(j.cwd, sdk.WorkspaceDir)),
		Limits: cmp.Or(j.limits, usualLimits()), HasStdin: j.stdin != nil,
	}
	for _, variable := range j.env {
		start.Env = append(start.Env, []byte(variable))
	}
	var life context.Context
	if life, e.end = context.WithCancel(s.ctx); s.services != nil {
		s.worker.Offer(life, start.GetId(), s.services)
	}
	e.timer = time.AfterFunc(s.Patience, stream.Close)
	e.send(&protocol.ExecRequest{Event: &protocol.ExecRequest_Start{Start: start}})
	e.timer.Stop()
	return e, nil
}

func (e *execution) send(event *protocol.ExecRequest) {
	_ = e.stream.Send(event) // Recv has the cause of any failure.
}

func (e *execution) cancel() {
	e.send(&protocol.ExecRequest{Event: &protocol.ExecRequest_Cancel{Cancel: &protocol.Cancel{}}})
}

// until reads events until done, or the exec's end. What is awaited completes "... did not come".
func (e *execution) until(awaited string, done func() bool) error {
	s := e.session
	defer context.AfterFunc(s.ctx, e.stream.Close)()
	defer e.timer.Stop()
	for e.timer.Reset(s.Patience); !e.ended && !done(); {
		event, err := e.stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			e.ended = true
		case err != nil && e.timer.Stop():
			return s.explain("the snippet "+e.snippet, err)
		case err != nil && (e.result != nil || e.refusal != nil):
			return errors.New("it left the stream open after its last word, and did not set keeps_stream")
		case err != nil:
			return fmt.Errorf("%s of the snippet %s did not come within %s", awaited, e.snippet, s.Patience)
		default:
			if fault := e.order.Check(event); fault != "" {
				return errors.New("it broke the protocol: " + fault)
			}
			if e.handle(event); e.stdout.Len()+e.stderr.Len() > mostOutput {
				return fmt.Errorf("the snippet %s printed more than %d MiB", e.snippet, mostOutput>>20)
			}
		}
	}
	return nil
}

func (e *execution) handle(event *protocol.ExecResponse) {
	switch event := event.GetEvent().(type) {
	case *protocol.ExecResponse_Progress:
		e.timer.Reset(e.session.StartTimeout)
	case *protocol.ExecResponse_Refusal:
		e.refusal = event.Refusal
	case *protocol.ExecResponse_Started:
		e.started = true
		e.timer.Reset(e.session.Patience)
	case *protocol.ExecResponse_Output:
		if event.Output.GetStderr() {
			e.stderr.Write(event.Output.GetData())
		} else {
			e.stdout.Write(event.Output.GetData())
		}
	case *protocol.ExecResponse_InputWanted:
		chunk := e.stdin[:min(len(e.stdin), protocol.MaxChunk)]
		e.stdin = e.stdin[len(chunk):]
		e.order.Answering()
		e.send(&protocol.ExecRequest{Event: &protocol.ExecRequest_Input{Input: &protocol.Input{Data: chunk}}})
	case *protocol.ExecResponse_Result:
		e.result, e.ended = event.Result, event.Result.GetKeepsStream()
	}
}

// wait returns when the exec has ended in good order, with a result or a refusal.
func (e *execution) wait() error {
	defer e.end()
	if err := e.until("the result", func() bool { return false }); err != nil {
		return err
	}
	if e.result.GetKeepsStream() {
		e.session.worker.Keep(e.stream)
	} else {
		e.stream.Close()
	}
	if e.result == nil && e.refusal == nil {
		return errors.New("it ended the stream with no result")
	}
	return nil
}

// run runs a job to its end, whatever the guest makes of it.
func (s *session) run(j job) (*execution, error) {
	e, err := s.begin(j)
	if err != nil {
		return nil, err
	}
	if err := e.wait(); err != nil {
		return nil, err
	}
	// A sandbox that did not start must not pass for one that held.
	if code := sdk.Code(e.refusal.GetCode()); e.refusal != nil && code != sdk.CodeInvalidRequest && code != sdk.CodeTooLarge {
		return nil, errors.New(e.String())
	}
	return e, nil
}

// succeed runs a job whose guest must end with 0.
func (s *session) succeed(j job) (*execution, error) {
	e, err := s.run(j)
	if err == nil && !e.succeeded() {
		err = fmt.Errorf("%s, where exit code 0 is due", e)
	}
	return e, err
}

// expect runs a job that must succeed and print the text, give or take white space around it.
func (s *session) expect(j job, text string) error {
	e, err := s.succeed(j)
	if err == nil && strings.TrimSpace(e.stdout.String()) != text {
		err = fmt.Errorf("the snippet %s printed %.200q, not %q", j.snippet, &e.stdout, text)
	}
	return err
}

func (s *session) hello() error { return s.expect(job{snippet: "hello"}, "hello") }

func (e *execution) succeeded() bool { return e.exited() && e.result.GetExitCode() == 0 }

func (e *execution) exited() bool { return e.result != nil && e.result.ExitCode != nil }

func (e *execution) printed(text string) bool {
	return strings.Contains(e.stdout.String(), text) || strings.Contains(e.stderr.String(), text)
}

// String says how the exec ended.
func (e *execution) String() string {
	how := "ended with no exit code"
	switch {
	case e.refusal != nil:
		how = fmt.Sprintf("was refused as %s (%s)", e.refusal.GetCode(), e.refusal.GetMessage())
	case e.result.GetLimit() != "":
		how = "was ended for its " + e.result.GetLimit()
	case e.exited():
		how = fmt.Sprint("ended with exit code ", e.result.GetExitCode())
	}
	if e.stderr.Len() > 0 {
		how += fmt.Sprintf(" and said %.300q", &e.stderr)
	}
	return "the snippet " + e.snippet + " " + how
}
