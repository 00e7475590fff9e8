package confined

import (
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"sync"
	"syscall"
)

// File is an open regular file or directory. It is safe for concurrent use.
type File struct {
	name       string
	session    *session
	inode      inode
	sizeAtOpen int64
	appends    bool
	// above describes a directory above the mounts, which has no descriptor.
	above *Info

	mu     sync.Mutex
	fd     int
	offset int64
	closed bool
}

// OpenFile is [os.OpenFile] for the access modes, O_APPEND, O_CREATE, O_EXCL and O_TRUNC. It ignores other flags.
func (f *FS) OpenFile(name string, flag int, perm fs.FileMode) (file *File, err error) {
	flag &= os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREATE | os.O_EXCL | os.O_TRUNC
	const exclusive = os.O_CREATE | os.O_EXCL
	err = f.do(name, flag&exclusive != exclusive, func(p place) error {
		file, err = f.openAt(p, flag, perm)
		return err
	})
	if err != nil {
		return nil, pathError("open", name, err)
	}
	file.name = name
	return file, nil
}

func (f *FS) openAt(p place, flag int, perm fs.FileMode) (*File, error) {
	writes := flag&(os.O_WRONLY|os.O_RDWR|os.O_CREATE|os.O_TRUNC) != 0
	switch {
	case flag&os.O_CREATE != 0 && p.wantDir:
		return nil, syscall.EISDIR
	case writes && p.readOnly():
		return nil, f.whyNotWritable(p, flag)
	case p.mount == nil || p.hidden():
		info, err := f.lstatAt(p)
		return &File{session: f.session, above: info, fd: -1}, err
	}

	fd, err := f.openOrCreate(p, flag&^os.O_TRUNC, perm)
	if err != nil {
		return nil, err
	}
	file := &File{session: f.session, fd: fd, appends: flag&os.O_APPEND != 0}
	if err := file.admit(writes, flag&os.O_TRUNC != 0); err != nil {
		closeFD(fd)
		return nil, err
	}
	return file, nil
}

func (f *FS) whyNotWritable(p place, flag int) error {
	info, err := f.lstatAt(p)
	switch {
	case err == nil && info.IsDir():
		return syscall.EISDIR
	case err != nil && flag&os.O_CREATE == 0:
		return err
	}
	return syscall.EROFS
}

// openOrCreate opens in two steps, to know whether the file is new.
func (f *FS) openOrCreate(p place, flag int, perm fs.FileMode) (fd int, err error) {
	if flag&os.O_CREATE == 0 {
		return openAt(p, flag, 0)
	}
	if flag&os.O_EXCL == 0 {
		if fd, err = openAt(p, flag&^os.O_CREATE, 0); err != syscall.ENOENT {
			return fd, err
		}
	}
	err = f.session.spend(entryCost, func() error {
		fd, err = openAt(p, flag, perm)
		return handOver(p, err)
	})
	return fd, err
}

// admit checks what was opened, which was done without blocking in case it is a FIFO.
func (file *File) admit(writes, truncate bool) error {
	info, err := fstat(file.fd)
	if err != nil {
		return err
	}
	if !info.mode.IsRegular() && !info.IsDir() {
		return syscall.ENXIO
	}
	file.inode, file.sizeAtOpen = info.inode(), info.size
	// The kernel clears these bits on a write, but not for root.
	if writes && info.mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		if err := fchmod(file.fd, info.mode); err != nil {
			return err
		}
	}
	if truncate && info.size > 0 {
		if err := file.resize(info, 0); err != nil {
			return err
		}
	}
	return file.session.track(file)
}

// use runs op while the descriptor is certain to be open.
func (file *File) use(name string, op func() error) error {
	if err := file.session.enter(); err != nil {
		return pathError(name, file.name, err)
	}
	defer file.session.leave()
	file.mu.Lock()
	defer file.mu.Unlock()
	switch {
	case file.closed:
		return pathError(name, file.name, fs.ErrClosed)
	case file.above != nil:
		return pathError(name, file.name, syscall.EISDIR)
	}
	return pathError(name, file.name, op())
}

