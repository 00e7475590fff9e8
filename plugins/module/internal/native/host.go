// Package native holds the Go functions behind Node's library: all that touches the world outside the engine, and the
// bulk work that would be slow inside it. None trusts its arguments, so a guest that reached one would gain nothing.
package native

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// step is how many bytes of bulk work are done between looks at whether the guest was stopped.
const step = 1 << 20

// Host serves one VM.
type Host struct {
	vm         *engine.VM
	allowFiles bool
	exec
}

// exec is all that belongs to one guest.
type exec struct {
	ctx   context.Context
	req   *sdk.Request
	files *confined.FS
	umask int64

	descriptors map[int64]descriptor
	// handles holds the hashes, compressors and collators that JavaScript refers to by number.
	handles     map[int64]any
	lastHandle  int64
	tasks       chan completion
	taskCtx     context.Context
	cancelTasks context.CancelFunc
	// exchanges counts the requests that hold a connection or wait for one.
	exchanges *crowd
	waited    time.Duration
}

// New returns a host. Unless allowFiles is set, it gives guests no file but their three streams.
func New(vm *engine.VM, allowFiles bool) *Host { return &Host{vm: vm, allowFiles: allowFiles} }

// Begin starts an exec.
func (h *Host) Begin(ctx context.Context, req *sdk.Request) {
	h.exec = exec{ctx: ctx, req: req, files: req.Files, umask: 0o022}
}

// End releases what the exec held, apart from its files, which its session closes.
func (h *Host) End() {
	for _, handle := range h.handles {
		switch held := handle.(type) {
		case *decompressor:
			held.stop()
		case *exchange:
			held.end()
		}
	}
	if h.cancelTasks != nil {
		h.cancelTasks()
	}
	h.exec = exec{}
}

// Functions returns the functions by the names that js/host.d.ts declares.
func (h *Host) Functions() map[string]engine.Func {
	all := map[string]engine.Func{"wait": h.wait, "readInput": h.readInput}
	for _, group := range []map[string]engine.Func{
		h.descriptorFunctions(), h.pathFunctions(), h.encodingFunctions(), h.cryptoFunctions(), h.zlibFunctions(),
		h.textFunctions(), h.toolFunctions(), h.httpFunctions(),
	} {
		maps.Copy(all, group)
	}
	return all
}

func (h *Host) keep(handle any) int64 {
	if h.handles == nil {
		h.handles = map[int64]any{}
	}
	h.lastHandle++
	h.handles[h.lastHandle] = handle
	return h.lastHandle
}

var errStaleHandle = errors.New("the object has already been finished")

// completion is the outcome of a task.
type completion struct {
	id    int64
	value any
	err   error
}

// taskContext ends when the guest does, however it does.
func (h *Host) taskContext() context.Context {
	if h.tasks == nil {
		h.tasks = make(chan completion)
		h.taskCtx, h.cancelTasks = context.WithCancel(h.ctx)
	}
	return h.taskCtx
}

// start runs slow work beside the guest, and returns the id under which wait will report it. The work must not use the
// VM, and must end with taskContext.
func (h *Host) start(work func() (any, error)) int64 {
	ended := h.taskContext().Done()
	h.lastHandle++
	id, tasks := h.lastHandle, h.tasks
	go func() {
		value, err := work()
		select {
		case tasks <- completion{id, value, err}:
		case <-ended:
		}
	}()
	return id
}

// wait blocks until a task completes, or for some milliseconds.
func (h *Host) wait(a engine.Args) (any, error) {
	const longest = 365 * 24 * time.Hour
	var elapsed <-chan time.Time
	if ms := a.Value(0).Float(); ms < float64(longest/time.Millisecond) {
		elapsed = time.After(time.Duration(ms * float64(time.Millisecond)))
	}
	defer func(began time.Time) { h.waited += time.Since(began) }(time.Now())
	select {
	case done := <-h.tasks:
		if h.ctx.Err() != nil { // The task may have failed for that very reason.
			h.vm.Abort(context.Canceled)
		}
		if received, ok := done.value.(pieces); ok {
			done.value = received.join(h.vm)
		}
		return []any{done.id, done.err, done.value}, nil
	case <-elapsed:
	case <-h.ctx.Done():
		h.vm.Abort(context.Canceled)
	}
	return nil, nil
}

// Waited returns how long the exec has spent with nothing to do.
func (h *Host) Waited() time.Duration { return h.waited }

// inSteps passes data on in pieces, so that a stop is prompt.
func (h *Host) inSteps(data []byte, write func([]byte) (int, error)) error {
	for len(data) > 0 {
		h.vm.Poll()
		n, err := write(data[:min(len(data), step)])
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}
