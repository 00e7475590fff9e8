package regex

import (
	"math"
	"unicode/utf8"
)

const (
	maxFrames   = 4 << 20
	maxMemoBits = 256 << 20
	// maxSteps bounds one search that no memo can keep linear. It is some seconds of work.
	maxSteps = 1 << 29
	anywhere = -1
)

// frame is a choice to come back to, or a slot to restore on the way.
type frame struct {
	pc, slot int32
	// The step is to be tried at each character from at down to floor. To restore a slot, pc is -1.
	at, floor int
}

// backtracker runs a program one path at a time.
type backtracker struct {
	re    *Regexp
	text  []byte
	stack []frame
	// limit is as far as any path may read.
	limit int
	steps int
	// memo has a bit for each step and place, from base on, that has been tried.
	memo []uint64
	base int
	// best holds the slots of the longest match so far, when all paths are to be tried.
	best  []int
	first *[256]bool
}

func (b *backtracker) memory() int { return 24 * cap(b.stack) }

func (b *backtracker) begin(text []byte, limit, steps int) {
	b.text, b.limit, b.steps, b.stack, b.best = text, limit, steps, b.stack[:0], b.best[:0]
	for i := range b.re.slots {
		b.re.slots[i] = -1
	}
}

// placeGroups fills the slots for a match whose bounds are known. Nearly always the first paths lead there. When they
// don't, it starts again with a memo, which makes the time linear.
func (b *backtracker) placeGroups(text []byte, start, end int) bool {
	prog := b.re.program
	b.begin(text, end, 16*(end-start)+4*len(prog.insts))
	if b.run(prog.start, start, end, false) >= 0 {
		return true
	}
	b.begin(text, end, maxSteps)
	if bits := len(prog.insts) * (end - start + 1); bits <= maxMemoBits {
		b.memo, b.base, b.steps = make([]uint64, bits/64+1), start, math.MaxInt
	}
	found := b.run(prog.start, start, end, false) >= 0
	if b.memo = nil; !found {
		b.giveUp()
	}
	return found
}

// search tries each place from the given one on, and fills the slots.
func (b *backtracker) search(text []byte, from int, longest bool) bool {
	b.begin(text, len(text), maxSteps)
	slots := b.re.slots
	if b.first == nil {
		b.first = b.re.program.firstBytes()
	}
	for at := from; at <= len(text) && b.steps > 0; at = b.re.Next(text, at) {
		for at < len(text) && !b.first[text[at]] {
			at++
		}
		slots[0] = at
		if end := b.run(b.re.program.start, at, anywhere, longest); end >= 0 {
			slots[1] = end
			return true
		}
		if len(b.best) > 0 && b.steps > 0 {
			copy(slots, b.best)
			return true
		}
	}
	if b.steps <= 0 {
		b.giveUp()
	}
	return false
}

func (b *backtracker) giveUp() {
	if b.re.err == nil {
		b.re.err = errBacktrackLimit
	}
}

// run returns where the first path from pc that ends at want does so, or -1. With longest it takes only a path that
// reaches the limit, and keeps the best of the others.
func (b *backtracker) run(pc int32, at, want int, longest bool) int {
	bottom := len(b.stack)
	for {
		if end := b.path(pc, at); end >= 0 {
			if end == want || want == anywhere && (!longest || end == b.limit) {
				return end
			}
			if longest && (len(b.best) == 0 || end > b.best[1]) {
				b.best = append(b.best[:0], b.re.slots...)
				b.best[1] = end
			}
		}
		if len(b.stack) > maxFrames || !b.re.spend(8) {
			b.steps = 0
		}
		if pc, at = b.retreat(bottom); pc < 0 || b.steps <= 0 {
			return -1
		}
	}
}

// retreat undoes the latest choice above bottom and returns its alternative, or a pc of -1.
func (b *backtracker) retreat(bottom int) (pc int32, at int) {
	for len(b.stack) > bottom {
		top := &b.stack[len(b.stack)-1]
		pc, at = top.pc, top.at
		if pc >= 0 && at > top.floor {
			size := 1
			if b.text[at-1] >= utf8.RuneSelf {
				_, size = decodeLast(b.text[top.floor:at], b.re.key.Bytes)
			}
			top.at -= size
			return pc, at
		}
		if b.stack = b.stack[:len(b.stack)-1]; pc >= 0 {
			return pc, at
		}
		b.re.slots[top.slot] = at
	}
	return -1, 0
}

