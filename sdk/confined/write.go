package confined

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

// WriteFile creates or replaces a file's content.
func (f *FS) WriteFile(name string, data []byte, perm fs.FileMode) error {
	file, err := f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// create adds a name at p.
func (f *FS) create(p place, cost int64, op func() error) error {
	if p.readOnly() {
		if _, err := f.lstatAt(p); err == nil {
			return syscall.EEXIST
		}
		return syscall.EROFS
	}
	return f.session.spend(entryCost+cost, op)
}

// handOver passes on the outcome of making p. A disk that keeps no owners is no reason to fail.
func handOver(p place, err error) error {
	if err == nil && p.mount.owner != nil {
		_ = chownAt(p, *p.mount.owner)
	}
	return err
}

// Mkdir makes a directory.
func (f *FS) Mkdir(name string, perm fs.FileMode) error {
	return pathError("mkdir", name, f.do(trimSlashes(name), keepLast, func(p place) error {
		return f.create(p, 0, func() error { return handOver(p, mkdirAt(p, perm)) })
	}))
}

// MkdirAll makes a directory and any parents that it lacks.
func (f *FS) MkdirAll(name string, perm fs.FileMode) error {
	name = trimSlashes(name)
	err := f.Mkdir(name, perm)
	if slash := strings.LastIndexByte(name, '/'); slash > 0 && errors.Is(err, syscall.ENOENT) {
		if err := f.MkdirAll(name[:slash], perm|0o300); err != nil {
			return err
		}
		err = f.Mkdir(name, perm)
	}
	if errors.Is(err, syscall.EEXIST) {
		if info, statErr := f.Stat(name); statErr == nil && info.IsDir() {
			return nil
		}
	}
	return err
}

func trimSlashes(name string) string {
	if trimmed := strings.TrimRight(name, "/"); trimmed != "" {
		return trimmed
	}
	return name
}

// Symlink makes name a link to target, which may be any text.
func (f *FS) Symlink(target, name string) error {
	return pathError("symlink", name, f.do(trimSlashes(name), keepLast, func(p place) error {
		if strings.HasSuffix(name, "/") {
			return f.existsOrNot(p)
		}
		return f.create(p, int64(len(target)), func() error { return handOver(p, symlinkAt(target, p)) })
	}))
}

// existsOrNot is the error for making something other than a directory at a name that ends in a slash.
func (f *FS) existsOrNot(p place) error {
	if _, err := f.lstatAt(p); err != nil {
		return err
	}
	return syscall.EEXIST
}

// Link makes newName another name for a file. Both must be in the writable part of one mount.
func (f *FS) Link(oldName, newName string) error { return f.link(f, false, oldName, newName) }

// LinkFrom is Link for a writable file of another file system, which must be on the same disk.
func (f *FS) LinkFrom(source *FS, oldName, newName string) error {
	return f.session.during(func() error { return f.link(source, true, oldName, newName) })
}

func (f *FS) link(source *FS, acrossMounts bool, oldName, newName string) error {
	return pathError("link", oldName, f.doBoth(source, oldName, trimSlashes(newName), func(from, to place, _ *Info) error {
		if strings.HasSuffix(newName, "/") {
			return f.existsOrNot(to)
		}
		return f.create(to, 0, func() error {
			if from.mount != to.mount && !acrossMounts || from.readOnly() {
				return syscall.EXDEV
			}
			return linkAt(from, to)
		})
	}))
}

// Rename moves a file within one mount, replacing what is at newName. Between mounts it fails with EXDEV.
func (f *FS) Rename(oldName, newName string) error { return f.rename(f, false, oldName, newName) }

// RenameFrom is Rename for a file of another file system, which must be on the same disk.
func (f *FS) RenameFrom(source *FS, oldName, newName string) error {
	return f.session.during(func() error { return f.rename(source, true, oldName, newName) })
}

func (f *FS) rename(source *FS, acrossMounts bool, oldName, newName string) error {
	return pathError("rename", oldName, f.doBoth(source, oldName, newName, func(from, to place, info *Info) error {
		switch {
		case from.mount != to.mount && !acrossMounts:
			return syscall.EXDEV
		case endsInDot(oldName), endsInDot(newName), source.pinned(from), f.pinned(to):
			return syscall.EBUSY
		case from.readOnly(), to.readOnly():
			return syscall.EROFS
		case to.wantDir && !info.IsDir():
			return syscall.ENOTDIR
		}
		var freed int64
		if replaced, err := f.lstatAt(to); err == nil && !replaced.SameFile(info) {
			freed = f.session.freedBy(replaced)
		}
		return f.session.spend(-freed, func() error { return renameAt(from, to) })
	}))
}

// doBoth resolves two names, of which the first must exist, without following a link at the end of either.
func (f *FS) doBoth(source *FS, oldName, newName string, op func(from, to place, info *Info) error) error {
	return source.do(oldName, keepLast, func(from place) error {
		info, err := source.lstatAt(from)
		if err != nil {
			return err
		}
		abs, err := f.checkedAbs(newName)
		if err != nil {
			return err
		}
		to, err := f.walk(abs, keepLast)
		if err != nil {
			return err
		}
		return op(from, to, info)
	})
}

// Unlink removes a name that is not a directory.
func (f *FS) Unlink(name string) error { return pathError("unlink", name, f.remove(name, false)) }

// Rmdir removes an empty directory.
func (f *FS) Rmdir(name string) error { return pathError("rmdir", name, f.remove(name, true)) }

func (f *FS) remove(name string, dir bool) error {
	return f.do(name, keepLast, func(p place) error {
		info, err := f.lstatAt(p)
		switch {
		case err != nil:
			return err
		case info.IsDir() && !dir:
			return syscall.EISDIR
		case !info.IsDir() && dir:
			return syscall.ENOTDIR
		case endsInDot(name):
			return syscall.EINVAL
		case p.readOnly():
			return syscall.EROFS
		case f.pinned(p):
			return syscall.EBUSY
		}
		return f.session.spend(-f.session.freedBy(info), func() error { return unlinkAt(p, dir) })
	})
}

// RemoveAll removes a name and all below it, without following links. It goes on past a failure and returns the
// first. A name that does not exist is no error.
func (f *FS) RemoveAll(name string) error {
	if endsInDot(name) {
		return pathError("rmdir", name, syscall.EINVAL)
	}
	for {
		err := f.removeTree(name)
		tooDeep, ok := errors.AsType[*fs.PathError](err)
		if !ok || tooDeep.Err != syscall.ENAMETOOLONG {
			return err
		}
		// What lies deeper than a path can name is moved up to where one can.
		deep, shallow := tooDeep.Path[:max(0, strings.LastIndexByte(tooDeep.Path, '/'))], name+"/"+rand.Text()
		if len(shallow) >= len(deep) || f.Rename(deep, shallow) != nil {
			return err
		}
	}
}

func (f *FS) removeTree(name string) error {
	err := f.Unlink(name)
	if errors.Is(err, syscall.ENOENT) {
		return nil
	}
	if !errors.Is(err, syscall.EISDIR) {
		return err
	}
	entries, first := f.ReadDir(name)
	for _, entry := range entries {
		if err := f.removeTree(strings.TrimSuffix(name, "/") + "/" + entry.Name); first == nil {
			first = err
		}
	}
	if first != nil {
		return first
	}
	return f.Rmdir(name)
}

// Chmod sets a file's permissions and sticky bit.
func (f *FS) Chmod(name string, mode fs.FileMode) error {
	return pathError("chmod", name, f.do(name, followLast, func(p place) error {
		if _, err := f.alterable(p, followLast); err != nil {
			return err
		}
		return chmodAt(p, mode)
	}))
}

// OpenUp gives a file's owner the permissions that it lacks of need, and returns the function that takes them back.
// A guest's chmod must not stop a plain user from recording or restoring its files.
func (f *FS) OpenUp(name string, info *Info, need fs.FileMode) (shut func()) {
	if info.Mode()&need == need || os.Geteuid() == 0 || f.Chmod(name, info.Mode()|need) != nil {
		return func() {}
	}
	return func() { _ = f.Chmod(name, info.Mode()) } // It fails if the file has gone.
}

// Chtimes sets a file's access and modification times. A zero time is left as it is.
func (f *FS) Chtimes(name string, atime, mtime time.Time) error {
	return f.chtimes(name, followLast, atime, mtime)
}

// Lchtimes is Chtimes, but changes a link itself.
func (f *FS) Lchtimes(name string, atime, mtime time.Time) error {
	return f.chtimes(name, keepLast, atime, mtime)
}

func (f *FS) chtimes(name string, last follow, atime, mtime time.Time) error {
	return pathError("utime", name, f.do(name, last, func(p place) error {
		info, err := f.alterable(p, last)
		if err != nil {
			return err
		}
		if atime.IsZero() {
			atime = info.AccessTime
		}
		if mtime.IsZero() {
			mtime = info.modTime
		}
		return chtimesAt(p, atime, mtime)
	}))
}

func (f *FS) alterable(p place, last follow) (*Info, error) {
	info, err := f.statAt(p, last)
	if err == nil && p.readOnly() {
		return nil, syscall.EROFS
	}
	return info, err
}
