package native

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const maxDescriptors = 4096

// descriptor is an open file or stream. A direction that it lacks is nil.
type descriptor struct {
	reader io.Reader
	writer io.Writer
	file   *confined.File
	path   string
}

func (h *Host) descriptorFunctions() map[string]engine.Func {
	return map[string]engine.Func{
		"open": h.open, "close": h.close, "read": h.read, "write": h.write, "readAll": h.readAll,
		"fstat": h.fstat, "copyData": h.copyData, "pathOf": h.pathOf,
		"ftruncate": h.onFile("ftruncate", func(d descriptor, a engine.Args) error { return d.file.Truncate(a.Int(1)) }),
		"fsync":     h.onFile("fsync", func(d descriptor, _ engine.Args) error { return d.file.Sync() }),
	}
}

func (h *Host) descriptor(fd int64, call string) (descriptor, error) {
	switch fd {
	case 0:
		return descriptor{reader: h.req.Stdin}, nil
	case 1:
		return descriptor{writer: h.req.Stdout}, nil
	case 2:
		return descriptor{writer: h.req.Stderr}, nil
	}
	d, ok := h.descriptors[fd]
	if !ok {
		return d, h.systemError(syscall.EBADF, call)
	}
	return d, nil
}

func (h *Host) onFile(call string, op func(descriptor, engine.Args) error) engine.Func {
	return func(a engine.Args) (any, error) {
		d, err := h.descriptor(a.Int(0), call)
		switch {
		case err != nil:
			return nil, err
		case d.file == nil:
			return nil, h.systemError(syscall.EINVAL, call)
		}
		return nil, h.systemError(op(d, a), call)
	}
}

// openFlags translates Linux's flags, which are the ones that guests see on any system.
func openFlags(linux int64) int {
	flags := [...]int{os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR}[linux&3]
	for bit, flag := range [...]int{6: os.O_CREATE, 7: os.O_EXCL, 9: os.O_TRUNC, 10: os.O_APPEND} {
		if linux>>bit&1 != 0 {
			flags |= flag
		}
	}
	return flags
}

func (h *Host) permissions(mode int64) fs.FileMode { return fs.FileMode(mode&^h.umask) & fs.ModePerm }

func (h *Host) open(a engine.Args) (any, error) {
	name := a.String(0)
	var d descriptor
	var err error
	switch {
	case len(h.descriptors) >= maxDescriptors:
		err = syscall.EMFILE
	case name == "/dev/stdin":
		d.reader = h.req.Stdin
	case name == "/dev/stdout":
		d.writer = h.req.Stdout
	case name == "/dev/stderr":
		d.writer = h.req.Stderr
	case name == "/dev/null":
		d.reader, d.writer = strings.NewReader(""), io.Discard
	case !h.allowFiles:
		err = syscall.EACCES
	default:
		d.file, err = h.files.OpenFile(name, openFlags(a.Int(1)), h.permissions(a.Int(2)))
		d.reader, d.writer, d.path = d.file, d.file, h.files.Abs(name)
	}
	if err != nil {
		return nil, h.systemError(err, "open", name)
	}
	if h.descriptors == nil {
		h.descriptors = map[int64]descriptor{}
	}
	fd := int64(3)
	for h.descriptors[fd] != (descriptor{}) {
		fd++
	}
	h.descriptors[fd] = d
	return fd, nil
}

func (h *Host) close(a engine.Args) (any, error) {
	d, err := h.descriptor(a.Int(0), "close")
	if delete(h.descriptors, a.Int(0)); err != nil || d.file == nil {
		return nil, err
	}
	return nil, h.systemError(d.file.Close(), "close")
}

