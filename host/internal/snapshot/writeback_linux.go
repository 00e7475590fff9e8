package snapshot

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is only a hint. The sync that follows reports any failure.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