// Name returns the name that the file was opened by.
func (file *File) Name() string { return file.name }

// Stat describes the file.
func (file *File) Stat() (info *Info, err error) {
	if file.above != nil {
		return file.above, nil
	}
	err = file.use("stat", func() error {
		if info, err = fstat(file.fd); err == nil {
			info.name = path.Base(file.name)
		}
		return err
	})
	return info, err
}

func (file *File) Read(p []byte) (n int, err error) {
	err = file.use("read", func() error {
		n, err = pread(file.fd, p, file.offset)
		file.offset += int64(n)
		return err
	})
	if err == nil && n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

// ReadAt implements [io.ReaderAt].
func (file *File) ReadAt(p []byte, offset int64) (n int, err error) {
	err = file.use("read", func() error {
		for n < len(p) {
			more, err := pread(file.fd, p[n:], offset+int64(n))
			if err != nil || more == 0 {
				return err
			}
			n += more
		}
		return nil
	})
	if err == nil && n < len(p) {
		return n, io.EOF
	}
	return n, err
}

func (file *File) Write(p []byte) (n int, err error) {
	err = file.use("write", func() error {
		n, err = file.write(p, file.offset)
		file.offset += int64(n)
		if file.appends && err == nil {
			file.offset, err = position(file.fd)
		}
		return err
	})
	return n, err
}

// WriteAt implements [io.WriterAt]. On a file opened with O_APPEND it appends.
func (file *File) WriteAt(p []byte, offset int64) (n int, err error) {
	err = file.use("write", func() error {
		n, err = file.write(p, offset)
		return err
	})
	return n, err
}

func (file *File) write(p []byte, offset int64) (n int, err error) {
	if offset < 0 || offset > math.MaxInt64-int64(len(p)) {
		return 0, syscall.EFBIG
	}
	growth, err := file.growth(int64(len(p)), offset)
	if err != nil {
		return 0, err
	}
	err = file.session.spend(growth, func() error {
		for n < len(p) {
			more, err := write(file.fd, p[n:], offset+int64(n), file.appends)
			if err != nil {
				return err
			}
			n += more
		}
		return nil
	})
	return n, err
}

// growth returns the most that writing n bytes can add. It asks the kernel each time, because any other descriptor
// may have changed the size.
func (file *File) growth(n, offset int64) (int64, error) {
	if file.appends || !file.session.metered() {
		return n, nil
	}
	info, err := fstat(file.fd)
	switch {
	case err != nil:
		return 0, err
	case offset < info.size && info.size-info.stored() >= blockSize:
		return max(n, blockSize), nil // It may land in a hole.
	}
	return max(0, offset+n-info.size), nil
}

// Seek implements [io.Seeker].
func (file *File) Seek(offset int64, whence int) (int64, error) {
	err := file.use("seek", func() error {
		switch whence {
		case io.SeekCurrent:
			offset += file.offset
		case io.SeekEnd:
			info, err := fstat(file.fd)
			if err != nil {
				return err
			}
			offset += info.size
		}
		if offset < 0 {
			return syscall.EINVAL
		}
		file.offset = offset
		return nil
	})
	return offset, err
}

// Truncate sets the file's length.
func (file *File) Truncate(size int64) error {
	return file.use("truncate", func() error {
		info, err := fstat(file.fd)
		if err != nil {
			return err
		}
		return file.resize(info, size)
	})
}

func (file *File) resize(info *Info, size int64) error {
	if size < 0 {
		return syscall.EINVAL
	}
	growth := size - info.size
	if growth < 0 {
		growth = min(0, size-info.stored())
	}
	return file.session.spend(growth, func() error { return ftruncate(file.fd, size) })
}

// Sync returns once the content is on the disk.
func (file *File) Sync() error { return file.use("sync", func() error { return fsync(file.fd) }) }

// Close releases the file.
func (file *File) Close() error {
	if file.above != nil {
		return nil
	}
	return file.use("close", func() error {
		file.closed = true
		file.session.untrack(file)
		closeFD(file.fd)
		return nil
	})
}
