package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// errnos holds Node's name, Linux's number and Node's words for each error that a file can give.
var errnos = [...]struct {
	errno  syscall.Errno
	code   string
	number int
	words  string
}{
	{syscall.EIO, "EIO", 5, "i/o error"},
	{syscall.EPERM, "EPERM", 1, "operation not permitted"},
	{syscall.ENOENT, "ENOENT", 2, "no such file or directory"},
	{syscall.ENXIO, "ENXIO", 6, "no such device or address"},
	{syscall.EBADF, "EBADF", 9, "bad file descriptor"},
	{syscall.EACCES, "EACCES", 13, "permission denied"},
	{syscall.EBUSY, "EBUSY", 16, "resource busy or locked"},
	{syscall.EEXIST, "EEXIST", 17, "file already exists"},
	{syscall.EXDEV, "EXDEV", 18, "cross-device link not permitted"},
	{syscall.ENOTDIR, "ENOTDIR", 20, "not a directory"},
	{syscall.EISDIR, "EISDIR", 21, "illegal operation on a directory"},
	{syscall.EINVAL, "EINVAL", 22, "invalid argument"},
	{syscall.EMFILE, "EMFILE", 24, "too many open files"},
	{syscall.EFBIG, "EFBIG", 27, "file too large"},
	{syscall.ENOSPC, "ENOSPC", 28, "no space left on device"},
	{syscall.ESPIPE, "ESPIPE", 29, "invalid seek"},
	{syscall.EROFS, "EROFS", 30, "read-only file system"},
	{syscall.EMLINK, "EMLINK", 31, "too many links"},
	{syscall.EPIPE, "EPIPE", 32, "broken pipe"},
	{syscall.ENAMETOOLONG, "ENAMETOOLONG", 36, "name too long"},
	{syscall.ENOTEMPTY, "ENOTEMPTY", 39, "directory not empty"},
	{syscall.ELOOP, "ELOOP", 40, "too many symbolic links encountered"},
	{syscall.ENOTSUP, "ENOTSUP", 95, "operation not supported on socket"},
}

// systemError words a failed call as Node does. The paths are the file and any destination.
func (h *Host) systemError(err error, call string, paths ...string) error {
	if err == nil {
		return nil
	}
	if h.ctx.Err() != nil {
		h.vm.Abort(context.Canceled) // The failure is the stop itself, which the guest must not catch.
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	if errors.Is(err, fs.ErrClosed) {
		errno = syscall.EBADF
	}
	known := errnos[0]
	for _, candidate := range errnos {
		if candidate.errno == errno {
			known = candidate
		}
	}
	failure := &engine.Error{
		Message:    fmt.Sprintf("%s: %s, %s", known.code, known.words, call),
		Properties: []any{"errno", -known.number, "code", known.code, "syscall", call},
	}
	for i, name := range paths {
		failure.Message += [...]string{" '", " -> '"}[i] + name + "'"
		failure.Properties = append(failure.Properties, [...]string{"path", "dest"}[i], name)
	}
	return failure
}
