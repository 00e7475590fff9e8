// Package sqlitefs lets github.com/ncruces/go-sqlite3 keep its databases in a guest's confined files.
package sqlitefs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// FS gives SQLite the guest's files. Temporary files are kept in memory.
//
// A URI in ATTACH or VACUUM INTO can name another file system, so the connection's authorizer must refuse those.
type FS struct {
	Files *confined.FS
	Umask fs.FileMode
}

// Register returns the name to give as vfs in a database's URI, which is valid until done is called.
func (f *FS) Register() (name string, done func()) {
	name = fmt.Sprintf("guest%p", f)
	vfs.Register(name, f)
	return name, func() { vfs.Unregister(name) }
}

// Open implements [vfs.VFS].
func (f *FS) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if name == "" || flags&vfs.OPEN_DELETEONCLOSE != 0 {
		return &memoryFile{}, flags | vfs.OPEN_MEMORY, nil
	}
	mode := os.O_RDONLY
	if flags&vfs.OPEN_READWRITE != 0 {
		mode = os.O_RDWR
	}
	if flags&vfs.OPEN_CREATE != 0 {
		mode |= os.O_CREATE
	}
	if flags&vfs.OPEN_EXCLUSIVE != 0 {
		mode |= os.O_EXCL
	}
	file, err := f.Files.OpenFile(name, mode, 0o644&^f.Umask)
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) {
		flags = flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY
		if file, err = f.Files.Open(name); errors.Is(err, fs.ErrNotExist) && flags&vfs.OPEN_WAL != 0 {
			return &memoryFile{}, flags, nil // A log that is not there is empty.
		}
	}
	if err != nil {
		return nil, flags, sqlite3.CANTOPEN
	}
	return &diskFile{File: file, readOnly: flags&vfs.OPEN_READONLY != 0}, flags, nil
}

// Delete implements [vfs.VFS].
func (f *FS) Delete(name string, _ bool) error {
	err := f.Files.Unlink(name)
	if errors.Is(err, fs.ErrNotExist) {
		return sqlite3.IOERR_DELETE_NOENT
	}
	return err
}

// Access implements [vfs.VFS].
func (f *FS) Access(name string, _ vfs.AccessFlag) (bool, error) {
	info, err := f.Files.Stat(name)
	return err == nil && info.Size() > 0, nil
}

// FullPathname implements [vfs.VFS].
func (f *FS) FullPathname(name string) (string, error) {
	if resolved, err := f.Files.Realpath(name); err == nil {
		return resolved, nil
	}
	return f.Files.Abs(name), nil
}

// UsesWAL reports whether a database is in write-ahead mode. There is no shared memory here, so that works only after
// PRAGMA locking_mode = EXCLUSIVE.
func (f *FS) UsesWAL(name string) bool {
	file, err := f.Files.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var version [1]byte
	_, err = file.ReadAt(version[:], 18)
	return err == nil && version[0] == 2
}

// diskFile locks the bytes that SQLite's file format sets aside, so it can share a database with any other SQLite.
type diskFile struct {
	*confined.File
	readOnly bool
	level    vfs.LockLevel
}

const pendingByte, reservedByte, sharedStart, sharedLength = 1 << 30, 1<<30 + 1, 1<<30 + 2, 510

func (f *diskFile) hold(kind confined.LockKind, offset, length int64) error {
	if f.readOnly {
		kind = min(kind, confined.Shared)
	}
	err := f.File.Lock(kind, offset, length)
	if errors.Is(err, syscall.EAGAIN) {
		return sqlite3.BUSY
	}
	return err
}

func (f *diskFile) Lock(level vfs.LockLevel) (err error) {
	switch {
	case level <= f.level:
		return nil
	case level == vfs.LOCK_SHARED:
		if err = f.hold(confined.Shared, pendingByte, 1); err == nil {
			err = f.hold(confined.Shared, sharedStart, sharedLength)
			_ = f.hold(confined.Unlocked, pendingByte, 1) // Closing the file would release it too.
		}
	case level == vfs.LOCK_RESERVED:
		err = f.hold(confined.Exclusive, reservedByte, 1)
	default:
		if err = f.hold(confined.Exclusive, pendingByte, 1); err == nil {
			err = f.hold(confined.Exclusive, sharedStart, sharedLength)
		}
	}
	if err == nil {
		f.level = level
	}
	return err
}

func (f *diskFile) Unlock(level vfs.LockLevel) error {
	kind := confined.Unlocked
	if f.level = min(f.level, level); f.level == vfs.LOCK_SHARED {
		kind = confined.Shared
	}
	return errors.Join(f.hold(kind, sharedStart, sharedLength), f.hold(confined.Unlocked, pendingByte, 2))
}

func (f *diskFile) CheckReservedLock() (bool, error) {
	if f.level >= vfs.LOCK_RESERVED {
		return true, nil
	}
	if err := f.hold(confined.Shared, reservedByte, 1); err != nil {
		return true, nil //nolint:nilerr // Failing to take it is the answer.
	}
	return false, f.hold(confined.Unlocked, reservedByte, 1)
}

func (f *diskFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	if errors.Is(err, syscall.ENOSPC) {
		err = sqlite3.FULL
	}
	return n, err
}

func (f *diskFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f *diskFile) Sync(vfs.SyncFlag) error { return f.File.Sync() }
func (*diskFile) SectorSize() int           { return 4096 }

func (*diskFile) DeviceCharacteristics() vfs.DeviceCharacteristic {
	return vfs.IOCAP_POWERSAFE_OVERWRITE | vfs.IOCAP_SUBPAGE_READ
}

type memoryFile struct{ content []byte }

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	n := copy(p, f.content[min(offset, int64(len(f.content))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	if missing := offset + int64(len(p)) - int64(len(f.content)); missing > 0 {
		f.content = append(f.content, make([]byte, missing)...)
	}
	return copy(f.content[offset:], p), nil
}

func (f *memoryFile) Truncate(size int64) error {
	f.content = f.content[:min(size, int64(len(f.content)))]
	return nil
}

func (f *memoryFile) Size() (int64, error)                          { return int64(len(f.content)), nil }
func (*memoryFile) Close() error                                    { return nil }
func (*memoryFile) Sync(vfs.SyncFlag) error                         { return nil }
func (*memoryFile) Lock(vfs.LockLevel) error                        { return nil }
func (*memoryFile) Unlock(vfs.LockLevel) error                      { return nil }
func (*memoryFile) CheckReservedLock() (bool, error)                { return false, nil }
func (*memoryFile) SectorSize() int                                 { return 0 }
func (*memoryFile) DeviceCharacteristics() vfs.DeviceCharacteristic { return vfs.IOCAP_SUBPAGE_READ }
