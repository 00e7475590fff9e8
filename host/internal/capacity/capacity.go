// Package capacity shares out scarce things, such as GPUs, among all the hosts of a data directory.
//
// A pool is a folder of slot files. An exec holds a slot by locking its file, so the kernel gives back those of a host
// that dies. A workspace holds one by having its id written in the file, for as long as its folder exists.
// Hosts take turns by tickets: files whose names sort by age.
package capacity

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/internal/pause"
)

const (
	pollInterval = 10 * time.Millisecond
	ticketPrefix = "ticket-"
)

// Pool is one capacity block.
type Pool struct {
	data  *datadir.Dir
	dir   string
	limit int
	// head is held by the one of this host's waiters that has a ticket. The others line up behind it in order.
	head chan struct{}
}

// New returns the pool of that name.
func New(data *datadir.Dir, name string, limit int) *Pool {
	return &Pool{data: data, dir: data.Capacity(name), limit: limit, head: make(chan struct{}, 1)}
}

// Slot is one unit of a pool.
type Slot struct{ lock *flock.Flock }

// Release gives the slot back, unless it has been assigned.
func (s *Slot) Release() { _ = s.lock.Close() }

// Assign keeps the slot taken for as long as a workspace exists.
func (s *Slot) Assign(workspaceID string) error {
	return os.WriteFile(s.lock.Path(), []byte(workspaceID), 0o600)
}

// Take waits its turn for a slot. It calls waiting, perhaps more than once, while every slot is taken; an error from
// that ends the wait.
func (p *Pool) Take(ctx context.Context, waiting func() error) (*Slot, error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return nil, err
	}
	if p.isFull() {
		if err := waiting(); err != nil {
			return nil, err
		}
	}
	select {
	case p.head <- struct{}{}:
		defer func() { <-p.head }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ticket, err := p.takeTicket()
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(ticket) }()
	for {
		if p.isFirst(ticket) {
			if slot, err := p.freeSlot(); slot != nil || err != nil {
				return slot, err
			}
		}
		if err := pause.For(ctx, pollInterval); err != nil {
			return nil, err
		}
		if p.isFull() {
			if err := waiting(); err != nil {
				return nil, err
			}
		}
	}
}

// takeTicket names its host, by whose life it stands or falls.
func (p *Pool) takeTicket() (string, error) {
	ticket := filepath.Join(p.dir, ticketPrefix+datadir.NewID()+"-"+p.data.Owner.Host)
	return ticket, os.WriteFile(ticket, nil, 0o600)
}

func (p *Pool) isFirst(ticket string) bool {
	entries, _ := os.ReadDir(p.dir)
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		if !strings.HasPrefix(name, ticketPrefix) || name >= filepath.Base(ticket) {
			return false
		}
		if p.data.Owner.Gone(name[strings.LastIndexByte(name, '-')+1:]) {
			_ = os.Remove(filepath.Join(p.dir, name))
			return false
		}
		return true
	})
}

func (p *Pool) isFull() bool {
	slot, _ := p.freeSlot()
	if slot != nil {
		slot.Release()
	}
	return slot == nil
}

func (p *Pool) freeSlot() (*Slot, error) {
	for i := range p.limit {
		slot := &Slot{flock.New(filepath.Join(p.dir, "slot-"+strconv.Itoa(i)))}
		locked, err := slot.lock.TryLock()
		if err == nil && locked && !p.isAssigned(slot) {
			return slot, nil
		}
		if slot.Release(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (p *Pool) isAssigned(slot *Slot) bool {
	workspace, _ := os.ReadFile(slot.lock.Path())
	_, err := os.Stat(filepath.Join(p.data.Workspaces(), string(workspace)))
	return len(workspace) > 0 && err == nil
}
