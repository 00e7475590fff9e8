package stream

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Changes counts the moments at which a file may have changed, after which what was read ahead of it is stale.
type Changes struct {
	toAny atomic.Uint32
	// toSome counts the writes to the files whose inodes share a remainder.
	toSome [31]atomic.Uint32
}

// Note says that any file may have changed.
func (c *Changes) Note() { c.toAny.Add(1) }

type disk struct {
	file    *confined.File
	changes *Changes
	writes  atomic.Pointer[atomic.Uint32]

	mu sync.Mutex
	// ahead is a copy of the file from aheadAt, made when the count of changes was aheadAsOf.
	ahead     []byte
	aheadAt   int64
	aheadAsOf uint32
}

// Disk takes over an open file.
func Disk(file *confined.File, changes *Changes) *File {
	return newFile(&disk{file: file, changes: changes})
}

func (d *disk) writeCount() *atomic.Uint32 {
	count := d.writes.Load()
	if count == nil {
		count = &d.changes.toAny
		if info, err := d.file.Stat(); err == nil {
			count = &d.changes.toSome[info.Inode%uint64(len(d.changes.toSome))]
		}
		d.writes.Store(count)
	}
	return count
}

func (d *disk) Read(p []byte) (int, error) { return d.file.Read(p) }

// take leaves the file's own offset just after what was consumed. Moving it costs no system call.
func (d *disk) take(_ context.Context, use func([]byte) int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	offset, err := d.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	changes := d.changes.toAny.Load() + d.writeCount().Load()
	if changes != d.aheadAsOf || offset < d.aheadAt || offset >= d.aheadAt+int64(len(d.ahead)) {
		// Read far ahead only while nothing keeps making it stale.
		size := 512
		if changes == d.aheadAsOf {
			size = min(max(size, 4*len(d.ahead)), 64<<10)
		}
		if cap(d.ahead) < size {
			d.ahead = make([]byte, size)
		}
		n, err := d.file.Read(d.ahead[:size])
		if d.ahead, d.aheadAt, d.aheadAsOf = d.ahead[:n], offset, changes; n == 0 {
			return err
		}
	}
	_, err = d.file.Seek(offset+int64(use(d.ahead[offset-d.aheadAt:])), io.SeekStart)
	return err
}

func (d *disk) write(_ context.Context, data []byte) (int, error) {
	defer d.writeCount().Add(1)
	return d.file.Write(data)
}

func (d *disk) close() { _ = d.file.Close() } // Writes are not buffered, so each has reported its own failure.
