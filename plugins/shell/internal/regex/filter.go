package regex

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxFilterCost is where looking for literals stops being faster than the DFA.
const maxFilterCost = 0.12

// filter finds the literals that a match needs, far faster than the DFA can read.
type filter struct {
	needles       []needle
	exact, prefix bool
}

// needle is a literal with the offsets of its two rarest bytes.
type needle struct {
	literal
	rare, second int
}

func newFilter(tree *node) *filter {
	found := required(tree)
	if found.cost() > maxFilterCost && (!found.exact || len(found.options) != 1 || found.options[0].text == "") {
		return nil
	}
	f := &filter{exact: found.exact, prefix: found.prefix}
	for _, option := range found.options {
		n := needle{literal: option}
		for i, c := range []byte(option.text) {
			if frequency(c) < frequency(n.text[n.rare]) {
				n.rare, n.second = i, n.rare
			} else if n.second == n.rare || frequency(c) < frequency(n.text[n.second]) {
				n.second = i
			}
		}
		f.needles = append(f.needles, n)
	}
	return f
}

// find returns the place and length of the first needle in text, or -1.
func (f *filter) find(text []byte) (at, length int) {
	if len(f.needles) == 1 {
		return f.needles[0].index(text), len(f.needles[0].text)
	}
	// The window grows, so that a needle which is far off is not sought all the way each time that another is near.
	for from, window := 0, 256; from < len(text); from, window = from+window, min(2*window, 32<<10) {
		at = from + window
		for i := range f.needles {
			n := &f.needles[i]
			if found := n.index(text[from:min(len(text), at+len(n.text)-1)]); found >= 0 {
				at, length = from+found, len(n.text)
			}
		}
		if length > 0 {
			return at, length
		}
	}
	return -1, 0
}

// index jumps between occurrences of the rarest byte, for as long as they prove to be rare.
func (n *needle) index(text []byte) int {
	last := len(text) - len(n.text)
	at := 0
	for misses := 0; !n.fold && at <= last && misses <= 4+at/48; misses++ {
		i := bytes.IndexByte(text[at+n.rare:last+n.rare+1], n.text[n.rare])
		if i < 0 {
			return -1
		}
		if at += i; text[at+n.second] == n.text[n.second] && n.startsAt(text, at) {
			return at
		}
		at++
	}
	return n.indexByPair(text, at)
}

// indexByPair tests eight places at a time for the two rarest bytes.
func (n *needle) indexByPair(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	last := len(text) - len(n.text)
	if at > last {
		return -1
	}
	var blur uint64
	if n.fold {
		blur = 0x20 * ones
	}
	wantRare, wantSecond := uint64(n.text[n.rare])*ones, uint64(n.text[n.second])*ones
	rare, second := text[n.rare:][:last+1], text[n.second:][:last+1]
	for ; at+8 <= len(rare); at += 8 {
		differ := (binary.LittleEndian.Uint64(rare[at:at+8]) ^ wantRare) |
			(binary.LittleEndian.Uint64(second[at:at+8]) ^ wantSecond)
		differ &^= blur
		for zeros := (differ - ones) &^ differ & highs; zeros != 0; zeros &= zeros - 1 {
			if i := at + bits.TrailingZeros64(zeros)/8; n.startsAt(text, i) {
				return i
			}
		}
	}
	for ; at <= last; at++ {
		if (rare[at]^byte(wantRare))&^byte(blur) == 0 && n.startsAt(text, at) {
			return at
		}
	}
	return -1
}

func (n *needle) startsAt(text []byte, at int) bool {
	text = text[at : at+len(n.text)]
	if !n.fold {
		return string(text) == n.text
	}
	for i, c := range text {
		if lower(c) != n.text[i] {
			return false
		}
	}
	return true
}
