package confined

import (
	"bytes"
	"hash/fnv"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Stat describes the file that name leads to.
func (f *FS) Stat(name string) (*Info, error) { return f.stat("stat", name, followLast) }

// Lstat is Stat, but describes a link itself.
func (f *FS) Lstat(name string) (*Info, error) {
	return f.stat("lstat", name, follow(strings.HasSuffix(name, "/")))
}

func (f *FS) stat(op, name string, last follow) (info *Info, err error) {
	err = f.do(name, last, func(p place) error {
		info, err = f.statAt(p, last)
		return err
	})
	if err != nil {
		return nil, pathError(op, name, err)
	}
	info.name = path.Base(name)
	return info, nil
}

func (f *FS) statAt(p place, last follow) (*Info, error) {
	info, err := f.lstatAt(p)
	if err == nil && last == followLast && info.IsSymlink() {
		return nil, syscall.ELOOP
	}
	return info, err
}

func (f *FS) lstatAt(p place) (*Info, error) {
	switch {
	case p.hidden():
		return nil, syscall.ENOENT
	case p.mount != nil:
		return lstatAt(p)
	case !f.holdsMount(p.path):
		return nil, syscall.ENOENT
	}
	info := NewInfo(path.Base(p.path), fs.ModeDir|0o755)
	hash := fnv.New32a()
	hash.Write([]byte(p.path))
	info.Inode, info.Links = uint64(hash.Sum32())+1, 2
	return info, nil
}

// Readlink returns a link's target.
func (f *FS) Readlink(name string) (target string, err error) {
	err = f.do(name, follow(strings.HasSuffix(name, "/")), func(p place) error {
		info, err := f.lstatAt(p)
		if err != nil {
			return err
		}
		if !info.IsSymlink() {
			return syscall.EINVAL
		}
		target, err = readlinkAt(p)
		return err
	})
	return target, pathError("readlink", name, err)
}

// Permission is what Access asks about.
type Permission uint32

// The permissions, which can be combined.
const (
	Executable Permission = 1 << iota
	Writable
	Readable
)

// Access returns nil if the file exists and allows all that is wanted.
func (f *FS) Access(name string, want Permission) error {
	return pathError("access", name, f.do(name, followLast, func(p place) error {
		if _, err := f.statAt(p, followLast); err != nil {
			return err
		}
		if want&Writable != 0 && p.readOnly() {
			return syscall.EROFS
		}
		if p.mount == nil {
			return nil
		}
		return accessAt(p, want)
	}))
}

// ReadDir returns a directory's entries in the byte order of their names, without "." and "..".
func (f *FS) ReadDir(name string) (entries []Entry, err error) {
	err = f.do(name, followLast, func(p place) error {
		if p.mount == nil || p.hidden() {
			_, err = f.lstatAt(p)
		} else {
			entries, err = readDirAt(p)
		}
		if err == nil {
			entries = f.overlay(p, entries)
		}
		return err
	})
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, pathError("readdir", name, err)
}

// overlay takes the hidden entries out of a directory, and puts in those that lead to mounts.
func (f *FS) overlay(dir place, entries []Entry) []Entry {
	if dir.mount != nil && len(dir.mount.Hidden) > 0 {
		entries = slices.DeleteFunc(entries, func(e Entry) bool {
			return withinAny(path.Join(dir.rel, e.Name), dir.mount.Hidden)
		})
	}
	parent := strings.TrimSuffix(dir.path, "/")
	for _, m := range f.mounts {
		if m.Path != parent && within(m.Path, parent) {
			child, _, _ := strings.Cut(m.Path[len(parent)+1:], "/")
			if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == child }) {
				entries = append(entries, Entry{Name: child, Type: fs.ModeDir})
			}
		}
	}
	return entries
}

// Open opens a file for reading.
func (f *FS) Open(name string) (*File, error) { return f.OpenFile(name, os.O_RDONLY, 0) }

// ReadFile returns all of a file.
func (f *FS) ReadFile(name string) ([]byte, error) {
	file, err := f.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A sparse file can claim any size, so a large one is only believed as it is read.
	content := bytes.NewBuffer(make([]byte, 0, min(file.sizeAtOpen, 1<<30)+bytes.MinRead))
	_, err = content.ReadFrom(file)
	return content.Bytes(), err
}
