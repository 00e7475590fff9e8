//go:build linux || darwin

package confined

import (
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Every call here refuses to follow a link, with ELOOP, and returns a bare errno.

// Supported reports whether this system has what a confined file system needs.
const Supported = true

const openFlags = unix.O_CLOEXEC | unix.O_NOFOLLOW

func openRoot(source string, refuseLinks bool) (int, error) {
	if !refuseLinks {
		return retry(func() (int, error) { return unix.Open(source, searchFlags|unix.O_CLOEXEC, 0) })
	}
	root, err := openRoot("/", false)
	if err != nil {
		return 0, err
	}
	defer closeFD(root)
	return openBeneath(root, "."+source, searchFlags, 0)
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR {
			return max(n, 0), err
		}
	}
}

// openByElements is openBeneath for kernels that can't do it in one call.
func openByElements(dir int, rel string, flag int, mode uint32) (int, error) {
	first, rest, more := strings.Cut(rel, "/")
	firstFlag := flag
	if more {
		firstFlag = searchFlags
	}
	fd, err := retry(func() (int, error) { return unix.Openat(dir, first, firstFlag|openFlags, mode) })
	if err == unix.ENOTDIR {
		var stat unix.Stat_t
		if unix.Fstatat(dir, first, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			err = unix.ELOOP
		}
	}
	if err != nil || !more {
		return fd, err
	}
	defer closeFD(fd)
	return openByElements(fd, rest, flag, mode)
}

func openAt(p place, flag int, perm fs.FileMode) (int, error) {
	return openBeneath(p.mount.fd, p.rel, flag|unix.O_NONBLOCK|unix.O_NOCTTY, unixMode(perm))
}

// inParent calls op with the directory that holds p, and p's name in it.
func inParent(p place, op func(dir int, name string) error) error {
	parent, name := path.Split(p.rel)
	if parent == "" {
		return op(p.mount.fd, name)
	}
	dir, err := openBeneath(p.mount.fd, parent[:len(parent)-1], searchFlags, 0)
	if err != nil {
		return err
	}
	defer closeFD(dir)
	return op(dir, name)
}

func inParents(from, to place, op func(fromDir int, fromName string, toDir int, toName string) error) error {
	return inParent(from, func(fromDir int, fromName string) error {
		return inParent(to, func(toDir int, toName string) error { return op(fromDir, fromName, toDir, toName) })
	})
}

func openDirAt(p place) (int, error) { return openBeneath(p.mount.fd, p.rel, searchFlags, 0) }

func lstatAt(p place) (*Info, error) {
	info := new(Info)
	if err := inParent(p, func(dir int, name string) error { return lstatIn(dir, name, info) }); err != nil {
		return nil, err
	}
	return info, nil
}

func lstatIn(dir int, name string, into *Info) error {
	var stat unix.Stat_t
	err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	*into = infoOf(name, &stat)
	return err
}

func fstat(fd int) (*Info, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}
	return new(infoOf("", &stat)), nil
}

//nolint:unconvert // The fields' types differ between systems.
func infoOf(name string, stat *unix.Stat_t) Info {
	return Info{
		Device: uint64(stat.Dev), Inode: stat.Ino, Links: uint64(stat.Nlink), Blocks: stat.Blocks,
		AccessTime: time.Unix(stat.Atim.Unix()), ChangeTime: time.Unix(stat.Ctim.Unix()),
		name: name, size: stat.Size, mode: fileMode(uint32(stat.Mode)), modTime: time.Unix(stat.Mtim.Unix()),
	}
}

func fileMode(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits & 0o777)
	switch bits & unix.S_IFMT {
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	case unix.S_IFIFO:
		mode |= fs.ModeNamedPipe
	case unix.S_IFSOCK:
		mode |= fs.ModeSocket
	case unix.S_IFCHR:
		mode |= fs.ModeDevice | fs.ModeCharDevice
	case unix.S_IFBLK:
		mode |= fs.ModeDevice
	}
	if bits&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if bits&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if bits&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

