package native

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	pieceSize = 128 << 10
	// readAhead is how much of a body is read before the guest asks for it.
	readAhead = 512 << 10
	crowded   = sdk.MaxRoundTrips
)

var spare = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// pieces is bytes that were read, on their way into the engine.
type pieces [][]byte

func (p pieces) size() (n int) {
	for _, piece := range p {
		n += len(piece)
	}
	return n
}

// join returns an ArrayBuffer, and gives up the pieces.
func (p pieces) join(vm *engine.VM) engine.Value {
	buffer, rest := vm.NewBuffer(p.size())
	for _, piece := range p {
		if rest = rest[copy(rest, piece):]; cap(piece) == pieceSize {
			spare.Put((*[pieceSize]byte)(piece[:pieceSize]))
		}
	}
	return buffer
}

// crowd is the downloads of one exec that have yet to end. A guest may await a hundred responses before it reads any,
// so while some wait for a connection, the others are read to their end and give theirs up.
type crowd struct {
	mu      sync.Mutex
	members map[*download]struct{}
	// stalled counts the members that wait for the guest to read, and joined the new ones since the last collection.
	stalled, joined int
}

// wantsCollection reports whether it is time to look for responses that the guest has dropped unread. They hold little
// of the engine's memory, so it would not look by itself.
func (c *crowd) wantsCollection() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.joined++; c.joined < crowded/4 || c.stalled < crowded/4 {
		return false
	}
	c.joined = 0
	return true
}

// download reads a response's body a little ahead of the guest.
type download struct {
	crowd *crowd
	// The crowd's mutex guards the rest.
	changed sync.Cond
	ready   pieces
	held    int
	err     error
}

func newDownload(ctx context.Context, c *crowd) *download {
	d := &download{crowd: c, changed: sync.Cond{L: &c.mu}}
	context.AfterFunc(ctx, func() { d.finish(ctx.Err()) })
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members == nil {
		c.members = map[*download]struct{}{}
	}
	if c.members[d] = struct{}{}; len(c.members) == crowded+1 {
		for member := range c.members {
			member.changed.Broadcast()
		}
	}
	return d
}

func (d *download) fill(body io.Reader) {
	for {
		buffer := spare.Get().(*[pieceSize]byte)
		n, err := body.Read(buffer[:])
		piece := buffer[:n]
		if n < pieceSize/4 { // Or a trickle would hold far more memory than it seems to.
			piece = bytes.Clone(piece)
			spare.Put(buffer)
		}
		if !d.add(piece) || err != nil {
			d.finish(err)
			return
		}
	}
}

// add waits until there is room for more, and reports whether more is wanted.
func (d *download) add(piece []byte) bool {
	d.crowd.mu.Lock()
	defer d.crowd.mu.Unlock()
	if len(piece) > 0 {
		d.ready, d.held = append(d.ready, piece), d.held+cap(piece)
		d.changed.Broadcast()
	}
	for d.held >= readAhead && len(d.crowd.members) <= crowded && d.err == nil {
		d.crowd.stalled++
		d.changed.Wait()
		d.crowd.stalled--
	}
	return d.err == nil
}

func (d *download) finish(err error) {
	d.crowd.mu.Lock()
	defer d.crowd.mu.Unlock()
	if d.err == nil {
		d.err = err
		delete(d.crowd.members, d)
		d.changed.Broadcast()
	}
}

// take waits for some of the body. When all has been taken it returns why there is no more.
func (d *download) take() (pieces, error) {
	d.crowd.mu.Lock()
	defer d.crowd.mu.Unlock()
	for len(d.ready) == 0 && d.err == nil {
		d.changed.Wait()
	}
	if len(d.ready) == 0 {
		return nil, d.err
	}
	taken := d.ready
	d.ready, d.held = nil, 0
	d.changed.Broadcast()
	return taken, nil
}
