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

// order is a start event, and the way in for the events that follow it.
type order struct {
	start  *protocol.Start
	ctx    context.Context
	cancel context.CancelFunc
	input  chan []byte
}

// Exec serves one exec after another, for as long as the host keeps the stream.
func (s *server) Exec(stream execStream) error {
	orders := make(chan *order, 1)
	go receive(stream, orders)
	var flusher alarm
	for next := range orders {
		if refused, err := s.run(&sender{stream: stream, alarm: &flusher}, next); refused || err != nil {
			return err
		}
	}
	return nil
}

// receive never blocks on the guest: the host sends input only when asked, so there is always room for it.
func receive(stream execStream, orders chan<- *order) {
	defer close(orders)
	current := &order{cancel: func() {}}
	for {
		event, err := stream.Recv()
		switch {
		case err != nil:
			current.cancel()
			return
		case event.GetStart() != nil:
			current = &order{start: event.GetStart(), input: make(chan []byte, 1)}
			current.ctx, current.cancel = context.WithCancel(stream.Context())
			select {
			case orders <- current:
			case <-current.ctx.Done():
			}
		case event.GetInput() != nil:
			select {
			case current.input <- event.GetInput().GetData():
			default:
				current.cancel()
			}
		case event.GetCancel() != nil:
			current.cancel()
		}
	}
}

func (s *server) run(out *sender, order *order) (refused bool, err error) {
	o, mounts, start, ctx, cancel := s.opened.Load(), s.files.Load(), order.start, order.ctx, order.cancel
	defer cancel()
	if mounts == nil {
		return false, errOutOfOrder
	}
	defer out.close()
	stdin := &inputReader{ctx: ctx, out: out, chunks: order.input}

	req := requestFromWire(start)
	req.Stdin, req.Stdout, req.Stderr = stdin, outputWriter{out, false}, outputWriter{out, true}
	if !start.GetHasStdin() {
		req.Stdin = strings.NewReader("")
	}
	req.Log = s.log.With("exec", req.ID)
	req.Progress = func(step string) {
		_ = out.send(&protocol.ExecResponse{Event: &protocol.ExecResponse_Progress{Progress: wireText(step)}})
	}
	req.Tools = &hostTools{caller: &s.calls, exec: req.ID, life: ctx}
	if s.calls.gateway != nil {
		network := newGateway(ctx, &s.calls, start)
		defer network.transport.CloseIdleConnections()
		req.Network = network
	}
	var diskFull atomic.Bool
	files := mounts.Session(req.Limits.Disk, func() { diskFull.Store(true); cancel() })
	defer files.Close()
	req.Files = files.At(req.Cwd)
	if !o.descriptor.Supervises {
		s.memory.begin(req.Limits.Memory)
		defer s.memory.end()
		if o.descriptor.Brief && debugSocket() == "" {
			s.processors.begin()
			defer s.processors.end()
		}
	}

	if preparer, ok := o.backend.(Preparer); ok {
		if err := preparer.Prepare(ctx, req); err != nil {
			return true, out.finish(refusalToWire(err))
		}
	}
	// If this fails the stream's context has ended, which Exec sees.
	_ = out.send(&protocol.ExecResponse{Event: &protocol.ExecResponse_Started{Started: &protocol.Started{}}})
	result, err := o.backend.Exec(ctx, req)
	interrupted := ctx.Err() != nil
	if err != nil && (!interrupted || !errors.Is(err, context.Canceled)) {
		return false, fmt.Errorf("the backend failed: %w", err)
	}
	files.Close()
	switch {
	case diskFull.Load():
		result.Limit = LimitDisk
	case len(result.Value) > protocol.MaxPayload:
		result.Value, result.Limit = nil, LimitOutput
	}
	return false, out.finish(resultToWire(result, interrupted))
}
