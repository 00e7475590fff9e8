// Package store reads and writes what is in a git directory: objects, packs, the index, references and configuration.
// It reads only as much as it is asked for, and trusts none of it.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Repository is an open git directory. It is not safe for concurrent use.
type Repository struct {
	// Dir holds HEAD and the index, and Common all that linked worktrees share. They are mostly the same.
	Dir, Common string

	files *confined.FS
	umask fs.FileMode
	objects
	packedRefs map[string]ID
	shallow    map[ID]bool
	locks      []*Lock
}

// Open returns the repository in a git directory, or false if that is not one.
func Open(files *confined.FS, dir string, umask fs.FileMode) (*Repository, bool) {
	r := &Repository{Dir: dir, Common: dir, files: files, umask: umask}
	if _, err := files.Lstat(dir + "/HEAD"); err != nil {
		return nil, false
	}
	if common, err := files.ReadFile(dir + "/commondir"); err == nil {
		r.Common = Resolve(dir, strings.TrimSpace(string(common)))
	}
	_, err := files.Stat(r.Common + "/objects/")
	return r, err == nil
}

// Resolve returns a path that may be relative to dir as a clean absolute one.
func Resolve(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// Close releases the packs, and gives up the locks that were not committed.
func (r *Repository) Close() {
	for _, p := range r.packs {
		p.close()
	}
	for _, l := range r.locks {
		l.Release()
	}
}

// Lock is the right to replace a file, held as git holds it: by making the file's name with ".lock".
type Lock struct {
	files *confined.FS
	name  string
	file  *confined.File
}

// TakeLock locks a file, which need not exist.
func TakeLock(files *confined.FS, name string, umask fs.FileMode) (*Lock, error) {
	_ = files.MkdirAll(path.Dir(name), fs.ModePerm&^umask) // The next line fails if it matters.
	file, err := files.OpenFile(name+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666&^umask)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("unable to create '%s.lock': File exists.\n\n"+
			"Another git may be running here. If none is, remove that file and try again", name)
	} else if errors.Is(err, syscall.EROFS) {
		return nil, fmt.Errorf("unable to create '%s.lock': %s\n\n"+
			"The repository of an adopted directory is read-only unless the backend has write_git = true",
			name, command.Reason(err))
	} else if err != nil {
		return nil, fmt.Errorf("unable to create '%s.lock': %s", name, command.Reason(err))
	}
	return &Lock{files, name, file}, nil
}

// Lock locks a file until it is committed or the repository is closed.
func (r *Repository) Lock(name string) (*Lock, error) {
	l, err := TakeLock(r.files, name, r.umask)
	if err == nil {
		r.locks = append(r.locks, l)
	}
	return l, err
}

// Commit gives the file its new content and ends the lock.
func (l *Lock) Commit(content []byte) error {
	defer l.Release()
	_, err := l.file.Write(content)
	if err = cmp.Or(err, l.file.Close()); err == nil {
		err = l.files.Rename(l.name+".lock", l.name)
	}
	if err == nil {
		l.file = nil
	}
	return err
}

// Release ends the lock and leaves the file as it was.
func (l *Lock) Release() {
	if l.file != nil {
		_ = l.file.Close()
		_ = l.files.Unlink(l.name + ".lock") // If this fails, the next lock says what to do.
		l.file = nil
	}
}

// Replace gives a file new content in one step.
func (r *Repository) Replace(name, content string) error {
	l, err := TakeLock(r.files, name, r.umask)
	if err != nil {
		return err
	}
	return l.Commit([]byte(content))
}
