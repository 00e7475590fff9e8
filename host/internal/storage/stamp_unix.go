//go:build unix

package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// changeStamp is the part of a file's state that nobody can set back.
func changeStamp(file *os.File) any {
	var stat unix.Stat_t
	_ = unix.Fstat(int(file.Fd()), &stat) // The file has just been described.
	return [...]any{stat.Ino, stat.Ctim}
}
