// Package confined is a file system that can't leave its mounts. It resolves paths and symbolic links, absolute ones
// too, as a guest in a container with the same mounts would.
//
// Names are guest paths. They are not cleaned first, so "link/.." is the parent of the link's target. Errors are
// [*fs.PathError] values that hold the name as it was given and the [syscall.Errno] that Linux would return. The
// directories above the mounts, such as "/", exist and are read-only. Only regular files and directories can be
// opened, and no set-id bit can be set. The process's umask applies, and [ClearUmask] leaves that to the caller.
package confined

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Mount shows a host folder at a guest path. One mount may lie inside another.
type Mount struct {
	// Path is where guests see the folder, such as "/workspace".
	Path string
	// Source is the folder on the host.
	Source   string
	Writable bool
	// NoFollow is set when other guests can reach Source. A link anywhere in it is then an error, and it may be a single
	// file.
	NoFollow bool
	// ReadOnly lists slash-separated paths below the mount that can't be changed, removed or moved, nor have a
	// parent moved.
	ReadOnly []string
	// Hidden lists paths that are held like ReadOnly, and whose content can't be seen.
	Hidden []string
}

// FS is a view of the mounts from a working directory. It is safe for concurrent use.
type FS struct {
	mounts  []*mount // Longest path first, so that the first match is the innermost.
	session *session
	dir     string
}

type mount struct {
	Mount
	// fd is the folder that holds root, which is "." unless the mount is a file.
	fd   int
	root string
	// owner is set when root works in another user's folder, and gets all that is made there.
	owner *owner
}

// Open returns a file system of the mounts, with "/" as its working directory and no budget.
func Open(mounts []Mount) (*FS, error) {
	f := &FS{dir: "/", session: newSession(0, nil)}
	f.session.release = func() {
		for _, m := range f.mounts {
			closeFD(m.fd)
		}
	}
	for _, spec := range mounts {
		m, err := openMount(spec)
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("mount %s: %w", spec.Path, err)
		}
		f.mounts = append(f.mounts, m)
	}
	slices.SortStableFunc(f.mounts, func(a, b *mount) int { return len(b.Path) - len(a.Path) })
	return f, nil
}

func openMount(spec Mount) (*mount, error) {
	if !path.IsAbs(spec.Path) || path.Clean(spec.Path) != spec.Path || spec.Path == "/" {
		return nil, errors.New("the guest path must be absolute, clean and below /")
	}
	for _, sub := range slices.Concat(spec.ReadOnly, spec.Hidden) {
		if sub == "." || path.IsAbs(sub) || path.Clean(sub) != sub || within(sub, "..") {
			return nil, fmt.Errorf("%q is not a clean path below the mount", sub)
		}
	}
	m := &mount{Mount: spec, root: "."}
	var err error
	if m.fd, err = openRoot(spec.Source, spec.NoFollow); spec.NoFollow && err == syscall.ENOTDIR {
		m.root = path.Base(spec.Source)
		m.fd, err = openRoot(path.Dir(spec.Source), true)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: spec.Source, Err: err}
	}
	m.owner = foreignOwner(m.fd)
	return m, nil
}

type owner struct{ user, group int }

// Session returns a view for one exec, which must be closed before f is. It may add at most budget bytes, or any
// number if budget is zero. A change that would add more calls exceeded, and fails with [syscall.ENOSPC].
func (f *FS) Session(budget int64, exceeded func()) *FS {
	return &FS{mounts: f.mounts, dir: f.dir, session: newSession(budget, exceeded)}
}

// Added returns how much a session with a budget has added so far, which is negative if it has removed more.
func (f *FS) Added() int64 {
	f.session.mu.Lock()
	defer f.session.mu.Unlock()
	return f.session.added
}

// At returns the same session with another working directory. It does not check that dir exists.
func (f *FS) At(dir string) *FS {
	return &FS{mounts: f.mounts, session: f.session, dir: f.Abs(dir)}
}

// Dir returns the working directory.
func (f *FS) Dir() string { return f.dir }

// Abs joins a relative name to the working directory, without cleaning it.
func (f *FS) Abs(name string) string {
	switch {
	case strings.HasPrefix(name, "/"):
		return name
	case name == ".":
		return f.dir
	default:
		return strings.TrimSuffix(f.dir, "/") + "/" + name
	}
}

// Close waits for the operations under way, closes the session's open files, and makes every later operation fail.
func (f *FS) Close() { f.session.close() }

// within reports whether name is dir or lies below it.
func within(name, dir string) bool {
	return strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// withinAny ignores case, since the folder may be on a file system that does.
func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return withinFold(name, dir) })
}

func withinFold(name, dir string) bool {
	for {
		wanted, dirRest, dirMore := strings.Cut(dir, "/")
		got, nameRest, nameMore := strings.Cut(name, "/")
		if !strings.EqualFold(wanted, got) {
			return false
		}
		if !dirMore || !nameMore {
			return !dirMore
		}
		name, dir = nameRest, dirRest
	}
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
