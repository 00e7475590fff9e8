package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
)

const packSignature = "PACK\x00\x00\x00\x02"

// sealed writes a file that ends in the hash of the rest. The buffer keeps the first error of writing.
func sealed(to io.Writer, write func(out *bufio.Writer) error) error {
	hash := sha1.New()
	out := bufio.NewWriterSize(io.MultiWriter(to, hash), 64<<10)
	if err := cmp.Or(write(out), out.Flush()); err != nil {
		return err
	}
	_, err := to.Write(hash.Sum(nil))
	return err
}

func writeWord(out *bufio.Writer, n uint32) {
	out.Write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), n))
}

// WritePack writes a pack of some objects, with no deltas.
func (r *Repository) WritePack(ctx context.Context, to io.Writer, ids []ID) error {
	return sealed(to, func(out *bufio.Writer) error {
		out.WriteString(packSignature)
		writeWord(out, uint32(len(ids)))
		for _, id := range ids {
			o, err := r.Read(id)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			size := uint64(len(o.Content))
			header := []byte{byte(slices.Index(kindsByCode[:], o.Kind))<<4 | byte(size&0x0f)}
			if size > 0x0f {
				header = binary.AppendUvarint([]byte{header[0] | 0x80}, size>>4)
			}
			out.Write(header)
			if err := r.deflate(out, o.Content); err != nil {
				return err
			}
		}
		return nil
	})
}

// checksums reads a received pack again, for the CRC of each entry, and returns its hash if that is the one it ends in.
func (v *receiver) checksums(end int64) (stated ID, err error) {
	hash := sha1.New()
	in := bufio.NewReaderSize(io.TeeReader(io.NewSectionReader(v.pack.data, 0, end), hash), 256<<10)
	_, err = in.Discard(len(packSignature) + 4)
	for i := range v.entries {
		e, next := &v.entries[i], end
		if i+1 < len(v.entries) {
			next = v.entries[i+1].offset
		}
		for left := next - e.offset; left > 0 && err == nil; {
			var piece []byte
			piece, err = in.Peek(int(min(left, int64(in.Size()/2))))
			e.crc, left = crc32.Update(e.crc, crc32.IEEETable, piece), left-int64(len(piece))
			_, _ = in.Discard(len(piece)) // It is in the buffer.
		}
	}
	_, readErr := v.pack.data.ReadAt(stated[:], end)
	if err = cmp.Or(err, readErr); err == nil && stated != ID(hash.Sum(nil)) {
		err = errors.New("the pack is corrupt: its checksum is wrong")
	}
	return stated, err
}

// writePackIndex writes an index of version 2.
func writePackIndex(to io.Writer, entries []arrival, checksum ID) error {
	slices.SortFunc(entries, func(a, b arrival) int { return bytes.Compare(a.id[:], b.id[:]) })
	return sealed(to, func(out *bufio.Writer) error {
		out.WriteString(packIndexSignature)
		count := 0
		for first := range 256 {
			for count < len(entries) && int(entries[count].id[0]) == first {
				count++
			}
			writeWord(out, uint32(count))
		}
		for i := range entries {
			out.Write(entries[i].id[:])
		}
		for _, e := range entries {
			writeWord(out, e.crc)
		}
		var far []byte // The offsets that need eight bytes.
		for _, e := range entries {
			if e.offset <= math.MaxInt32 {
				writeWord(out, uint32(e.offset))
				continue
			}
			writeWord(out, 1<<31|uint32(len(far)/8))
			far = binary.BigEndian.AppendUint64(far, uint64(e.offset))
		}
		out.Write(append(far, checksum[:]...))
		return nil
	})
}
