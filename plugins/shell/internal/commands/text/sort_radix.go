package text

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
)

// item is a line of a batch. It holds no pointer, so that the collector has nothing to trace.
type item struct {
	// prefix holds the bytes that are being sorted on. Afterwards it is repeated for a line equal to the one before.
	prefix       uint64
	page, offset uint32
	// line and key are lengths. The record holds the line, its delimiter and its key.
	line, key uint32
}

// repeated is no prefix of any text, whose last byte is a length up to 8, or its inverse.
const repeated = 0x80

// batch is the lines that are held in memory. They lie in pages, which unlike one growing array are never copied.
type batch struct {
	pages   [][]byte
	items   []item
	scratch []item
	size    int64
}

func (b *batch) add(line []byte, delimiter byte, key []byte) {
	const itemCost, slack = 64, 8 // The slack lets prefix read eight bytes anywhere.
	last, need := len(b.pages)-1, len(line)+1+len(key)
	if last < 0 || cap(b.pages[last])-len(b.pages[last]) < need+slack {
		b.pages = append(b.pages, make([]byte, 0, max(need+slack, 4<<10<<min(len(b.pages), 8))))
		last++
	}
	page := b.pages[last]
	if len(b.items) == cap(b.items) {
		b.items = slices.Grow(b.items, len(b.items)+64)
	}
	b.items = append(b.items, item{0, uint32(last), uint32(len(page)), uint32(len(line)), uint32(len(key))})
	b.pages[last] = append(append(append(page, line...), delimiter), key...)
	b.size += int64(need + itemCost)
}

func (b *batch) clear() { b.pages, b.items, b.size = nil, b.items[:0], 0 }

func (b *batch) record(it item) []byte { return b.pages[it.page][it.offset:] }

// tie is a run of items that agree on their first depth bytes.
type tie struct {
	items  []item
	depth  int
	onLine bool
}

// sorted is a stable radix sort, seven bytes at a time, on the keys and then on the lines.
func (b *batch) sorted(ctx context.Context, o *ordering) ([]item, error) {
	b.scratch = slices.Grow(b.scratch[:0], len(b.items))[:len(b.items)]
	ties := []tie{{items: b.items, onLine: len(o.keys) == 0}}
	for len(ties) > 0 {
		t := ties[len(ties)-1]
		ties = ties[:len(ties)-1]
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var flip uint64
		if t.onLine && o.reverse {
			flip = ^flip
		}
		b.loadPrefixes(t, flip)
		sortByPrefix(t.items, b.scratch)
		for rest := t.items; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].prefix == rest[0].prefix {
				n++
			}
			switch {
			case n == 1:
			case byte(rest[0].prefix^flip) == 8:
				ties = append(ties, tie{rest[:n], t.depth + 7, t.onLine})
			case !t.onLine && o.byLine:
				ties = append(ties, tie{rest[:n], 0, true})
			default:
				for i := range rest[1:n] {
					rest[1+i].prefix = repeated
				}
			}
			rest = rest[n:]
		}
	}
	return b.items, nil
}

// loadPrefixes gives each item its next seven bytes, and then how many it has left, up to eight.
func (b *batch) loadPrefixes(t tie, flip uint64) {
	for i := range t.items {
		it := &t.items[i]
		start, length := int(it.line)+1, int(it.key)
		if t.onLine {
			start, length = 0, int(it.line)
		}
		left := min(length-t.depth, 8)
		word := binary.BigEndian.Uint64(b.record(*it)[start+t.depth:][:8])
		it.prefix = (word&^(^uint64(0)>>(8*min(left, 7))) | uint64(left)) ^ flip
	}
}

func sortByPrefix(items, scratch []item) {
	if len(items) <= 32 {
		for i, it := range items {
			for ; i > 0 && items[i-1].prefix > it.prefix; i-- {
				items[i] = items[i-1]
			}
			items[i] = it
		}
		return
	}
	var differing uint64
	for i := range items {
		differing |= items[i].prefix ^ items[0].prefix
	}
	if differing == 0 {
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var ends [256]int
	for i := range items {
		ends[byte(items[i].prefix>>shift)]++
	}
	start := 0
	for digit, count := range ends {
		ends[digit], start = start, start+count
	}
	for _, it := range items {
		end := &ends[byte(it.prefix>>shift)]
		scratch[*end] = it
		*end++
	}
	copy(items, scratch)
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			sortByPrefix(items[start:end], scratch)
		}
		start = end
	}
}
