package kubernetes

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// spareAfter is how long a worker goes unbound before it takes itself for one of the pool's spares. One that a command
// started only to list or check backends has gone by then.
const spareAfter = 2 * time.Second

// usualShape is that of a backend with no further mounts and no more than the usual memory.
func usualShape() shape {
	return shape{roots: []string{sdk.HomeDir, sdk.TempDir, sdk.WorkspaceDir}, memory: 4 << 30}
}

// warmPod is a pod that a spare worker starts before it has a workspace. Like any other it ends with its stream.
type warmPod struct {
	timer   *time.Timer
	abandon context.CancelFunc

	mu sync.Mutex
	// started gives the pod, or nil if it failed. It is itself nil if there is none to wait for.
	started chan *pod
}

func (w *warmPod) startSoon(d *driver) {
	ctx, cancel := context.WithCancel(context.Background())
	started := make(chan *pod, 1)
	w.abandon, w.started = cancel, started
	w.timer = time.AfterFunc(spareAfter, func() {
		p, err := d.launch(ctx, usualShape(), func(string) {})
		if err != nil { // An exec that meets the same trouble will report it.
			d.setup.Log.Warn("could not start a pod ahead", "error", err)
			p, _ = nil, discard(p)
		}
		started <- p
	})
}

// bound says that it is too late to start ahead.
func (w *warmPod) bound() {
	if w.timer != nil && w.timer.Stop() {
		w.claim()
	}
}

func (w *warmPod) claim() (started chan *pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	started, w.started = w.started, nil
	return started
}

// take returns nil unless there is a pod that works and has the shape.
func (w *warmPod) take(ctx context.Context, wanted shape) *pod {
	started := w.claim()
	if started == nil {
		return nil
	}
	usual := usualShape()
	fits := slices.Equal(wanted.roots, usual.roots) && wanted.memory <= usual.memory
	if !fits {
		w.abandon()
	}
	defer context.AfterFunc(ctx, w.abandon)()
	p := <-started
	if p != nil && fits && !p.outdated() {
		return p
	}
	_ = discard(p) // It ends by itself, and is then reaped.
	return nil
}

func (w *warmPod) close() error {
	w.bound()
	started := w.claim()
	if started == nil {
		return nil
	}
	w.abandon()
	return discard(<-started)
}

func discard(p *pod) error {
	if p == nil {
		return nil
	}
	return p.remove(context.Background())
}
