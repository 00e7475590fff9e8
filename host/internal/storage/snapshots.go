package storage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/snapshot"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// DyingTime is how long the guests of a worker or host that has just died are given to follow it, before their files
// are restored.
const DyingTime = 200 * time.Millisecond

// Scanner returns a reader of the workspace's files, whose Files the caller closes.
func (h *Held) Scanner(exclude tree.Exclude, progress func(int64)) (*tree.Scanner, error) {
	quietSince := time.Now()
	if !h.Alone {
		running, err := h.storage.Journal.RunningIn(h.ID)
		if err != nil {
			return nil, err
		}
		for _, r := range running {
			if r.Started.Before(quietSince) {
				quietSince = r.Started
			}
		}
	}
	view, err := h.View(exclude)
	if err != nil {
		return nil, err
	}
	stamps := tree.LoadStamps(filepath.Join(h.Dir, "snapshots", "stamps"), quietSince)
	return &tree.Scanner{View: view, Stamps: stamps, Progress: progress}, nil
}

// Snapshots opens the workspace's store, which the caller closes.
func (h *Held) Snapshots(ctx context.Context, writing bool) (*snapshot.Store, error) {
	return snapshot.Open(ctx, h.storage.db, h.ID, filepath.Join(h.Dir, "snapshots"), writing)
}

// withStore runs do with the store open for writing, and a scanner of all the files.
func (h *Held) withStore(ctx context.Context, progress func(int64), do func(*snapshot.Store, *tree.Scanner) error) error {
	store, err := h.Snapshots(ctx, true)
	if err != nil {
		return err
	}
	defer store.Close()
	scanner, err := h.Scanner(nil, progress)
	if err != nil {
		return err
	}
	defer scanner.Files.Close()
	err = do(store, scanner)
	// A snapshot that a restore still needs may be the oldest. A failure to prune loses nothing.
	if !h.State.Unfinished() {
		if pruned, _ := store.Prune(h.storage.config().Storage.Snapshots); pruned {
			h.storage.Catalog.Measure(h.Workspace)
		}
	}
	return err
}

// Snapshot records the files, within the workspace's quota. If a change to an adopted directory was interrupted, this
// accepts the files as they are.
func (h *Held) Snapshot(ctx context.Context, automatic bool, progress func(int64)) (taken snapshot.Snapshot, root *tree.Node, err error) {
	allowed, err := h.allowance()
	if err != nil {
		return taken, nil, err
	}
	err = h.withStore(ctx, progress, func(store *snapshot.Store, scanner *tree.Scanner) (err error) {
		taken, root, err = h.take(ctx, store, scanner, automatic, allowed)
		if err == nil && h.State.Unfinished() {
			err = h.SetState(catalog.State{Staged: h.State.Staged})
		}
		return err
	})
	return taken, root, err
}

func (h *Held) take(ctx context.Context, store *snapshot.Store, scanner *tree.Scanner, automatic bool, allowed allowance) (snapshot.Snapshot, *tree.Node, error) {
	taken, root, stored, err := store.Take(ctx, scanner, automatic, allowed.room)
	if errors.Is(err, snapshot.ErrNoRoom) {
		err = allowed.refusal
	}
	h.storage.Catalog.Note(h.Workspace, stored, 0)
	return taken, root, err
}

// Restore brings back a snapshot in a workspace that is held alone, and returns the one that undoes it. That one may go
// over the quota, or a workspace that an exec had filled could never be restored.
func (h *Held) Restore(ctx context.Context, id string, progress func(int64)) (backup snapshot.Snapshot, err error) {
	err = h.withStore(ctx, progress, func(store *snapshot.Store, scanner *tree.Scanner) error {
		target, err := store.Load(id)
		if err != nil {
			return err
		}
		var current *tree.Node
		if backup, current, err = h.take(ctx, store, scanner, true, allowance{room: math.MaxInt64}); err != nil {
			return err
		}
		const margin = 1 << 20
		needed := target.Size - current.Size + int64(max(0, target.Count()-current.Count()))*4096
		if free, err := proc.FreeSpace(h.Files); err == nil && needed > 0 && free < needed+margin {
			return syscall.ENOSPC
		}
		if err := h.SetState(catalog.State{Staged: h.State.Staged, Restoring: id, Backup: backup.ID}); err != nil {
			return err
		}
		// Stopping half way would leave neither the one state nor the other.
		return h.finishRestore(context.WithoutCancel(ctx), store, scanner, target)
	})
	return backup, err
}

func (h *Held) finishRestore(ctx context.Context, store *snapshot.Store, scanner *tree.Scanner, target *tree.Node) error {
	before, _ := proc.FreeSpace(h.Dir)
	err := store.Restore(ctx, scanner, target, func(name string) error {
		scratch, err := h.NewScratch()
		if err != nil {
			return err
		}
		defer scratch.Remove()
		return scratch.Files.RenameFrom(scanner.Files, name, datadir.NewID())
	})
	if err != nil {
		return err
	}
	after, _ := proc.FreeSpace(h.Dir)
	h.storage.Catalog.Note(h.Workspace, before-after, 0)
	return h.finished()
}

// BeginAtomic snapshots a workspace that is held alone, and notes that the snapshot must be restored unless the exec
// with the key completes. It returns the snapshot's tree.
func (h *Held) BeginAtomic(ctx context.Context, key string) (*tree.Node, error) {
	taken, root, err := h.Snapshot(ctx, true, nil)
	if err != nil {
		return nil, err
	}
	return root, h.SetState(catalog.State{Staged: h.State.Staged, Restoring: taken.ID, Unless: key})
}

// Commit keeps what an atomic exec did.
func (h *Held) Commit() error { return h.SetState(catalog.State{Staged: h.State.Staged}) }

// RollBack restores the snapshot that the workspace's state names.
func (h *Held) RollBack(ctx context.Context) error {
	return h.withStore(ctx, nil, func(store *snapshot.Store, scanner *tree.Scanner) error {
		target, err := store.Load(h.State.Restoring)
		if err != nil {
			return err
		}
		return h.finishRestore(ctx, store, scanner, target)
	})
}

// recover finishes what a host was doing to a workspace when it died or failed. An adopted directory's owner may have
// edited it since, so there it only says so.
func (h *Held) recover(ctx context.Context) error {
	if h.Adopted {
		what := "an import was interrupted, so only some of its files may be there"
		if h.State.Restoring != "" {
			what = fmt.Sprintf("the restore of %s was interrupted; restore that again, or %s to undo it", h.State.Restoring, h.State.Backup)
		}
		return sdk.Refuse(sdk.CodeInterrupted, "in %s %s; or take a snapshot to go on with the files as they are", h.Files, what)
	}
	if err := h.resume(ctx); err != nil && ctx.Err() == nil {
		return &sdk.Refusal{Code: sdk.CodeInterrupted, Retryable: IsFull(err), Message: fmt.Sprintf(
			"a change to the workspace %q was interrupted, and can't be finished: %s; mend that, or delete the workspace", h.Name, err)}
	}
	return ctx.Err()
}

func (h *Held) resume(ctx context.Context) error {
	if h.State.Merging != "" {
		return h.resumeMerge()
	}
	if h.State.Unless != "" {
		// The journal's entry is the one point at which an atomic exec takes effect.
		switch completed, err := h.storage.Journal.Completed(h.State.Unless); {
		case err != nil:
			return err
		case completed:
			return h.Commit()
		}
		if err := pause.For(ctx, DyingTime); err != nil {
			return err
		}
	}
	return h.RollBack(ctx)
}
