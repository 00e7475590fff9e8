package native

import (
	"bufio"
	"errors"
	"io"
	"iter"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// decompressor turns a reader, which pulls its input, into a coroutine that input can be pushed to.
type decompressor struct {
	input []byte
	last  bool
	// next returns a piece of output, or nil if more input is needed. When there is no more, err says why.
	next  func() ([]byte, bool)
	yield func([]byte) bool
	stop  func()
	err   error
}

func (d *decompressor) Read(p []byte) (int, error) {
	for len(d.input) == 0 {
		if d.last || !d.yield(nil) {
			return 0, io.EOF
		}
	}
	n := copy(p, d.input)
	d.input = d.input[n:]
	return n, nil
}

func (d *decompressor) run(format string) error {
	reader, err := openDecompressor(format, bufio.NewReaderSize(d, 32<<10))
	if err != nil {
		return err
	}
	piece := make([]byte, 64<<10)
	for {
		n, err := reader.Read(piece)
		switch {
		case n > 0 && !d.yield(piece[:n]):
			return nil
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func openDecompressor(format string, input *bufio.Reader) (io.Reader, error) {
	start, err := input.Peek(2)
	switch {
	case len(start) == 0:
		return nil, err
	case format == "gzip", format == "either" && string(start) == gzipMagic:
		m := &members{input: input}
		return m, m.begin()
	case format == "zlib", format == "either":
		return zlib.NewReader(input)
	case format == "brotli":
		return brotli.NewReader(input), nil
	default:
		return flate.NewReader(input), nil
	}
}

const gzipMagic = "\x1f\x8b"

// members reads one gzip member after another. As in Node, a zero after one starts padding, which is ignored.
type members struct {
	input  *bufio.Reader
	member gzip.Reader
}

func (m *members) begin() error {
	if start, _ := m.input.Peek(2); len(start) == 2 && string(start) != gzipMagic {
		return gzip.ErrHeader
	}
	err := m.member.Reset(m.input)
	m.member.Multistream(false)
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (m *members) Read(p []byte) (int, error) {
	n, err := m.member.Read(p)
	switch {
	case err != io.EOF:
		return n, err
	case n > 0: // Looking further may have to wait.
		return n, nil
	}
	if next, _ := m.input.Peek(1); len(next) == 0 || next[0] == 0 {
		return 0, io.EOF
	}
	return 0, m.begin()
}

func (h *Host) newDecompressor(a engine.Args) (any, error) {
	d, format := &decompressor{}, a.String(0)
	d.next, d.stop = iter.Pull(func(yield func([]byte) bool) {
		d.yield = yield
		d.err = d.run(format)
	})
	return h.keep(d), nil
}

// decompress takes data, whether it is the last, and how much output is enough for now. It returns that output, and
// whether there is more to come of the same data, for which the caller passes none.
func (h *Host) decompress(a engine.Args) (any, error) {
	d, ok := h.handles[a.Int(0)].(*decompressor)
	if !ok {
		return nil, errStaleHandle
	}
	if data := a.Bytes(1); len(data) > 0 {
		d.input = data
	}
	d.last = a.Bool(2)
	out := h.newSink()
	for int64(out.size) <= a.Int(3) {
		piece, running := d.next()
		if !running && d.err != nil {
			delete(h.handles, a.Int(0))
			h.vm.Free(out.take())
			return nil, zlibError(d.err)
		}
		if piece == nil {
			if d.input = nil; d.last {
				delete(h.handles, a.Int(0))
			}
			return []any{out.take(), false}, nil
		}
		_, _ = out.Write(piece)
	}
	d.input = append([]byte(nil), d.input...) // The guest's buffer may be gone by the next call.
	return []any{out.take(), true}, nil
}

func zlibError(err error) error {
	message, errno, code := "invalid compressed data", -3, "Z_DATA_ERROR"
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		message, errno, code = "unexpected end of file", -5, "Z_BUF_ERROR"
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zlib.ErrHeader):
		message = "incorrect header check"
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, zlib.ErrChecksum):
		message = "incorrect data check"
	}
	return &engine.Error{Message: message, Properties: []any{"errno", errno, "code", code}}
}
