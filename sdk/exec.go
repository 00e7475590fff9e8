package sdk

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

type execStream = protocol.Backend_ExecServer

func (s *server) Exec(stream execStream) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	o, mounts, start := s.opened.Load(), s.files.Load(), first.GetStart()
	if mounts == nil || start == nil {
		return errOutOfOrder
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	out := &sender{stream: stream}
	defer out.close()
	stdin := &inputReader{ctx: ctx, out: out, chunks: make(chan []byte, 1)}
	go receive(stream, stdin.chunks, cancel)

	req := requestFromWire(start)
	req.Stdin, req.Stdout, req.Stderr = stdin, outputWriter{out, false}, outputWriter{out, true}
	if !start.GetHasStdin() {
		req.Stdin = strings.NewReader("")
	}
	req.Log = s.log.With("exec", req.ID)
	req.Progress = func(step string) {
		_ = out.send(&protocol.ExecResponse{Event: &protocol.ExecResponse_Progress{Progress: wireText(step)}})
	}
	var diskFull atomic.Bool
	files := mounts.Session(req.Limits.Disk, func() { diskFull.Store(true); cancel() })
	defer files.Close()
	req.Files = files.At(req.Cwd)
	if !o.descriptor.Supervises {
		s.memory.begin(req.Limits.Memory)
		defer s.memory.end()
	}

	if preparer, ok := o.backend.(Preparer); ok {
		if err := preparer.Prepare(ctx, req); err != nil {
			return out.send(refusalToWire(err))
		}
	}
	// If this fails the stream's context has ended, which Exec sees.
	_ = out.send(&protocol.ExecResponse{Event: &protocol.ExecResponse_Started{Started: &protocol.Started{}}})
	result, err := o.backend.Exec(ctx, req)
	interrupted := ctx.Err() != nil
	if err != nil && (!interrupted || !errors.Is(err, context.Canceled)) {
		return fmt.Errorf("the backend failed: %w", err)
	}
	files.Close()
	switch {
	case diskFull.Load():
		result.Limit = LimitDisk
	case len(result.Value) > protocol.MaxPayload:
		result.Value, result.Limit = nil, LimitOutput
	}
	return out.finish(resultToWire(result, interrupted))
}

// receive never blocks on the guest: the host sends input only when asked, so there is always room for it.
func receive(stream execStream, input chan<- []byte, cancel func()) {
	defer cancel()
	for {
		event, err := stream.Recv()
		if err != nil || event.GetCancel() != nil {
			return
		}
		if chunk := event.GetInput(); chunk != nil {
			select {
			case input <- chunk.GetData():
			default:
				return
			}
		}
	}
}
