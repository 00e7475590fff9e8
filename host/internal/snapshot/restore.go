package snapshot

import (
	"context"
	"io/fs"
	"slices"

	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Restore brings the files in line with a tree. Nothing else may be using them. It can be run again after a crash at any
// point, and it removes before it writes, so that it finds room on a disk that an exec has filled.
//
// Discard gets what can't be removed in place, such as a tree that is deeper than a path can be long.
func (s *Store) Restore(ctx context.Context, scanner *tree.Scanner, root *tree.Node, discard func(name string) error) error {
	r := &restorer{store: s, scanner: scanner, files: scanner.Files, discard: discard}
	if err := r.clear(ctx, ".", root.Children); err != nil {
		return err
	}
	for _, pair := range r.missing {
		if err := r.create(ctx, pair.Path, pair.Was); err != nil {
			return err
		}
	}
	// Innermost first, since a folder that is shut can't be reached into.
	for _, folder := range slices.Backward(r.modes) {
		if err := r.files.Chmod(folder.name, folder.mode); err != nil {
			return err
		}
	}
	return nil
}

type restorer struct {
	store   *Store
	scanner *tree.Scanner
	files   *confined.FS
	discard func(string) error

	missing []tree.Pair
	modes   []folderMode
}

type folderMode struct {
	name string
	mode fs.FileMode
}

// clear removes all below dir that is not as it was, and notes what is then missing.
func (r *restorer) clear(ctx context.Context, dir string, was []*tree.Node) error {
	now, err := r.scanner.List(dir)
	if err != nil {
		return err
	}
	for pair := range r.scanner.Pairs(dir, was, now) {
		if err := r.clearPair(ctx, pair); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *restorer) clearPair(ctx context.Context, p tree.Pair) error {
	if p.BothFolders() {
		if p.Now.Mode()&0o700 != 0o700 || !p.SameMode() {
			r.files.OpenUp(p.Path, p.Now, 0o700)
			r.modes = append(r.modes, folderMode{p.Path, p.Was.Mode})
		}
		return r.clear(ctx, p.Path, p.Was.Children)
	}
	if p.Now != nil && p.Now.IsDir() && r.scanner.HoldsProtected(p.Path) {
		return r.clear(ctx, p.Path, nil)
	}
	if same, err := r.scanner.Unchanged(ctx, p); same || err != nil {
		return err
	}
	if p.Was != nil {
		r.missing = append(r.missing, p)
	}
	if p.Now == nil || r.files.RemoveAll(p.Path) == nil {
		return nil
	}
	r.files.OpenUp(p.Path, p.Now, 0o700)
	return r.discard(p.Path)
}

func (r *restorer) create(ctx context.Context, name string, node *tree.Node) error {
	switch {
	case r.scanner.Skips(name, node.Mode.IsDir()):
		return nil
	case node.Mode.IsRegular():
		return r.createFile(ctx, name, node)
	case node.Mode&fs.ModeSymlink != 0:
		return r.files.Symlink(node.Target, name)
	case !node.Mode.IsDir():
		return nil // A socket or a FIFO held nothing, and only its program can make it again.
	}
	if err := r.files.Mkdir(name, 0o700); err != nil {
		return err
	}
	r.modes = append(r.modes, folderMode{name, node.Mode})
	for _, child := range node.Children {
		if err := r.create(ctx, tree.Join(name, child.Name), child); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) createFile(ctx context.Context, name string, node *tree.Node) error {
	content, err := r.store.Content(node)
	if err != nil {
		return err
	}
	if r.scanner.Progress != nil {
		defer r.scanner.Progress(node.Size)
	}
	return tree.CreateFile(r.files, name, node.Mode, tree.Interruptible(ctx, content))
}
