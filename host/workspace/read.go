package workspace

import (
	"context"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// checkPath is [fs.ValidPath], but lets through the names that are not UTF-8, which guests can make.
func checkPath(op, name string) error {
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	return nil
}

// checkPath also lets through a guest's absolute path, for a workspace that is seen by a backend.
func (w *local) checkPath(op, name string) error {
	if w.backend != "" && path.IsAbs(name) && path.Clean(name) == name {
		return nil
	}
	return checkPath(op, name)
}

// files opens the workspace's files, for the caller to close.
func (w *local) files(op, name string) (files *confined.FS, err error) {
	if err := w.checkPath(op, name); err != nil {
		return nil, err
	}
	err = w.holdFiles(context.Background(), false, func(_ context.Context, _ *storage.Held, opened *confined.FS) error {
		files = opened
		return nil
	})
	return files, err
}

func read[T any](w *local, op, name string, do func(*confined.FS, string) (T, error)) (result T, err error) {
	files, err := w.files(op, name)
	if err != nil {
		return result, err
	}
	defer files.Close()
	return do(files, name)
}

func asInfo(info *confined.Info, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return info, nil
}

func (w *local) Stat(name string) (fs.FileInfo, error) {
	return asInfo(read(w, "stat", name, (*confined.FS).Stat))
}

func (w *local) Lstat(name string) (fs.FileInfo, error) {
	return asInfo(read(w, "lstat", name, (*confined.FS).Lstat))
}

func (w *local) ReadLink(name string) (string, error) {
	return read(w, "readlink", name, (*confined.FS).Readlink)
}

func (w *local) ReadFile(name string) ([]byte, error) {
	return read(w, "open", name, (*confined.FS).ReadFile)
}

func (w *local) ReadDir(name string) ([]fs.DirEntry, error) {
	return read(w, "readdir", name, readDir)
}

func readDir(files *confined.FS, name string) ([]fs.DirEntry, error) {
	infos, err := files.ReadDirInfo(name)
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	return entries, err
}

func (w *local) Open(name string) (fs.File, error) {
	files, err := w.files("open", name)
	if err != nil {
		return nil, err
	}
	opened, err := files.Open(name)
	if err != nil {
		files.Close()
		return nil, err
	}
	list := func() ([]fs.DirEntry, error) { return readDir(files, opened.Name()) }
	return &file{File: opened, DirReader: DirReader{List: list}, files: files}, nil
}

type file struct {
	*confined.File
	DirReader
	files *confined.FS
}

func (f *file) Stat() (fs.FileInfo, error) { return asInfo(f.File.Stat()) }

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) { return f.DirReader.ReadDir(n) }

func (f *file) Close() error {
	defer f.files.Close()
	return f.File.Close()
}

// DirReader gives a [Store]'s open folder the method of [fs.ReadDirFile].
type DirReader struct {
	List func() ([]fs.DirEntry, error)

	// unread is what ReadDir has yet to give, once listed is set.
	unread []fs.DirEntry
	listed bool
}

// ReadDir lists the folder when it is first called.
func (d *DirReader) ReadDir(n int) (entries []fs.DirEntry, err error) {
	if !d.listed {
		if d.unread, err = d.List(); err != nil {
			return nil, err
		}
		d.listed = true
	}
	if n > 0 && len(d.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.unread) {
		n = len(d.unread)
	}
	entries, d.unread = d.unread[:n:n], d.unread[n:]
	return entries, nil
}
