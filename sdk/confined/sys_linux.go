package confined

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const searchFlags = unix.O_PATH | unix.O_DIRECTORY

const setOpenFileLock = unix.F_OFD_SETLK

// noOpenat2 is set on kernels before 5.6.
var noOpenat2 atomic.Bool

func openBeneath(dir int, rel string, flag int, mode uint32) (int, error) {
	if !noOpenat2.Load() {
		// Without O_NOFOLLOW a link at the end is ELOOP like any other, where with it O_DIRECTORY would give ENOTDIR.
		how := unix.OpenHow{
			Flags: uint64(flag | unix.O_CLOEXEC), Mode: uint64(mode),
			Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
		}
		fd, err := retry(func() (int, error) { return unix.Openat2(dir, rel, &how) })
		if err != unix.ENOSYS {
			return fd, err
		}
		noOpenat2.Store(true)
	}
	return openByElements(dir, rel, flag, mode)
}

func chmodAt(p place, mode fs.FileMode) error {
	return inParent(p, func(dir int, name string) error {
		err := unix.Fchmodat(dir, name, unixMode(mode), unix.AT_SYMLINK_NOFOLLOW)
		if err != unix.EOPNOTSUPP {
			return err
		}
		// Before Linux 6.6 the only chmod that can't be led away by a link goes through a descriptor's entry in /proc.
		fd, err := unix.Openat(dir, name, unix.O_PATH|openFlags, 0)
		if err != nil {
			return err
		}
		defer closeFD(fd)
		if info, err := fstat(fd); err != nil || info.IsSymlink() {
			return unix.ELOOP
		}
		return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), unixMode(mode))
	})
}

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// listAndClose parses the kernel's records itself, since os.File would stat an entry of unknown type by its path.
func listAndClose(fd int) (entries []Entry, err error) {
	defer closeFD(fd)
	const lengthAt, typeAt, nameAt = 16, 18, 19
	buf := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buf)
	for {
		n, err := retry(func() (int, error) { return unix.Getdents(fd, buf[:]) })
		if err != nil || n == 0 {
			return entries, err
		}
		for records := buf[:n]; len(records) > 0; {
			record := records[:binary.NativeEndian.Uint16(records[lengthAt:])]
			records = records[len(record):]
			name, _, _ := bytes.Cut(record[nameAt:], []byte{0})
			if string(name) == "." || string(name) == ".." {
				continue
			}
			stat := unix.Stat_t{Mode: uint32(record[typeAt]) << 12}
			if record[typeAt] == unix.DT_UNKNOWN && unix.Fstatat(fd, string(name), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
				continue
			}
			entries = append(entries, Entry{Name: string(name), Type: fileMode(stat.Mode).Type()})
		}
	}
}
