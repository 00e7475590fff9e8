package mirror

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/pierrec/lz4/v4"
)

// Changes travel in blocks, since a remote stream is far slower than LZ4. Each starts with four bytes for the size of
// what it holds and four for its own, which are equal if it is not compressed.
const blockHeader = 8

// blockWriter wants large writes, and makes a block of each.
type blockWriter struct {
	to         io.Writer
	compressor *lz4.Compressor
	buf        []byte
}

func (w *blockWriter) Write(p []byte) (written int, err error) {
	for plain := range slices.Chunk(p, chunkSize) {
		w.buf = slices.Grow(w.buf[:0], blockHeader+len(plain))[:blockHeader+len(plain)]
		size := w.pack(w.buf[blockHeader:], plain)
		binary.BigEndian.PutUint32(w.buf, uint32(len(plain)))
		binary.BigEndian.PutUint32(w.buf[4:], uint32(size))
		if _, err := w.to.Write(w.buf[:blockHeader+size]); err != nil {
			return written, err
		}
		written += len(plain)
	}
	return written, nil
}

// pack is given as much room as plain takes, and returns how much it used.
func (w *blockWriter) pack(room, plain []byte) int {
	const worthwhile = 1 << 10
	if len(plain) >= worthwhile {
		if w.compressor == nil {
			w.compressor = new(lz4.Compressor)
		}
		if size, err := w.compressor.CompressBlock(plain, room); err == nil && size > 0 && size < len(plain) {
			return size
		}
	}
	return copy(room, plain)
}

// blockReader believes no size that a blockWriter could not have written.
type blockReader struct {
	from                  io.Reader
	packed, plain, unread []byte
}

func (r *blockReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) next() error {
	var header [blockHeader]byte
	if _, err := io.ReadFull(r.from, header[:]); err != nil {
		return err
	}
	plainSize, size := binary.BigEndian.Uint32(header[:]), binary.BigEndian.Uint32(header[4:])
	if size == 0 || size > plainSize || plainSize > chunkSize {
		return fmt.Errorf("a block of %d bytes claims to hold %d", size, plainSize)
	}
	r.packed = slices.Grow(r.packed[:0], int(size))[:size]
	if _, err := io.ReadFull(r.from, r.packed); err != nil {
		return err
	}
	if size == plainSize {
		r.unread = r.packed
		return nil
	}
	r.plain = slices.Grow(r.plain[:0], int(plainSize))[:plainSize]
	if n, err := lz4.UncompressBlock(r.packed, r.plain); err != nil || n != len(r.plain) {
		return fmt.Errorf("a block of %d bytes does not hold the %d that it claims", size, plainSize)
	}
	r.unread = r.plain
	return nil
}