// path takes the first branch of each choice until it matches, and returns where, or fails.
func (b *backtracker) path(pc int32, at int) int {
	insts, slots, bytewise := b.re.program.insts, b.re.slots, b.re.key.Bytes
	for at >= 0 && len(b.stack) <= maxFrames {
		b.steps--
		in := &insts[pc]
		switch in.op {
		case opChar, opSet:
			at = b.take(in, at)
		case opSplit:
			if b.memo != nil && b.tried(pc, at) {
				return -1
			}
			if in.run && b.memo == nil {
				end := b.takeAll(&insts[in.next], at)
				b.stack = append(b.stack, frame{pc: in.other, at: end, floor: at})
				b.steps, b.re.work = b.steps-(end-at), b.re.work+(end-at)
				return -1
			}
			b.stack = append(b.stack, frame{pc: in.other, at: at, floor: at})
		case opSave:
			b.stack = append(b.stack, frame{pc: -1, slot: in.slot, at: slots[in.slot]})
			slots[in.slot] = at
		case opProgress:
			if slots[in.slot] == at {
				pc = in.other
				continue
			}
		case opAssert:
			if !in.node.assertion.holds(kindBefore(b.text, at, bytewise), kindAfter(b.text, at, bytewise)) {
				return -1
			}
		case opBackref:
			at = b.takeAgain(in.node, at)
		case opLook:
			at = b.look(in, at)
		case opMatch:
			return at
		}
		pc = in.next
	}
	return -1
}

func (b *backtracker) tried(pc int32, at int) bool {
	bit := (at-b.base)*len(b.re.program.insts) + int(pc)
	word, mask := &b.memo[bit/64], uint64(1)<<(bit%64)
	was := *word&mask != 0
	*word |= mask
	return was
}

func (b *backtracker) take(in *inst, at int) int {
	if at < b.limit {
		if r, size := decode(b.text[at:], b.re.key.Bytes); in.accepts(r) {
			return at + size
		}
	}
	return -1
}

func (b *backtracker) takeAll(in *inst, at int) int {
	for text, set := b.text[:b.limit], in.node.set; ; {
		for set != nil && at < len(text) && text[at] < utf8.RuneSelf && set.hasASCII(text[at]) {
			at++
		}
		next := b.take(in, at)
		if next < 0 {
			return at
		}
		at = next
	}
}

// takeAgain matches a back-reference.
func (b *backtracker) takeAgain(backref *node, at int) int {
	start, end := b.re.slots[2*backref.group], b.re.slots[2*backref.group+1]
	if start < 0 || end < start {
		return -1
	}
	for start < end {
		if at >= b.limit {
			return -1
		}
		want, wantSize := decode(b.text[start:], b.re.key.Bytes)
		got, gotSize := decode(b.text[at:], b.re.key.Bytes)
		if want != got && (!backref.fold || !sameFold(want, got)) {
			return -1
		}
		start, at, b.steps, b.re.work = start+wantSize, at+gotSize, b.steps-1, b.re.work+1
	}
	return at
}

// look matches a look-around or an atomic group, and returns where to go on, or -1.
func (b *backtracker) look(in *inst, at int) int {
	bottom, end, kind := len(b.stack), -1, in.node.look
	if kind == lookBehind || kind == lookNotBehind {
		least, most := in.node.subs[0].width()
		for start := at - least; start >= 0 && (most == unbounded || start >= at-most) && end < 0 &&
			b.steps > 0; start-- {
			if start == at || b.re.key.Bytes || utf8.RuneStart(b.text[start]) {
				end = b.run(in.other, start, at, false)
			}
		}
	} else {
		end = b.run(in.other, at, anywhere, false)
	}
	// The group's choices are final, but its slots must still be restored by a later retreat.
	kept := b.stack[:bottom]
	for _, f := range b.stack[bottom:] {
		if f.pc < 0 {
			kept = append(kept, f)
		}
	}
	b.stack = kept
	switch {
	case b.steps <= 0 || (end >= 0) == (kind == lookNotAhead || kind == lookNotBehind):
		return -1
	case kind == lookAtomic:
		return end
	}
	return at
}
