//go:build linux || darwin

package proc

import "golang.org/x/sys/unix"

// FreeSpace returns how many bytes a plain user could still add to the file system that holds dir.
func FreeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), err //nolint:unconvert // Bsize's type differs between systems.
}
