package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// write runs do beside any running execs, and returns once what it did to the named paths is on the disk.
func (w *local) write(ctx context.Context, op string, names []string, do func(context.Context, *storage.Held, *confined.FS) error) error {
	for _, name := range names {
		if err := w.checkPath(op, name); err != nil {
			return err
		}
	}
	return w.holdFiles(ctx, true, func(ctx context.Context, held *storage.Held, files *confined.FS) error {
		defer files.Close()
		err := do(ctx, held, files)
		for i := 0; i < len(names) && err == nil; i++ {
			err = syncParents(files, names[i])
		}
		return err
	})
}

// change is write for what needs only the files, within the quota.
func (w *local) change(ctx context.Context, op string, do func(*confined.FS) error, names ...string) error {
	return w.write(ctx, op, names, func(_ context.Context, held *storage.Held, files *confined.FS) error { return held.Metered(files, do) })
}

func syncParents(files *confined.FS, name string) error {
	for name != path.Dir(name) {
		name = path.Dir(name)
		if files.ReadOnly(files.Abs(name)) {
			break
		}
		dir, err := files.Open(name)
		if err != nil {
			continue // It has been moved, or can't be read; the folders above it can still be synced.
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w *local) WriteFile(ctx context.Context, name string, content io.Reader, perm fs.FileMode) error {
	return w.write(ctx, "write", []string{name}, func(ctx context.Context, held *storage.Held, files *confined.FS) error {
		if info, err := files.Stat(name); err == nil && info.IsDir() {
			return &fs.PathError{Op: "write", Path: name, Err: syscall.EISDIR}
		} else if err == nil {
			perm = info.Mode()
		}
		scratch, err := held.NewScratch()
		if err != nil {
			return err
		}
		defer scratch.Remove()
		err = held.Metered(scratch.Files, func(aside *confined.FS) error {
			return createSynced(aside, "file", perm, &counting{tree.Interruptible(ctx, content), w.progress, 0})
		})
		if err != nil {
			return err
		}
		if err := files.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		target, err := files.Realpath(name)
		if err == nil {
			err = files.RenameFrom(scratch.Files, "file", target)
		}
		if w.backend != "" && (errors.Is(err, syscall.EXDEV) || errors.Is(err, syscall.EBUSY)) {
			err = copyOver(files, target, perm, scratch.Files) // It is on another disk, or is itself a mount.
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return &fs.PathError{Op: "write", Path: name, Err: pathErr.Err}
		}
		return err
	})
}

// copyOver writes the scratch file into a file that it can't replace.
func copyOver(files *confined.FS, name string, perm fs.FileMode, scratch *confined.FS) error {
	from, err := scratch.Open("file")
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}

func createSynced(files *confined.FS, name string, perm fs.FileMode, content io.Reader) error {
	if err := tree.CreateFile(files, name, 0o600, content); err != nil {
		return err
	}
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(files.Chmod(name, perm), file.Sync())
}

// counting reports one file's bytes as they go by, and marks an error as the caller's own.
type counting struct {
	io.Reader
	report func(files int, size int64)
	total  int64
}

func (c *counting) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.total += int64(n); c.report != nil {
		c.report(1, c.total)
	}
	if err != nil && err != io.EOF {
		err = fmt.Errorf("%w: %w", sdk.Refuse(sdk.CodeInvalidRequest, "nothing was written, because the content can't be read"), err)
	}
	return n, err
}

func (w *local) MkdirAll(ctx context.Context, name string, perm fs.FileMode) error {
	return w.change(ctx, "mkdir", func(files *confined.FS) error { return files.MkdirAll(name, perm) }, name)
}

func (w *local) Symlink(ctx context.Context, target, name string) error {
	return w.change(ctx, "symlink", func(files *confined.FS) error { return files.Symlink(target, name) }, name)
}

func (w *local) Rename(ctx context.Context, oldName, newName string) error {
	return w.change(ctx, "rename", func(files *confined.FS) error { return files.Rename(oldName, newName) }, oldName, newName)
}

func (w *local) Chmod(ctx context.Context, name string, perm fs.FileMode) error {
	return w.change(ctx, "chmod", func(files *confined.FS) error { return files.Chmod(name, perm) }, name)
}

func (w *local) RemoveAll(ctx context.Context, name string) error {
	return w.change(ctx, "remove", func(files *confined.FS) error { return files.RemoveAll(name) }, name)
}
