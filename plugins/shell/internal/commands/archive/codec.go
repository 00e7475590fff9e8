package archive

import (
	"bufio"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// codec is a compressed format.
type codec struct {
	name, magic string
	// suffix ends the name of a compressed file, and tarSuffix stands for ".tar" and that.
	suffix, tarSuffix string
	// notFormat is the complaint about other data.
	notFormat string
	reader    func(*bufio.Reader) (io.ReadCloser, error)
	// writer compresses at a level, or the usual one if that is 0. source is the file being compressed, or nil.
	writer func(to io.Writer, level int, source *confined.Info) (io.WriteCloser, error)
}

var (
	gzipCodec  = &codec{"gzip", "\x1f\x8b", ".gz", ".tgz", "not in gzip format", readGzip, writeGzip}
	xzCodec    = &codec{"xz", "\xfd7zXZ\x00", ".xz", ".txz", "File format not recognized", readXz, writeXz}
	zstdCodec  = &codec{"zstd", "\x28\xb5\x2f\xfd", ".zst", ".tzst", "unsupported format", readZstd, writeZstd}
	bzip2Codec = &codec{"bzip2", "BZh", ".bz2", ".tbz2", "is not a bzip2 file", readBzip2, writeBzip2}
	codecs     = [...]*codec{gzipCodec, xzCodec, zstdCodec, bzip2Codec}
)

const bufferSize = 64 << 10

func (c *codec) starts(in *bufio.Reader) bool {
	start, _ := in.Peek(len(c.magic))
	const skippableFrame = "\x2a\x4d\x18"
	return string(start) == c.magic || c == zstdCodec && strings.HasSuffix(string(start), skippableFrame)
}

// open returns the content of compressed data. Reading it fails once ctx ends, however far the data expands.
func (c *codec) open(ctx context.Context, in *bufio.Reader) (io.ReadCloser, error) {
	if _, err := in.Peek(1); err == io.EOF {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	} else if !c.starts(in) {
		return nil, errors.New(c.notFormat)
	}
	content, err := c.reader(in)
	return stoppable{ctx, content}, err
}

type stoppable struct {
	ctx context.Context
	io.ReadCloser
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.ReadCloser.Read(p)
}

// gzipMembers reads one member after another, and notes whether something else follows them.
type gzipMembers struct {
	*gzip.Reader
	in      *bufio.Reader
	garbage bool
}

func readGzip(in *bufio.Reader) (io.ReadCloser, error) {
	r, err := gzip.NewReader(in)
	if err != nil {
		return nil, err
	}
	r.Multistream(false)
	return &gzipMembers{Reader: r, in: in}, nil
}

func (m *gzipMembers) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if err != io.EOF {
		return n, err
	}
	if next, _ := m.in.Peek(2); string(next) != "\x1f\x8b" {
		m.garbage = strings.Trim(string(next), "\x00") != ""
		return n, io.EOF
	}
	err = m.Reset(m.in)
	m.Multistream(false)
	return n, err
}

func writeGzip(to io.Writer, level int, source *confined.Info) (io.WriteCloser, error) {
	if level == 0 {
		level = 6
	}
	w, err := gzip.NewWriterLevel(to, min(level, gzip.BestCompression))
	if err != nil {
		return nil, err
	}
	const unix = 3
	w.OS, w.ModTime = unix, time.Unix(0, 0)
	if source != nil {
		w.ModTime = source.ModTime()
		for _, c := range []byte(source.Name()) { // The library writes each character as one byte.
			w.Name += string(rune(c))
		}
	}
	return w, nil
}

func readXz(in *bufio.Reader) (io.ReadCloser, error) {
	r, err := xz.ReaderConfig{DictCap: 4096}.NewReader(in) // It grows to what the data asks for.
	return io.NopCloser(r), err
}

func writeXz(to io.Writer, level int, _ *confined.Info) (io.WriteCloser, error) {
	if level == 0 {
		level = 6
	}
	return xz.WriterConfig{DictCap: 1 << (17 + min(level, 7))}.NewWriter(to)
}

func readZstd(in *bufio.Reader) (io.ReadCloser, error) {
	r, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	if err != nil {
		return nil, err
	}
	return r.IOReadCloser(), nil
}

func writeZstd(to io.Writer, level int, _ *confined.Info) (io.WriteCloser, error) {
	if level == 0 {
		level = 3
	}
	return zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)), zstd.WithZeroFrames(true),
		zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(2<<20))
}

func readBzip2(in *bufio.Reader) (io.ReadCloser, error) {
	return io.NopCloser(bzip2.NewReader(in)), nil
}

func writeBzip2(io.Writer, int, *confined.Info) (io.WriteCloser, error) {
	return nil, errors.New("bzip2 can be read but not written; use gzip, xz or zstd")
}

// counter counts what passes through one of its two sides.
type counter struct {
	io.Reader
	io.Writer
	count *int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	*c.count += int64(n)
	return n, err
}

func (c counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	*c.count += int64(n)
	return n, err
}
