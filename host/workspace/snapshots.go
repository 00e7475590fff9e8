package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/patch"
	"github.com/bulkhead-run/bulkhead/host/internal/snapshot"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/transfer"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Snapshot is one state of a workspace's files: their content, permissions, links and folders. It leaves out /tmp and
// HOME, and what is protected in an adopted directory.
type Snapshot = snapshot.Snapshot

// Change is one path that differs from before. A folder's path ends in a slash, and is listed only if it came or went
// empty, or if its permissions changed.
type Change struct {
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
}

// ChangeKind is what happened to a path.
type ChangeKind = tree.ChangeKind

// The kinds of change.
const (
	Added    = tree.Added
	Modified = tree.Modified
	Deleted  = tree.Deleted
)

func (w *local) Snapshot(ctx context.Context) (taken Snapshot, err error) {
	take := func(ctx context.Context, held *storage.Held) (err error) {
		taken, _, err = held.Snapshot(ctx, false, w.counter())
		return err
	}
	err = w.hold(ctx, storage.How{Writes: true}, take)
	if refusal := new(sdk.Refusal); w.ref.Dir != "" && errors.As(err, &refusal) && refusal.Code == sdk.CodeInterrupted {
		err = w.hold(ctx, storage.How{Alone: true, AsItIs: true}, take)
	}
	return taken, err
}

func (w *local) Snapshots(ctx context.Context) (snapshots []Snapshot, err error) {
	err = w.withStore(ctx, storage.How{AsItIs: true}, func(_ context.Context, _ *storage.Held, store *snapshot.Store) (err error) {
		snapshots, err = store.List()
		return err
	})
	return snapshots, err
}

func (w *local) withStore(ctx context.Context, how storage.How, do func(context.Context, *storage.Held, *snapshot.Store) error) error {
	return w.hold(ctx, how, func(ctx context.Context, held *storage.Held) error {
		store, err := held.Snapshots(ctx, false)
		if err != nil {
			return err
		}
		defer store.Close()
		return do(ctx, held, store)
	})
}

func (w *local) Restore(ctx context.Context, id string) (undo Snapshot, err error) {
	err = w.hold(ctx, storage.How{Alone: true, AsItIs: w.ref.Dir != ""}, func(ctx context.Context, held *storage.Held) (err error) {
		undo, err = held.Restore(ctx, id, w.counter())
		return err
	})
	return undo, err
}

// compare calls visit for each difference between a snapshot and the files.
func (w *local) compare(ctx context.Context, id string, exclude []string, visit func(*snapshot.Store, *tree.View, tree.Pair) error) error {
	return w.withStore(ctx, storage.How{AsItIs: w.ref.Dir != ""}, func(ctx context.Context, held *storage.Held, store *snapshot.Store) error {
		was, err := store.Load(id)
		if err != nil {
			return err
		}
		scanner, err := held.Scanner(exclude, nil)
		if err != nil {
			return err
		}
		defer scanner.Files.Close()
		return scanner.Compare(ctx, was, func(p tree.Pair) error { return visit(store, scanner.View, p) })
	})
}

func (w *local) Changes(ctx context.Context, id string, exclude ...string) ([]Change, error) {
	changes := []Change{}
	err := w.compare(ctx, id, exclude, func(_ *snapshot.Store, _ *tree.View, p tree.Pair) error {
		path, kind := p.Describe()
		changes = append(changes, Change{path, kind})
		return nil
	})
	return changes, err
}

func (w *local) Diff(ctx context.Context, id string, to io.Writer, exclude ...string) error {
	out := bufio.NewWriter(to)
	err := w.compare(ctx, id, append([]string{".git"}, exclude...), func(store *snapshot.Store, view *tree.View, p tree.Pair) error {
		before := storedFile(store, p.Was)
		after, err := presentFile(view, p.Path, p.Now)
		if err == nil && (before != nil || after != nil) {
			err = patch.Write(out, p.Path, before, after)
		}
		if err != nil {
			return &fs.PathError{Op: "diff", Path: p.Path, Err: err}
		}
		return nil
	})
	return errors.Join(err, out.Flush())
}

func link(target string) *patch.File {
	return &patch.File{Mode: fs.ModeSymlink, Size: int64(len(target)), Read: func(use func(io.Reader) error) error {
		return use(strings.NewReader(target))
	}}
}

func storedFile(store *snapshot.Store, node *tree.Node) *patch.File {
	switch {
	case node != nil && node.Mode&fs.ModeSymlink != 0:
		return link(node.Target)
	case node == nil || !node.Mode.IsRegular():
		return nil
	}
	return &patch.File{Mode: node.Mode, Size: node.Size, Read: func(use func(io.Reader) error) error {
		content, err := store.Content(node)
		if err != nil {
			return err
		}
		return use(content)
	}}
}

func presentFile(view *tree.View, name string, info *confined.Info) (*patch.File, error) {
	switch {
	case info != nil && info.IsSymlink():
		target, err := view.Files.Readlink(name)
		return link(target), err
	case info == nil || !info.Mode().IsRegular():
		return nil, nil
	}
	return &patch.File{Mode: info.Mode(), Size: info.Size(), Read: func(use func(io.Reader) error) error {
		file, err := view.Open(name, info)
		if err != nil {
			return err
		}
		defer file.Close()
		return use(file)
	}}, nil
}

// ForkOptions are those of the new workspace. Its quota defaults to that of the old.
type ForkOptions struct {
	Options
	// From is a snapshot to start from, in place of the files as they are.
	From string
}

func (w *local) Fork(ctx context.Context, name string, options ForkOptions) (*Workspace, error) {
	err := w.hold(ctx, storage.How{}, func(ctx context.Context, held *storage.Held) error {
		options.Quota = cmp.Or(options.Quota, held.Options.Quota)
		return w.create(ctx, name, options.Options, func(fork *storage.Held) error {
			view, err := fork.View(nil)
			if err != nil {
				return err
			}
			defer view.Files.Close()
			err = fork.Metered(view.Files, func(files *confined.FS) error { return w.copyInto(ctx, held, options.From, files) })
			if err == nil && held.State.Staged != "" {
				err = fork.SetState(catalog.State{Staged: held.State.Staged})
			}
			return cmp.Or(err, datadir.SyncDisk(fork.Files))
		})
	})
	if err != nil {
		return nil, err
	}
	return New(w.gate, catalog.Ref{Name: name}, w.token), nil
}

func (w *local) copyInto(ctx context.Context, held *storage.Held, from string, files *confined.FS) error {
	if from == "" {
		view, err := held.Readable(nil)
		if err != nil {
			return err
		}
		defer view.Files.Close()
		return transfer.ToFolder(ctx, transfer.FromFolder(view).Watched(w.counter()), files)
	}
	store, err := held.Snapshots(ctx, false)
	if err != nil {
		return err
	}
	defer store.Close()
	root, err := store.Load(from)
	if err != nil {
		return err
	}
	// The folder is empty, so there is nothing to compare or discard.
	return store.Restore(ctx, &tree.Scanner{View: &tree.View{Files: files}, Progress: w.counter()}, root, nil)
}
