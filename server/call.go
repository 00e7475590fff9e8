package server

import (
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	// maxMessage fits the largest source and input, and as much standard input again.
	maxMessage = 3 * host.MaxSource
	// A token may have maxCalls under way, which hold maxHeld bytes of requests and replies between them.
	maxCalls = 1024
	maxHeld  = 256 << 20
)

// bodyKind is how a route uses its request's body.
type bodyKind int

const (
	// wholeBody is held in memory until the call ends.
	wholeBody bodyKind = iota
	// streamedBody passes through, and must keep coming.
	streamedBody
	// conversation may be silent for as long as it likes.
	conversation
)

// load is what one token's calls hold.
type load struct{ calls, bytes atomic.Int64 }

// call is a request's body, and keeps the request within its token's share and cuts it off if it stalls.
type call struct {
	io.ReadCloser
	scope            *host.Scope
	kind             bodyKind
	load             *load
	held             atomic.Int64
	reading, writing stallWatch
	// more says that another message follows at once, so that this one need not be flushed.
	more bool
}

func tooMuch(format string, args ...any) error {
	return sdk.RefuseForNow(sdk.CodeQueueFull, format+"; try again when some have ended", args...)
}

func errTooManyBytes() error {
	return tooMuch("this token's calls hold %s of requests and replies", host.FormatSize(maxHeld))
}

func errTooLarge() error {
	return sdk.Refuse(sdk.CodeTooLarge, "a request is at most %s; upload what is large as a file", host.FormatSize(maxMessage))
}

func (s *Server) beginCall(
	w http.ResponseWriter, r *http.Request, scope *host.Scope, kind bodyKind, stall time.Duration,
) (*call, error) {
	found, ok := s.loads.Load(scope)
	if !ok {
		found, _ = s.loads.LoadOrStore(scope, &load{})
	}
	l := found.(*load)
	switch {
	case kind == wholeBody && r.ContentLength > maxMessage:
		return nil, errTooLarge()
	case l.bytes.Load() >= maxHeld:
		return nil, errTooManyBytes()
	case l.calls.Add(1) > maxCalls:
		l.calls.Add(-1)
		return nil, tooMuch("this token has %d calls under way", maxCalls)
	}
	control := http.NewResponseController(w)
	return &call{
		ReadCloser: r.Body, scope: scope, kind: kind, load: l,
		reading: stallWatch{limit: stall, setDeadline: control.SetReadDeadline},
		writing: stallWatch{limit: stall, setDeadline: control.SetWriteDeadline},
	}, nil
}

func (c *call) end() {
	c.reading.end()
	if !c.writing.end() {
		_ = c.writing.setDeadline(time.Now().Add(c.writing.limit)) // For the last flush, which is net/http's.
	}
	c.load.bytes.Add(-c.held.Swap(0))
	c.load.calls.Add(-1)
}

func (c *call) Read(p []byte) (int, error) {
	if c.kind != conversation {
		c.reading.begin()
		defer c.reading.pause()
	}
	n, err := c.ReadCloser.Read(p)
	if c.kind == wholeBody {
		switch total, held := c.load.bytes.Add(int64(n)), c.held.Add(int64(n)); {
		case held > maxMessage:
			return 0, wire.Error(errTooLarge())
		case total > maxHeld && n > 0:
			return 0, wire.Error(errTooManyBytes())
		}
	}
	return n, err
}

// Close may wait for the rest of the body.
func (c *call) Close() error {
	c.reading.begin()
	defer c.reading.pause()
	return c.ReadCloser.Close()
}

// response is a call's other half.
type response struct {
	http.ResponseWriter
	call *call
}

// Write goes by parts, so that a reader who is slow but steady is not taken for one who has stalled.
func (r response) Write(p []byte) (n int, err error) {
	r.call.load.bytes.Add(int64(len(p)))
	defer r.call.load.bytes.Add(-int64(len(p)))
	defer r.call.writing.pause()
	for part := range slices.Chunk(p, wire.ChunkSize) {
		r.call.writing.begin()
		written, err := r.ResponseWriter.Write(part)
		if n += written; err != nil {
			return n, err
		}
	}
	return n, nil
}

func (r response) Flush() {
	if r.call.more {
		return
	}
	r.call.writing.begin()
	defer r.call.writing.pause()
	_ = http.NewResponseController(r.ResponseWriter).Flush() // The next write has the error.
}

func (r response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// stallWatch fails a read or a write that is blocked for too long. A deadline set for each would cost HTTP/2 a trip to
// the connection's goroutine.
type stallWatch struct {
	limit       time.Duration
	setDeadline func(time.Time) error

	mu           sync.Mutex
	timer        *time.Timer
	fired, ended bool
}

func (w *stallWatch) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		w.timer = time.AfterFunc(w.limit, w.fire)
	} else {
		w.timer.Reset(w.limit)
	}
}

func (w *stallWatch) pause() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (w *stallWatch) fire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		w.fired = true
		_ = w.setDeadline(time.Unix(1, 0)) // It fails only if the connection has gone.
	}
}

func (w *stallWatch) end() (fired bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	return w.fired
}
