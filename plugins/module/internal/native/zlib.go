package native

import (
	"errors"
	"hash/crc32"
	"io"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

func (h *Host) zlibFunctions() map[string]engine.Func {
	return map[string]engine.Func{
		"newCompressor": h.newCompressor, "compress": h.compress,
		"newDecompressor": h.newDecompressor, "decompress": h.decompress,
		"crc32": func(a engine.Args) (any, error) {
			return int64(crc32.Update(uint32(a.Int(1)), crc32.IEEETable, a.Bytes(0))), nil
		},
	}
}

type compressor struct {
	out    *sink
	writer interface {
		io.WriteCloser
		Flush() error
	}
}

func (h *Host) newCompressor(a engine.Args) (any, error) {
	c, level := &compressor{out: h.newSink()}, int(a.Int(1))
	var err error
	switch a.String(0) {
	case "gzip":
		var writer *gzip.Writer
		if writer, err = gzip.NewWriterLevel(c.out, level); err == nil {
			writer.OS, writer.ModTime = 3, time.Unix(0, 0) // As zlib writes them.
		}
		c.writer = writer
	case "zlib":
		c.writer, err = zlib.NewWriterLevel(c.out, level)
	case "brotli":
		c.writer = brotli.NewWriterLevel(c.out, level)
	default:
		c.writer, err = flate.NewWriter(c.out, level)
	}
	if err != nil {
		return nil, err
	}
	return h.keep(c), nil
}

// compress takes data, and then "flush", "end" or nothing. It returns the output so far.
func (h *Host) compress(a engine.Args) (any, error) {
	c, ok := h.handles[a.Int(0)].(*compressor)
	if !ok {
		return nil, errStaleHandle
	}
	err := h.inSteps(a.Bytes(1), func(piece []byte) (int, error) {
		return c.writer.Write(piece[:min(len(piece), 128<<10)]) // Brotli's best is slow.
	})
	switch a.String(2) {
	case "flush":
		err = errors.Join(err, c.writer.Flush())
	case "end":
		delete(h.handles, a.Int(0))
		err = errors.Join(err, c.writer.Close())
	}
	if err != nil {
		return nil, err
	}
	return c.out.take(), nil
}
