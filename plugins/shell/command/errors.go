package command

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// Reason words the cause of err as the C library does, such as "No such file or directory".
func Reason(err error) string {
	var errno syscall.Errno
	if errors.As(err, &errno) {
		text := errno.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err.Error()
	}
	return err.Error()
}

// Message words err for standard error. A bare [fs.PathError] becomes "path: Reason"; an error that wraps one has
// chosen its own words.
func Message(err error) string {
	switch err := err.(type) { //nolint:errorlint // Only the outermost error is reworded.
	case *fs.PathError:
		return err.Path + ": " + Reason(err)
	case syscall.Errno:
		return Reason(err)
	default:
		return err.Error()
	}
}
