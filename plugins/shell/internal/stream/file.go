// Package stream holds what a shell's descriptors refer to: pipes, files on disk, devices and the caller's streams.
package stream

import (
	"context"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// File is an open file that any number of descriptors share. It closes when the last of them lets go.
type File struct {
	device device
	users  atomic.Int32
}

type device interface {
	// take waits for input and shows some to use, which returns how much it has consumed. The rest stays for the
	// next reader, so `read` takes exactly one line without asking for a byte at a time.
	take(ctx context.Context, use func(data []byte) int) error
	write(ctx context.Context, data []byte) (int, error)
	close()
}

func newFile(d device) *File {
	f := &File{device: d}
	f.users.Store(1)
	return f
}

// Share counts one more user, who must call Release.
func (f *File) Share() *File {
	f.users.Add(1)
	return f
}

// Release lets go of the file, which may be nil.
func (f *File) Release() {
	if f != nil && f.users.Add(-1) == 0 {
		f.device.close()
	}
}

// Write writes all of data.
func (f *File) Write(ctx context.Context, data []byte) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return f.device.write(ctx, data)
}

// NoDelimiter makes ReadUntil stop only at its limit.
const NoDelimiter = -1

// ReadUntil appends input to dst up to and with the delimiter, or until it has added limit bytes. If the input ends
// first the error is io.EOF.
func (f *File) ReadUntil(ctx context.Context, dst []byte, delimiter, limit int) (_ []byte, err error) {
	found := false
	use := func(data []byte) int {
		data, found = through(data, delimiter, limit)
		dst, limit = append(dst, data...), limit-len(data)
		return len(data)
	}
	for !found && limit > 0 && err == nil {
		if err = ctx.Err(); err == nil {
			err = f.device.take(ctx, use)
		}
	}
	return dst, err
}

// ReadAll returns the rest of the input.
func (f *File) ReadAll(ctx context.Context) (string, error) {
	if p, ok := f.device.(readEnd); ok && p.capacity == unbounded {
		return p.all(ctx)
	}
	var text strings.Builder
	use := func(data []byte) int {
		text.Write(data)
		return len(data)
	}
	for ctx.Err() == nil {
		if err := f.device.take(ctx, use); err == io.EOF {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

// Ready reports whether a read would return at once.
func (f *File) Ready() bool {
	waits, ok := f.device.(interface{ ready() bool })
	return !ok || waits.ready()
}

// Stat describes the file.
func (f *File) Stat() (*confined.Info, error) {
	switch d := f.device.(type) {
	case *disk:
		return d.file.Stat()
	case generator:
		return confined.NewInfo("", fs.ModeDevice|fs.ModeCharDevice|0o666), nil
	}
	return confined.NewInfo("", fs.ModeNamedPipe|0o600), nil
}

// Handle returns the file as commands see it, which fails once ctx ends. It borrows the caller's share.
func (f *File) Handle(ctx context.Context) command.File { return (&handle{ctx: ctx, file: f}).typed() }

// Owned is Handle, but takes over the caller's share, which Close releases.
func (f *File) Owned(ctx context.Context) command.File {
	return (&handle{ctx: ctx, file: f, owns: true}).typed()
}

type handle struct {
	ctx    context.Context
	file   *File
	owns   bool
	closed atomic.Bool
}

func (h *handle) typed() command.File {
	if d, ok := h.file.device.(*disk); ok {
		return diskHandle{h, diskMethods{d.file}}
	}
	return h
}

func (h *handle) Read(p []byte) (n int, err error) {
	if err := h.ctx.Err(); err != nil || len(p) == 0 {
		return 0, err
	}
	if direct, ok := h.file.device.(io.Reader); ok {
		return direct.Read(p)
	}
	err = h.file.device.take(h.ctx, func(data []byte) int {
		n = copy(p, data)
		return n
	})
	return n, err
}

func (h *handle) Write(p []byte) (int, error) { return h.file.Write(h.ctx, p) }

func (h *handle) Stat() (*confined.Info, error) { return h.file.Stat() }

func (h *handle) Close() error {
	if h.owns && !h.closed.Swap(true) {
		h.file.Release()
	}
	return nil
}

func (h *handle) shared() *File { return h.file.Share() }

// diskHandle has the methods of a handle, and below those the rest of a confined.File's.
type diskHandle struct {
	*handle
	diskMethods
}

type diskMethods struct{ *confined.File }
