package store

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const (
	packIndexSignature = "\xfftOc\x00\x00\x00\x02"
	idSize             = len(ID{})
	namesStart         = 8 + 256*4
	// maxChain is above the longest chain of deltas that git makes, and maxBaseBytes bounds the cache of their bases.
	maxChain     = 10_000
	maxBaseBytes = 32 << 20
)

// pack is a pack file and its index, of version 2. Names are read one first byte at a time, as they are needed.
type pack struct {
	index, data *confined.File
	fanout      [256]uint32
	names       [256][]byte
	// arriving stands in for the index while the pack is being received.
	arriving map[ID]int64
}

// packed is the place of an object.
type packed struct {
	pack   *pack
	offset int64
}

func openPack(files *confined.FS, stem string) (p *pack, err error) {
	p = &pack{}
	if p.index, err = files.Open(stem + ".idx"); err != nil {
		return nil, err
	}
	var header [namesStart]byte
	_, readErr := p.index.ReadAt(header[:], 0)
	info, statErr := p.index.Stat()
	for i := range p.fanout {
		p.fanout[i] = binary.BigEndian.Uint32(header[8+4*i:])
	}
	if err = cmp.Or(readErr, statErr); err == nil && (string(header[:8]) != packIndexSignature ||
		!slices.IsSorted(p.fanout[:]) || int64(p.fanout[255])*int64(idSize) > info.Size()) {
		err = errors.New("not a pack index of version 2")
	}
	if err == nil {
		p.data, err = files.Open(stem + ".pack")
	}
	if err != nil {
		_ = p.index.Close()
	}
	return p, err
}

func (p *pack) close() { _, _ = p.index.Close(), p.data.Close() }

// search returns the names from the first that is not below id to the last with its first byte, and that position.
func (p *pack) search(id ID) (names []byte, position int64) {
	first := id[0]
	if first > 0 {
		position = int64(p.fanout[first-1])
	}
	if p.names[first] == nil {
		p.names[first] = make([]byte, (int64(p.fanout[first])-position)*int64(idSize))
		_, _ = p.index.ReadAt(p.names[first], namesStart+position*int64(idSize)) // What is not read is not found.
	}
	names = p.names[first]
	i := sort.Search(len(names)/idSize, func(i int) bool { return bytes.Compare(names[i*idSize:][:idSize], id[:]) >= 0 })
	return names[i*idSize:], position + int64(i)
}

func (p *pack) from(least ID, count int) (ids []ID) {
	names, _ := p.search(least)
	for name := range slices.Chunk(names[:min(len(names), count*idSize)], idSize) {
		ids = append(ids, ID(name))
	}
	return ids
}

func (p *pack) find(id ID) (offset int64, ok bool) {
	if p.index == nil {
		offset, ok = p.arriving[id]
		return offset, ok
	}
	names, position := p.search(id)
	if !bytes.HasPrefix(names, id[:]) {
		return 0, false
	}
	var word [8]byte
	count := int64(p.fanout[255])
	offsets := namesStart + count*int64(idSize+4)
	_, err := p.index.ReadAt(word[:4], offsets+4*position)
	if offset = int64(binary.BigEndian.Uint32(word[:])); offset > math.MaxInt32 {
		_, err = p.index.ReadAt(word[:], offsets+4*count+8*(offset&math.MaxInt32))
		offset = int64(binary.BigEndian.Uint64(word[:]))
	}
	return offset, err == nil
}

var errBadDelta = errors.New("bad delta")

func (r *Repository) readPacked(place packed) (Object, error) {
	type link struct {
		base  packed
		delta []byte
	}
	var chain []link
	o, cached := r.bases[place]
	for !cached {
		entry, base, err := r.readEntry(place)
		if err != nil || len(chain) == maxChain {
			return o, cmp.Or(err, errBadDelta)
		}
		o = entry
		if base.pack == nil {
			break
		}
		chain, place = append(chain, link{base, entry.Content}), base
		o, cached = r.bases[place]
	}
	for _, step := range slices.Backward(chain) {
		r.remember(step.base, o)
		var err error
		if o.Content, err = applyDelta(o.Content, step.delta); err != nil {
			return o, err
		}
	}
	return o, nil
}

