package catalog

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// lockedByte lies past the state, since Windows keeps others from reading what is locked.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{Offset: stateSize} }

func lockFile(file *os.File, alone bool) error {
	how := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if alone {
		how |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), how, 0, 1, 0, lockedByte())
	if err == windows.ERROR_LOCK_VIOLATION {
		return ErrLocked
	}
	return err
}

func unlockFile(file *os.File) error {
	return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}

// isUnlinked is never so, because Windows removes no file that is open.
func isUnlinked(fs.FileInfo) bool { return false }
