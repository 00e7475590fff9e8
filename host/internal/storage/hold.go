package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/capacity"
	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	lockPoll = 5 * time.Millisecond
	// lockPatience is how long to wait for a workspace that no exec is known to be using.
	lockPatience = 2 * time.Second
)

// How says what a hold is for.
type How struct {
	// Create makes a workspace that does not exist.
	Create bool
	// Alone is refused as busy while anyone else holds the workspace. A shared hold waits for one that is alone.
	Alone bool
	// AsItIs takes the files even if a change to them was interrupted and can't be finished.
	AsItIs bool
	// Writes says that a shared hold of an existing workspace is for a change, such as a snapshot.
	Writes bool
	// Token, if set, is who asks. A refusal then names only its own execs.
	Token string
}

// Held is a workspace in use, until Release.
type Held struct {
	*catalog.Hold
	storage *Storage
}

// Hold locks a workspace across all hosts. First it finishes any change that a crash interrupted.
func (s *Storage) Hold(ctx context.Context, ref catalog.Ref, how How) (*Held, error) {
	alone, began := how.Alone, time.Time{}
	for {
		w, err := s.Catalog.Find(ref, how.Create)
		if err != nil {
			return nil, err
		}
		hold, err := s.Catalog.TryLock(w, alone)
		switch {
		case errors.Is(err, catalog.ErrRemoved):
			s.removed(w.ID)
			continue
		case errors.Is(err, catalog.ErrLocked):
			if began.IsZero() {
				began = time.Now()
			}
			if err := s.waitForLock(ctx, w, how, began); err != nil {
				return nil, err
			}
			alone = how.Alone
			continue
		case err != nil:
			return nil, err
		}

		held := &Held{Hold: hold, storage: s}
		needsCare := hold.Lapsed() || hold.State.Unfinished() && !how.AsItIs
		if !needsCare && alone == how.Alone {
			held.Renew()
			s.watchExpiry(w)
			return held, nil
		}
		if needsCare && alone {
			err = held.takeCare(ctx)
		}
		if hold.Unlock(); err != nil {
			return nil, err
		}
		alone = how.Alone || !alone
	}
}

func (s *Storage) waitForLock(ctx context.Context, w *catalog.Workspace, how How, began time.Time) error {
	if how.Alone {
		running, err := s.Journal.RunningIn(w.ID)
		if err != nil {
			return err
		}
		if len(running) > 0 || time.Since(began) > lockPatience {
			var ids []string
			for _, r := range running {
				if how.Token == "" || how.Token == r.Owner {
					ids = append(ids, r.ID)
				}
			}
			return busy(w, ids)
		}
	}
	// The jitter parts two that each stepped back for the other.
	return pause.For(ctx, lockPoll+rand.N(lockPoll))
}

func busy(w *catalog.Workspace, execs []string) error {
	if len(execs) == 0 {
		return sdk.RefuseForNow(sdk.CodeBusy,
			"the workspace %q is busy with a transfer, or an exec that is waiting or is not yours; try again when that ends", w.Name)
	}
	return sdk.RefuseForNow(sdk.CodeBusy,
		"the workspace %q is busy with the execs %s; wait for them or cancel them", w.Name, strings.Join(execs, ", "))
}

func (h *Held) takeCare(ctx context.Context) error {
	if h.Lapsed() {
		return h.Delete()
	}
	return h.recover(ctx)
}

// Storage returns where the workspace is kept.
func (h *Held) Storage() *Storage { return h.storage }

// Release ends the hold, which counts as a use.
func (h *Held) Release() {
	h.Renew()
	h.Unlock()
}

// Delete removes a workspace that is held alone, and ends its workers.
func (h *Held) Delete() error {
	h.storage.removed(h.ID)
	return h.storage.Catalog.Remove(h.Hold)
}

// Create makes a named workspace, which nobody sees until fill has returned. If the options draw on a capacity pool
// with no free slot, it waits its turn or, unless wait is set, is refused.
func (s *Storage) Create(ctx context.Context, name string, options catalog.Options, wait bool, fill func(*Held) error) (err error) {
	if err := catalog.CheckName(name); err != nil {
		return err
	}
	s.expire()
	if _, err := s.Catalog.Lookup(name); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, catalog.Taken(name))
	}
	var slot *capacity.Slot
	if options.Capacity != "" {
		slot, err = s.takeSlot(ctx, options.Capacity, func() error {
			if wait {
				return nil
			}
			return sdk.RefuseForNow(sdk.CodeBusy,
				"every slot of the capacity %q is taken; delete a workspace that holds one, or wait", options.Capacity)
		})
		if err != nil {
			return err
		}
		defer slot.Release()
	}
	draft, err := s.Catalog.Draft(options)
	if err != nil {
		return err
	}
	if slot != nil {
		err = slot.Assign(draft.ID)
	}
	if err == nil && fill != nil {
		err = fill(&Held{Hold: &catalog.Hold{Workspace: draft, Alone: true}, storage: s})
	}
	if err == nil {
		err = s.Catalog.Name(draft, name)
	}
	if err != nil {
		_ = s.Catalog.Destroy(draft) // What it leaves is swept once this host has gone.
		return err
	}
	s.watchExpiry(draft)
	return nil
}

// List returns the workspaces that have not lapsed.
func (s *Storage) List() ([]*catalog.Workspace, error) {
	s.expire()
	return s.Catalog.List()
}
