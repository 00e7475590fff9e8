package confined

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const searchFlags = unix.O_RDONLY | unix.O_DIRECTORY

const setOpenFileLock = 90 // F_OFD_SETLK

func openBeneath(dir int, rel string, flag int, mode uint32) (int, error) {
	return openByElements(dir, rel, flag, mode)
}

func chmodAt(p place, mode fs.FileMode) error {
	return inParent(p, func(dir int, name string) error {
		return unix.Fchmodat(dir, name, unixMode(mode), unix.AT_SYMLINK_NOFOLLOW)
	})
}

func listAndClose(fd int) (entries []Entry, err error) {
	dir := os.NewFile(uintptr(fd), "")
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		var stat unix.Stat_t
		if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			entries = append(entries, Entry{Name: name, Type: fileMode(uint32(stat.Mode)).Type()})
		}
	}
	return entries, err
}