// unixMode leaves out the set-id bits.
func unixMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	if mode&fs.ModeSticky != 0 {
		bits |= unix.S_ISVTX
	}
	return bits
}

func readlinkAt(p place) (target string, err error) {
	err = inParent(p, func(dir int, name string) error {
		var buf [maxPath + 1]byte
		n, err := unix.Readlinkat(dir, name, buf[:])
		target = string(buf[:max(n, 0)])
		return err
	})
	return target, err
}

func accessAt(p place, want Permission) error {
	return inParent(p, func(dir int, name string) error {
		return unix.Faccessat(dir, name, uint32(want), unix.AT_SYMLINK_NOFOLLOW)
	})
}

func mkdirAt(p place, perm fs.FileMode) error {
	return inParent(p, func(dir int, name string) error { return unix.Mkdirat(dir, name, unixMode(perm)) })
}

func symlinkAt(target string, p place) error {
	return inParent(p, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

func linkAt(from, to place) error {
	return inParents(from, to, func(fromDir int, fromName string, toDir int, toName string) error {
		return unix.Linkat(fromDir, fromName, toDir, toName, 0)
	})
}

func renameAt(from, to place) error { return inParents(from, to, unix.Renameat) }

func unlinkAt(p place, isDir bool) error {
	flag := 0
	if isDir {
		flag = unix.AT_REMOVEDIR
	}
	return inParent(p, func(dir int, name string) error { return unix.Unlinkat(dir, name, flag) })
}

func chtimesAt(p place, atime, mtime time.Time) error {
	times := make([]unix.Timespec, 2)
	for i, t := range []time.Time{atime, mtime} {
		var err error
		if times[i], err = unix.TimeToTimespec(t); err != nil {
			return err
		}
	}
	return inParent(p, func(dir int, name string) error {
		return unix.UtimesNanoAt(dir, name, times, unix.AT_SYMLINK_NOFOLLOW)
	})
}

func closeFD(fd int) { _ = unix.Close(fd) }

func fchmod(fd int, mode fs.FileMode) error { return unix.Fchmod(fd, unixMode(mode)) }

func ftruncate(fd int, size int64) error { return unix.Ftruncate(fd, size) }

func fsync(fd int) error { return unix.Fsync(fd) }

func position(fd int) (int64, error) { return unix.Seek(fd, 0, io.SeekCurrent) }

func pread(fd int, p []byte, offset int64) (int, error) {
	return retry(func() (int, error) { return unix.Pread(fd, p, offset) })
}

func write(fd int, p []byte, offset int64, appends bool) (int, error) {
	if appends {
		return retry(func() (int, error) { return unix.Write(fd, p) })
	}
	return retry(func() (int, error) { return unix.Pwrite(fd, p, offset) })
}

func readDirAt(p place) ([]Entry, error) {
	fd, err := openBeneath(p.mount.fd, p.rel, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return listAndClose(fd)
}

// ClearUmask makes this process create files with exactly the permissions that it asks for. An interpreter calls it
// when its worker is bound, and applies its guest's own umask.
func ClearUmask() { unix.Umask(0) }

func lockRange(fd int, kind LockKind, offset, length int64) error {
	types := [...]int16{Unlocked: unix.F_UNLCK, Shared: unix.F_RDLCK, Exclusive: unix.F_WRLCK}
	return unix.FcntlFlock(uintptr(fd), setOpenFileLock, &unix.Flock_t{Type: types[kind], Start: offset, Len: length})
}

func foreignOwner(dir int) *owner {
	var stat unix.Stat_t
	if unix.Geteuid() != 0 || unix.Fstat(dir, &stat) != nil || stat.Uid == 0 {
		return nil
	}
	return &owner{int(stat.Uid), int(stat.Gid)}
}

func chownAt(p place, to owner) error {
	return inParent(p, func(dir int, name string) error {
		return unix.Fchownat(dir, name, to.user, to.group, unix.AT_SYMLINK_NOFOLLOW)
	})
}
