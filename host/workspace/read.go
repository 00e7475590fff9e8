package workspace

import (
	"context"
	"io"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var _ interface {
	fs.ReadDirFS
	fs.ReadFileFS
	fs.ReadLinkFS
	fs.StatFS
} = (*Workspace)(nil)

// checkPath is [fs.ValidPath], but lets through the names that are not UTF-8, which guests can make.
func checkPath(op, name string) error {
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	return nil
}

// files opens the workspace's files, for the caller to close.
func (w *Workspace) files(op, name string) (files *confined.FS, err error) {
	if err := checkPath(op, name); err != nil {
		return nil, err
	}
	err = w.hold(context.Background(), storage.How{}, func(_ context.Context, held *storage.Held) error {
		view, err := held.View(nil)
		if err == nil {
			files = view.Files
		}
		return err
	})
	return files, err
}

func read[T any](w *Workspace, op, name string, do func(*confined.FS, string) (T, error)) (result T, err error) {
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

// Stat implements [fs.StatFS].
func (w *Workspace) Stat(name string) (fs.FileInfo, error) {
	return asInfo(read(w, "stat", name, (*confined.FS).Stat))
}

// Lstat implements [fs.ReadLinkFS].
func (w *Workspace) Lstat(name string) (fs.FileInfo, error) {
	return asInfo(read(w, "lstat", name, (*confined.FS).Lstat))
}

// ReadLink implements [fs.ReadLinkFS].
func (w *Workspace) ReadLink(name string) (string, error) {
	return read(w, "readlink", name, (*confined.FS).Readlink)
}

// ReadFile implements [fs.ReadFileFS].
func (w *Workspace) ReadFile(name string) ([]byte, error) {
	return read(w, "open", name, (*confined.FS).ReadFile)
}

// ReadDir implements [fs.ReadDirFS].
func (w *Workspace) ReadDir(name string) ([]fs.DirEntry, error) {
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

// Open implements [fs.FS]. The file is also an [io.Seeker] and an [io.ReaderAt], and keeps nobody from the workspace.
func (w *Workspace) Open(name string) (fs.File, error) {
	files, err := w.files("open", name)
	if err != nil {
		return nil, err
	}
	opened, err := files.Open(name)
	if err != nil {
		files.Close()
		return nil, err
	}
	return &file{File: opened, files: files}, nil
}

type file struct {
	*confined.File
	files *confined.FS
	// unread is what ReadDir has yet to give, once listed is set.
	unread []fs.DirEntry
	listed bool
}

func (f *file) Stat() (fs.FileInfo, error) { return asInfo(f.File.Stat()) }

func (f *file) ReadDir(n int) (entries []fs.DirEntry, err error) {
	if !f.listed {
		if f.unread, err = readDir(f.files, f.Name()); err != nil {
			return nil, err
		}
		f.listed = true
	}
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	entries, f.unread = f.unread[:n:n], f.unread[n:]
	return entries, nil
}

func (f *file) Close() error {
	defer f.files.Close()
	return f.File.Close()
}
