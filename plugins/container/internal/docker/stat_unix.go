//go:build unix

package docker

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func ownerOf(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// changeTime is now for what is missing.
func changeTime(name string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(name, &stat) != nil {
		return time.Now()
	}
	return time.Unix(stat.Ctim.Unix())
}
