// Package lines reads lines, or records with any other delimiter, without copying them. Memory grows only with the
// longest line.
package lines

import (
	"bytes"
	"io"
	"sync"
)

const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Reader splits a stream. What it returns is valid until the next call that may read, and may be changed in place.
type Reader struct {
	// Delimiter ends each line. It may be changed between lines.
	Delimiter byte

	source     io.Reader
	pooled     *[bufferSize]byte
	buffer     []byte
	start, end int
	err        error
	terminated bool
}

// NewReader returns a reader of lines that end in delimiter. Call Release when done with it.
func NewReader(source io.Reader, delimiter byte) *Reader {
	pooled := buffers.Get().(*[bufferSize]byte)
	return &Reader{Delimiter: delimiter, source: source, pooled: pooled, buffer: pooled[:]}
}

// Reset starts on another stream, with the same buffer.
func (r *Reader) Reset(source io.Reader) { r.source, r.start, r.end, r.err = source, 0, 0, nil }

// Release gives the buffer up for reuse. Nothing that the reader returned may be used afterwards.
func (r *Reader) Release() {
	if r.pooled != nil {
		buffers.Put(r.pooled)
		*r = Reader{err: io.EOF}
	}
}

// Next returns the next line without its delimiter, or false at the end of the stream or after an error.
func (r *Reader) Next() (line []byte, ok bool) {
	for searched := 0; ; {
		rest := r.buffer[r.start:r.end]
		if i := bytes.IndexByte(rest[searched:], r.Delimiter); i >= 0 {
			i += searched
			r.start += i + 1
			r.terminated = true
			return rest[:i:i], true
		}
		if searched = len(rest); !r.Fill() {
			return r.last()
		}
	}
}

func (r *Reader) last() ([]byte, bool) {
	rest := r.Buffered()
	r.start = r.end
	if len(rest) == 0 || r.err != io.EOF {
		return nil, false
	}
	r.terminated = false
	return rest, true
}

// Terminated reports whether the last line returned had its delimiter.
func (r *Reader) Terminated() bool { return r.terminated }

// More reports whether anything is left. It may have to read.
func (r *Reader) More() bool { return r.start < r.end || r.Fill() }

// Buffered returns what has been read and not yet returned. With Fill and Discard, it serves a caller who has its own
// idea of a record.
func (r *Reader) Buffered() []byte { return r.buffer[r.start:r.end:r.end] }

// Discard drops the first n buffered bytes.
func (r *Reader) Discard(n int) { r.start += n }

// Fill adds to the buffered bytes, or returns false at the end of the stream or after an error.
func (r *Reader) Fill() bool {
	if r.err != nil {
		return false
	}
	if r.start > 0 {
		r.start, r.end = 0, copy(r.buffer, r.Buffered())
	}
	if r.end > len(r.buffer)/4*3 {
		grown := make([]byte, 2*len(r.buffer))
		copy(grown, r.Buffered())
		r.buffer = grown
	}
	for r.err == nil {
		var n int
		n, r.err = r.source.Read(r.buffer[r.end:])
		if r.end += n; n > 0 {
			return true
		}
	}
	return false
}

// Err returns the error that ended the stream, or nil if it just ended.
func (r *Reader) Err() error {
	if r.err == io.EOF {
		return nil
	}
	return r.err
}

// Each calls use for each line of source, and returns the first error of either.
func Each(source io.Reader, delimiter byte, use func(line []byte, terminated bool) error) error {
	r := NewReader(source, delimiter)
	defer r.Release()
	for line, ok := r.Next(); ok; line, ok = r.Next() {
		if err := use(line, r.terminated); err != nil {
			return err
		}
	}
	return r.Err()
}

// EachChunk calls use for each piece of source as it is read, and returns the first error of either.
func EachChunk(source io.Reader, use func(chunk []byte) error) error {
	r := NewReader(source, 0)
	defer r.Release()
	for r.Fill() {
		chunk := r.Buffered()
		r.Discard(len(chunk))
		if err := use(chunk); err != nil {
			return err
		}
	}
	return r.Err()
}

// Copy is [io.Copy] with a buffer that is reused.
func Copy(to io.Writer, source io.Reader) error {
	return EachChunk(source, func(chunk []byte) error {
		_, err := to.Write(chunk)
		return err
	})
}
