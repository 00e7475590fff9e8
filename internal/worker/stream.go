package worker

import (
	"context"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Stream carries one exec at a time. It outlives any caller's context, since a cancelled exec still has a result to give.
type Stream struct {
	protocol.Backend_ExecClient
	// Close ends the stream, and any call that waits on it.
	Close func()
}

// OpenStream returns the stream that was kept from an earlier exec, or else a new one.
func (w *Worker) OpenStream() (*Stream, error) {
	if kept := w.kept.Swap(nil); kept != nil {
		return kept, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	stream, err := w.Exec(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	return &Stream{stream, cancel}, nil
}

// Keep holds a stream for the next exec.
func (w *Worker) Keep(stream *Stream) {
	if other := w.kept.Swap(stream); other != nil {
		other.Close()
	}
}
