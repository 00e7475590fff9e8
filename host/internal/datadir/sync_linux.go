package datadir

import (
	"os"

	"golang.org/x/sys/unix"
)

// SyncDisk returns once all that was written to dir's file system is on the disk. For more than a few files that is far
// quicker than a sync of each.
func SyncDisk(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Syncfs(int(file.Fd()))
}