func (r *Repository) remember(place packed, o Object) {
	if _, known := r.bases[place]; known {
		return
	}
	if r.baseBytes += cap(o.Content); r.bases == nil || r.baseBytes > maxBaseBytes {
		r.bases, r.baseBytes = map[packed]Object{}, cap(o.Content)
	}
	r.bases[place] = o
}

// The codes of a pack's entries: one for each kind, and two for deltas.
const offsetDelta, nameDelta = 6, 7

var kindsByCode = [8]Kind{1: CommitKind, 2: TreeKind, 3: BlobKind, 4: TagKind}

// entryHeader is what comes before an entry's compressed content. A delta names its base by one of the last two.
type entryHeader struct {
	code       byte
	size       uint64
	baseOffset int64
	baseID     ID
}

func readEntryHeader(in *bufio.Reader, offset int64) (h entryHeader, err error) {
	first, err := in.ReadByte()
	h.code, h.size = first>>4&7, uint64(first&0x0f)
	if first >= 0x80 {
		var more uint64
		more, err = binary.ReadUvarint(in)
		h.size |= min(more, MaxObject) << 4
	}
	switch {
	case err != nil:
	case h.code == offsetDelta:
		h.baseOffset = offset - int64(readOffset(in))
	case h.code == nameDelta:
		_, err = io.ReadFull(in, h.baseID[:])
	case kindsByCode[h.code] == "":
		err = errors.New("unknown type of object")
	}
	return h, err
}

// readEntry returns an object, or a delta and the place of its base.
func (r *Repository) readEntry(place packed) (o Object, base packed, err error) {
	if place.offset <= 0 {
		return o, base, errBadDelta
	}
	in := r.buffer(io.NewSectionReader(place.pack.data, place.offset, math.MaxInt64-place.offset))
	h, err := readEntryHeader(in, place.offset)
	o.Kind = kindsByCode[h.code]
	switch h.code {
	case offsetDelta:
		base = packed{place.pack, h.baseOffset}
	case nameDelta:
		base.pack = place.pack
		base.offset, _ = place.pack.find(h.baseID)
	}
	if err = cmp.Or(err, r.startInflating(in)); err == nil {
		o.Content, err = r.inflate(h.size)
	}
	return o, base, err
}

// readOffset reads a number in the form that packs and the index share, with its most significant part first.
func readOffset(in io.ByteReader) (n uint64) {
	for range 9 {
		c, err := in.ReadByte()
		n |= uint64(c & 0x7f)
		if err != nil || c < 0x80 {
			break
		}
		n = (n + 1) << 7
	}
	return n
}

func applyDelta(base, delta []byte) ([]byte, error) {
	in := bytes.NewBuffer(delta)
	baseSize, _ := binary.ReadUvarint(in)
	size, err := binary.ReadUvarint(in)
	if err != nil || baseSize != uint64(len(base)) {
		return nil, errBadDelta
	} else if size > MaxObject {
		return nil, errTooLarge
	}
	out := make([]byte, 0, min(size, 16<<20))
	for in.Len() > 0 && uint64(len(out)) <= size {
		op, _ := in.ReadByte()
		if op < 0x80 {
			out = append(out, in.Next(int(op))...)
			continue
		}
		var fields uint64 // four bytes of offset, then three of length
		for i := range 7 {
			if op>>i&1 != 0 {
				c, _ := in.ReadByte()
				fields |= uint64(c) << (8 * i)
			}
		}
		start, length := fields&math.MaxUint32, cmp.Or(fields>>32, 0x10000)
		if start+length > baseSize {
			return nil, errBadDelta
		}
		out = append(out, base[start:start+length]...)
	}
	if uint64(len(out)) != size {
		return nil, errBadDelta
	}
	return out, nil
}
