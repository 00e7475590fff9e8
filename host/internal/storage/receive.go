package storage

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/transfer"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Delivery is some files on their way into a workspace.
type Delivery struct {
	// Fill writes them into an empty folder.
	Fill func(*confined.FS) error
	// Approve, if set, sees them once they are on the disk, with the workspace as it is. It returns the digest of what
	// is being staged.
	Approve func(incoming *confined.FS, existing *tree.View) (staged string, err error)
	// Replace lets them take the place of files that are there.
	Replace bool
}

// Receive adds all of a delivery to a workspace that is held alone, or none of it. The files are made whole and synced
// aside, and then moved in under a note that lets the next user finish the job.
func (h *Held) Receive(ctx context.Context, d Delivery) error {
	view, err := h.View(nil)
	if err != nil {
		return err
	}
	defer view.Files.Close()
	scratch, err := h.NewScratch()
	if err != nil {
		return err
	}
	defer func() {
		if h.State.Merging == "" {
			scratch.Remove()
		}
		scratch.Files.Close()
	}()

	merge := &transfer.Merge{From: scratch.Files, Into: view, Replace: d.Replace}
	if err := h.Metered(scratch.Files, d.Fill); err != nil {
		return err
	}
	if err := cmp.Or(merge.Check(), ctx.Err()); err != nil {
		return err
	}
	if err := datadir.SyncDisk(scratch.Path); err != nil {
		return err
	}
	state := catalog.State{Staged: h.State.Staged, Merging: filepath.Base(scratch.Path)}
	if d.Approve != nil {
		if state.Staged, err = d.Approve(scratch.Files, view); err != nil {
			return err
		}
	}
	if err := h.SetState(state); err != nil {
		return err
	}
	return h.finishMerge(merge)
}

func (h *Held) finishMerge(merge *transfer.Merge) error {
	if err := merge.Apply(); err != nil {
		return err
	}
	return h.finished()
}

// finished clears the note of a change, once the change is on the disk.
func (h *Held) finished() error {
	if err := datadir.SyncDisk(h.Files); err != nil {
		return err
	}
	return h.SetState(catalog.State{Staged: h.State.Staged})
}

func (h *Held) resumeMerge() error {
	view, err := h.View(nil)
	if err != nil {
		return err
	}
	defer view.Files.Close()
	scratch, err := openScratch(filepath.Join(h.scratchRoot(), h.State.Merging))
	if err != nil {
		return err
	}
	defer scratch.Files.Close()
	if err := h.finishMerge(&transfer.Merge{From: scratch.Files, Into: view, Replace: true}); err != nil {
		return err
	}
	scratch.Remove()
	return nil
}