// read fills a buffer from a position or, if that is negative, from where the file stands.
func (h *Host) read(a engine.Args) (any, error) {
	d, err := h.descriptor(a.Int(0), "read")
	if err != nil {
		return nil, err
	}
	n, into := 0, h.vm.Bytes(a.Value(1))
	switch position := a.Int(2); {
	case d.reader == nil:
		err = syscall.EBADF
	case position >= 0 && d.file != nil:
		n, err = d.file.ReadAt(into, position)
	default:
		n, err = d.reader.Read(into)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, h.systemError(err, "read")
}

// write takes a position as read does, if any, and writes everything.
func (h *Host) write(a engine.Args) (any, error) {
	d, err := h.descriptor(a.Int(0), "write")
	if err != nil {
		return nil, err
	}
	if d.writer == nil {
		return nil, h.systemError(syscall.EBADF, "write")
	}
	if a.Value(2).Float() >= 0 && d.file != nil {
		d.writer = io.NewOffsetWriter(d.file, a.Int(2))
	}
	data := a.Bytes(1)
	return len(data), h.systemError(h.inSteps(data, d.writer.Write), "write")
}

// readAll reads a file straight into the engine's memory, and a stream by way of Go's.
func (h *Host) readAll(a engine.Args) (any, error) {
	d, err := h.descriptor(a.Int(0), "read")
	switch {
	case err != nil:
		return nil, err
	case d.reader == nil:
		return nil, h.systemError(syscall.EBADF, "read")
	case d.file == nil:
		out := h.newSink()
		_, err := io.Copy(out, d.reader)
		if err != nil {
			return nil, h.systemError(err, "read")
		}
		return out.take(), nil
	}
	info, err := d.file.Stat()
	if err == nil && info.IsDir() {
		err = syscall.EISDIR
	}
	if err != nil {
		return nil, h.systemError(err, "read")
	}
	position, _ := d.file.Seek(0, io.SeekCurrent)
	size := max(info.Size()-position, 0)
	if size > engine.MaxBuffer {
		return nil, engine.Coded(engine.RangeError, "ERR_FS_FILE_TOO_LARGE",
			fmt.Sprintf("File size (%d) is greater than 2 GiB", size))
	}
	buffer, content := h.vm.NewBuffer(int(size))
	filled := 0
	err = h.inSteps(content, func(piece []byte) (int, error) {
		n, err := d.file.Read(piece)
		filled += n
		return n, err
	})
	if err == nil {
		return buffer, nil
	}
	shorter := h.vm.From(content[:filled]) // Someone cut the file meanwhile.
	if h.vm.Free(buffer); !errors.Is(err, io.EOF) {
		h.vm.Free(shorter)
		return nil, h.systemError(err, "read")
	}
	return shorter, nil
}

func (h *Host) copyData(a engine.Args) (any, error) {
	from, err := h.descriptor(a.Int(0), "copyfile")
	to, toErr := h.descriptor(a.Int(1), "copyfile")
	if err != nil || toErr != nil || from.reader == nil || to.writer == nil {
		return nil, h.systemError(syscall.EBADF, "copyfile")
	}
	for err == nil {
		h.vm.Poll()
		_, err = io.CopyN(to.writer, from.reader, step)
	}
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return nil, h.systemError(err, "copyfile")
}

func (h *Host) fstat(a engine.Args) (any, error) {
	d, err := h.descriptor(a.Int(0), "fstat")
	if err != nil {
		return nil, err
	}
	info := confined.NewInfo("", fs.ModeNamedPipe|0o600)
	if d.file != nil {
		if info, err = d.file.Stat(); err != nil {
			return nil, h.systemError(err, "fstat")
		}
	}
	return statFields(info), nil
}

// pathOf serves the calls that can be made only by name. It fails once that name is no longer the file's.
func (h *Host) pathOf(a engine.Args) (any, error) {
	call := a.String(1)
	d, err := h.descriptor(a.Int(0), call)
	if err != nil || d.file == nil {
		return "", err
	}
	opened, err := d.file.Stat()
	if named, gone := h.files.Stat(d.path); err == nil && (gone != nil || !named.SameFile(opened)) {
		err = syscall.ENOENT
	}
	return d.path, h.systemError(err, call)
}

// readInput starts a task that gives the next piece of standard input, which is empty at its end.
func (h *Host) readInput(engine.Args) (any, error) {
	stdin := h.req.Stdin
	return h.start(func() (any, error) {
		piece := make([]byte, 64<<10)
		n, err := io.ReadAtLeast(stdin, piece, 1)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return piece[:n], err
	}), nil
}
