//go:build !linux && !darwin

package confined

import (
	"errors"
	"io/fs"
	"time"
)

// Supported reports whether this system has what a confined file system needs.
const Supported = false

// No mount can be opened here, so nothing after openRoot is ever reached.

var errNoSystem = errors.ErrUnsupported

func openDirAt(place) (int, error)                { return 0, errNoSystem }
func lstatIn(int, string, *Info) error            { return errNoSystem }
func openRoot(string, bool) (int, error)          { return 0, errNoSystem }
func openAt(place, int, fs.FileMode) (int, error) { return 0, errNoSystem }
func lstatAt(place) (*Info, error)                { return nil, errNoSystem }
func fstat(int) (*Info, error)                    { return nil, errNoSystem }
func readlinkAt(place) (string, error)            { return "", errNoSystem }
func readDirAt(place) ([]Entry, error)            { return nil, errNoSystem }
func accessAt(place, Permission) error            { return errNoSystem }
func mkdirAt(place, fs.FileMode) error            { return errNoSystem }
func symlinkAt(string, place) error               { return errNoSystem }
func linkAt(_, _ place) error                     { return errNoSystem }
func renameAt(_, _ place) error                   { return errNoSystem }
func unlinkAt(place, bool) error                  { return errNoSystem }
func chmodAt(place, fs.FileMode) error            { return errNoSystem }
func lockRange(int, LockKind, int64, int64) error { return errNoSystem }
func chtimesAt(_ place, _, _ time.Time) error     { return errNoSystem }
func foreignOwner(int) *owner                     { return nil }
func chownAt(place, owner) error                  { return errNoSystem }
func closeFD(int)                                 {}
func fchmod(int, fs.FileMode) error               { return errNoSystem }
func ftruncate(int, int64) error                  { return errNoSystem }
func fsync(int) error                             { return errNoSystem }
func position(int) (int64, error)                 { return 0, errNoSystem }
func pread(int, []byte, int64) (int, error)       { return 0, errNoSystem }
func write(int, []byte, int64, bool) (int, error) { return 0, errNoSystem }

// ClearUmask does nothing on a system with no umask.
func ClearUmask() {}
