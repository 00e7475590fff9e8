package confined

// LockKind is a way to hold a range of a file.
type LockKind uint8

// The kinds of lock.
const (
	Unlocked LockKind = iota
	Shared
	Exclusive
)

// Lock sets this open file's advisory lock on a range of bytes, which the record locks of other programs respect. It
// fails with [syscall.EAGAIN] rather than wait. An exclusive lock needs a file that is open for writing.
func (file *File) Lock(kind LockKind, offset, length int64) error {
	return file.use("lock", func() error { return lockRange(file.fd, kind, offset, length) })
}
