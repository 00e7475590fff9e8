package server

import (
	"context"
	"io"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// input is a job's standard input. A part is taken whole or not at all, so a write that was cut off can be repeated.
type input struct {
	job   *job
	parts chan part

	// turn is held by the one writer that is offering a part, and guards written and ended.
	turn    chan struct{}
	written int64
	ended   bool

	reading sync.Mutex
	current part
	read    int64
}

type part struct {
	data []byte
	end  bool
}

func newInput(j *job) *input {
	return &input{job: j, parts: make(chan part), turn: make(chan struct{}, 1)}
}

// Read asks the caller for more only when the guest has used up what there was.
func (in *input) Read(p []byte) (int, error) {
	in.reading.Lock()
	defer in.reading.Unlock()
	for len(in.current.data) == 0 {
		if in.current.end {
			return 0, io.EOF
		}
		if err := in.await(); err != nil {
			return 0, err
		}
	}
	n := copy(p, in.current.data)
	in.current.data, in.read = in.current.data[n:], in.read+int64(n)
	return n, nil
}

func (in *input) await() error {
	<-in.job.begun // The caller hears of the start first.
	over := make(chan struct{})
	defer close(over)
	in.job.announce(&api.Event{Event: &api.Event_InputWanted{InputWanted: in.read}}, over)
	select {
	case in.current = <-in.parts:
		return nil
	case <-in.job.ctx.Done():
		return context.Cause(in.job.ctx)
	}
}

// write passes over what the input has had already, if it is told where the part belongs.
func (in *input) write(ctx context.Context, p part, offset *int64) error {
	select {
	case in.turn <- struct{}{}:
		defer func() { <-in.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if offset != nil {
		if *offset < 0 || *offset > in.written {
			return sdk.Refuse(sdk.CodeInvalidRequest, "the input has had %d bytes, so it can't go on at %d", in.written, *offset)
		}
		p.data = p.data[min(in.written-*offset, int64(len(p.data))):]
	}
	switch {
	case len(p.data) == 0 && (in.ended || !p.end):
		return nil
	case in.ended:
		return sdk.Refuse(sdk.CodeInvalidRequest, "the input has been ended")
	}
	select {
	case in.parts <- p:
		in.written, in.ended = in.written+int64(len(p.data)), p.end
		return nil
	case <-in.job.ctx.Done():
		return sdk.Refuse(sdk.CodeNotFound, "the exec ended before it took this input")
	case <-ctx.Done():
		return ctx.Err()
	}
}
