package transfer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// FromFolder gives a view's entries, parents first. Sockets, FIFOs and devices hold nothing, and are left out.
func FromFolder(view *tree.View) Source {
	return func(_ context.Context, take func(*Entry) error) error { return readFolder(view, ".", take) }
}

func readFolder(view *tree.View, dir string, take func(*Entry) error) error {
	infos, err := view.List(dir)
	for i := 0; i < len(infos) && err == nil; i++ {
		err = readEntry(view, tree.Join(dir, infos[i].Name()), infos[i], take)
	}
	return err
}

func readEntry(view *tree.View, name string, info *confined.Info, take func(*Entry) error) (err error) {
	e := &Entry{Name: name, Mode: info.Mode() & tree.ModeBits, ModTime: info.ModTime()}
	switch {
	case info.IsDir():
		defer view.Files.OpenUp(name, info, 0o500)()
		if err := take(e); err != nil {
			return err
		}
		return readFolder(view, name, take)
	case info.IsSymlink():
		e.Target, err = view.Files.Readlink(name)
	case info.Mode().IsRegular():
		var file *confined.File
		file, err = view.Open(name, info)
		e.Size, e.Content, e.Closer = info.Size(), file, file
	default:
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // A running exec has just removed it.
	}
	if err != nil {
		return err
	}
	return take(e)
}

// ToFolder writes the entries into an empty folder that nobody else uses. It follows no link.
func ToFolder(ctx context.Context, source Source, files *confined.FS) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	w := &folderWriter{files: files, dirs: map[string]*Entry{}}
	err := source(ctx, func(e *Entry) error {
		err := w.makeDir(path.Dir(e.Name))
		switch {
		case err != nil:
			e.close()
			return err
		case e.Mode.IsDir():
			err = w.makeDir(e.Name)
			w.dirs[e.Name] = e
			return err
		case w.dirs[e.Name] != nil:
			e.close()
			return twoKinds(e.Name)
		case e.Closer == nil:
			return w.write(e)
		}
		group.Go(func() error { defer e.close(); return w.write(e) })
		return nil
	})
	err = cmp.Or(group.Wait(), err)
	if tooLong, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, syscall.ENAMETOOLONG) {
		return sdk.Refuse(sdk.CodeInvalidRequest, "%.200q has a name or a link's target that is too long for the file system", tooLong.Path)
	}
	if err != nil {
		return err
	}
	// Innermost first, since a folder that is shut can't be reached into.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(w.dirs))) {
		e := w.dirs[name]
		if err := errors.Join(files.Chtimes(name, time.Time{}, e.ModTime), files.Chmod(name, e.Mode)); err != nil {
			return err
		}
	}
	return nil
}

type folderWriter struct {
	files *confined.FS
	// dirs holds the real folders that it has made, which are all that it ever writes into.
	dirs map[string]*Entry
}

func (w *folderWriter) makeDir(name string) error {
	if name == "." || w.dirs[name] != nil {
		return nil
	}
	if err := w.makeDir(path.Dir(name)); err != nil {
		return err
	}
	err := w.files.Mkdir(name, 0o700)
	if errors.Is(err, fs.ErrExist) {
		return twoKinds(name)
	}
	w.dirs[name] = &Entry{Mode: fs.ModeDir | 0o755}
	return err
}

func twoKinds(name string) error {
	return sdk.Refuse(sdk.CodeInvalidRequest, "%q comes both as a folder and as a file or link", name)
}

// write lets a later entry replace an earlier one, as tar does.
func (w *folderWriter) write(e *Entry) error {
	err := w.create(e)
	if errors.Is(err, fs.ErrExist) {
		if err = w.files.Unlink(e.Name); err == nil {
			err = w.create(e)
		}
	}
	if err != nil {
		return err
	}
	return w.files.Lchtimes(e.Name, time.Time{}, e.ModTime)
}

func (w *folderWriter) create(e *Entry) error {
	switch {
	case e.isSymlink():
		return w.files.Symlink(e.Target, e.Name)
	case e.Target == "":
		return tree.CreateFile(w.files, e.Name, e.Mode, e.Content)
	}
	// A second name for a symbolic link could lead somewhere else than the first.
	if info, err := w.files.Lstat(e.Target); err != nil || !info.Mode().IsRegular() {
		return sdk.Refuse(sdk.CodeInvalidRequest, "%q is a hard link to %q, which is not a file that came before it", e.Name, e.Target)
	}
	if e.Target == e.Name {
		return nil // That is how tar writes a file that it was given twice.
	}
	return w.files.Link(e.Target, e.Name)
}
