package sdk

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

const (
	// batchSize is how much output is sent at once without waiting for more.
	batchSize = 64 << 10
	// batchDelay is the longest that output waits for more to join it.
	batchDelay = time.Millisecond
)

// sender puts an exec's events on its stream in order, and batches output.
type sender struct {
	stream execStream
	alarm  *alarm

	mu       sync.Mutex
	err      error
	batch    []byte
	toStderr bool
}

func (s *sender) send(event *protocol.ExecResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
	s.sendNow(event)
	return s.err
}

// finish sends the last event, so that a stray write can't follow it.
func (s *sender) finish(event *protocol.ExecResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
	s.sendNow(event)
	err := s.err
	s.err = io.ErrClosedPipe
	return err
}

// close keeps the output of an exec that ends with no result.
func (s *sender) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
	s.err = io.ErrClosedPipe
}

func (s *sender) sendNow(event *protocol.ExecResponse) {
	if s.err == nil {
		s.err = s.stream.Send(event)
	}
}

func (s *sender) sendOutput(data []byte) {
	s.sendNow(&protocol.ExecResponse{
		Event: &protocol.ExecResponse_Output{Output: &protocol.Output{Stderr: s.toStderr, Data: data}},
	})
}

func (s *sender) flush() {
	if len(s.batch) > 0 {
		s.sendOutput(s.batch)
		s.batch = s.batch[:0] // Send has encoded it.
	}
}

func (s *sender) write(p []byte, toStderr bool) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if toStderr != s.toStderr || len(s.batch)+len(p) > batchSize {
		s.flush()
		s.toStderr = toStderr
	}
	rest := p
	for len(rest) >= batchSize/2 && len(s.batch) == 0 && s.err == nil {
		n := min(len(rest), protocol.MaxChunk)
		s.sendOutput(rest[:n])
		rest = rest[n:]
	}
	if s.err != nil {
		return 0, s.err
	}
	if len(s.batch) == 0 && len(rest) > 0 {
		s.alarm.set(s)
	}
	s.batch = append(s.batch, rest...)
	return len(p), nil
}

// alarm flushes a stream's batch within batchDelay. It is never stopped, since setting a timer wakes a thread and the
// next exec can often use the one that is running.
type alarm struct{ waiting atomic.Pointer[sender] }

func (a *alarm) set(s *sender) {
	if a.waiting.Swap(s) == nil {
		time.AfterFunc(batchDelay, a.ring)
	}
}

func (a *alarm) ring() {
	s := a.waiting.Swap(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush()
}

type outputWriter struct {
	sender   *sender
	toStderr bool
}

func (w outputWriter) Write(p []byte) (int, error) { return w.sender.write(p, w.toStderr) }

// inputReader asks the host for standard input one chunk at a time.
type inputReader struct {
	ctx    context.Context
	out    *sender
	chunks chan []byte

	mu     sync.Mutex
	unread []byte
	ended  bool
}

func (r *inputReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unread) == 0 && !r.ended && len(p) > 0 {
		if err := r.fetch(); err != nil {
			return 0, err
		}
	}
	if r.ended {
		return 0, io.EOF
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *inputReader) fetch() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	wanted := &protocol.ExecResponse_InputWanted{InputWanted: &protocol.InputWanted{}}
	if err := r.out.send(&protocol.ExecResponse{Event: wanted}); err != nil {
		return err
	}
	select {
	case r.unread = <-r.chunks:
		r.ended = len(r.unread) == 0
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}
