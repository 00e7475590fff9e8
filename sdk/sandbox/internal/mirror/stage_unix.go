//go:build unix

package mirror

import (
	"crypto/rand"
	"io/fs"
	"os"
	"syscall"
)

// canRename changes nothing. Two bind mounts of one disk refuse renames too, and Linux says so before it looks for the file.
func canRename(fromDir, toDir string) bool {
	var from, to syscall.Stat_t
	missing := "/" + stagePrefix + rand.Text()
	return syscall.Stat(fromDir, &from) == nil && syscall.Stat(toDir, &to) == nil && from.Dev == to.Dev &&
		syscall.Rename(fromDir+missing, toDir+missing) == syscall.ENOENT
}

func copyOwner(name string, of fs.FileInfo) {
	if stat, ok := of.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
		_ = os.Chown(name, int(stat.Uid), int(stat.Gid)) // A disk that keeps no owners is no reason to fail.
	}
}
