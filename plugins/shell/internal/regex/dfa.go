package regex

import (
	"encoding/binary"
	"slices"
)

// A transition holds the offset of the next state's row. Those that need a closer look are not positive: zero is not
// yet known, dead can match no more, and below that is the negated offset of a state that follows a match.
const (
	unknown = 0
	dead    = -1
)

const (
	// maxDFAMemory is when the states are all dropped, to be built again as they are needed.
	maxDFAMemory = 16 << 20
	// separator parts the threads of a state that began at different places, the earliest first.
	separator = -1
)

// state is the threads that are alive between two characters.
type state struct {
	threads []int32
	behind  kind
	// seeding is set while a match may still begin further on.
	seeding bool
	// matched is set if a match ended just before the character that led here.
	matched bool
}

// dfa runs a program on all its paths at once, and remembers each step in a table.
type dfa struct {
	re       *Regexp
	program  *program
	backward bool
	// longest keeps going after a match on the threads that began with it, rather than on those of higher priority.
	longest bool

	alphabet
	table  []int32
	stride int
	states []state
	rows   map[string]int32
	starts [kinds]int32
	size   int

	// The rest is scratch space for step.
	seen           []uint32
	round          uint32
	stack, threads []int32
	key            []byte
}

func newDFA(re *Regexp, prog *program, backward bool) *dfa {
	d := &dfa{re: re, program: prog, backward: backward, longest: backward || re.key.Syntax != Perl}
	d.seen = make([]uint32, len(prog.insts))
	d.build(prog)
	d.reset()
	return d
}

func (d *dfa) memory() int {
	if d == nil {
		return 0
	}
	return d.size
}

func (d *dfa) reset() {
	d.stride = d.columns + max(2, d.columns-d.asciiColumns) // Room for characters beyond ASCII.
	d.table = append(d.table[:0], make([]int32, d.stride)...)
	d.states = append(d.states[:0], state{})
	d.rows, d.starts, d.size = map[string]int32{}, [kinds]int32{}, 0
}

func (d *dfa) start(behind kind) int32 {
	if d.starts[behind] == unknown {
		s := state{behind: behind, seeding: !d.backward && !d.program.anchored}
		if !s.seeding {
			s.threads = []int32{d.program.start}
		}
		d.starts[behind] = d.intern(s)
	}
	return d.starts[behind]
}

// scan returns where the leftmost match at or after from ends, or -1. With earliest, any match will do.
func (d *dfa) scan(text []byte, from int, earliest bool) (end int) {
	if !d.re.spend(1) {
		return -1
	}
	behind := kindOther
	if d.program.asserts {
		behind = kindBefore(text, from, d.re.key.Bytes)
	}
	row, at := d.start(behind), from
	end = -1
	for {
		table, columns := d.table, &d.ascii
		next, size := int32(unknown), 1
		for ; at < len(text); at++ {
			if next = table[int(row)+int(columns[text[at]])]; next > 0 {
				row = next
			} else if next < dead && !earliest {
				row, end = -next, at
			} else {
				break
			}
		}
		if at == len(text) {
			next = d.follow(row, edge)
		} else if next == unknown {
			var r rune
			r, size = decode(text[at:], d.re.key.Bytes)
			next = d.follow(row, r)
		}
		if next < dead {
			end = at
		}
		if next == dead || at == len(text) || earliest && end >= 0 {
			if !d.re.spend(at - from) {
				return -1
			}
			return end
		}
		row, at = max(next, -next), at+size
	}
}

// scanBack returns the earliest place, not before from, where a match that ends at end can start.
func (d *dfa) scanBack(text []byte, from, end int) (start int) {
	behind := kindOther
	if d.program.asserts {
		behind = kindAfter(text, end, d.re.key.Bytes)
	}
	row := d.start(behind)
	start = -1
	for at := end; at >= from; {
		var next int32
		size := 1
		if at == 0 {
			next = d.follow(row, edge)
		} else if next = d.table[int(row)+int(d.ascii[text[at-1]])]; next == unknown {
			var r rune
			r, size = decodeLast(text[:at], d.re.key.Bytes)
			next = d.follow(row, r)
		}
		if next == dead {
			break
		}
		if next < dead {
			start, next = at, -next
		}
		row, at = next, at-size
	}
	return start
}

// follow returns the transition from a row on any character, working it out if need be. That may move every row.
func (d *dfa) follow(row int32, r rune) int32 {
	column := d.column(r)
	if column < d.stride && d.table[int(row)+column] != unknown {
		return d.table[int(row)+column]
	}
	from := d.states[int(row)/d.stride]
	if !d.re.spend(64 + 16*len(from.threads)) {
		return dead
	}
	if column >= d.stride || d.size > maxDFAMemory {
		d.reset()
		row = d.intern(from)
	}
	next := int32(dead)
	if to := d.step(from, r); to.matched {
		next = -d.intern(to)
	} else if len(to.threads) > 0 || to.seeding {
		next = d.intern(to)
	}
	d.table[int(row)+column] = next
	return next
}

func (d *dfa) intern(s state) int32 {
	key := append(d.key[:0], byte(s.behind), 0, 0)
	if s.seeding {
		key[1] = 1
	}
	if s.matched {
		key[2] = 1
	}
	for _, thread := range s.threads {
		key = binary.LittleEndian.AppendUint32(key, uint32(thread))
	}
	d.key = key
	row, found := d.rows[string(key)]
	if !found {
		row = int32(len(d.table))
		s.threads = slices.Clone(s.threads)
		d.rows[string(key)], d.states = row, append(d.states, s)
		d.table = append(d.table, make([]int32, d.stride)...)
		d.size += 4*d.stride + 2*len(key) + 96
	}
	return row
}

// step moves every thread of a state over one character.
func (d *dfa) step(from state, r rune) state {
	if d.round++; d.round == 0 {
		clear(d.seen)
		d.round++
	}
	ahead := kindOf(r)
	to := state{threads: d.threads[:0], behind: kindOther}
	if d.program.asserts {
		to.behind = ahead
	}
	before, after := from.behind, ahead
	if d.backward {
		before, after = after, before
	}
	group := 0
	endGroup := func() {
		if d.longest && len(to.threads) > group {
			slices.Sort(to.threads[group:])
			to.threads = append(to.threads[:group+len(slices.Compact(to.threads[group:]))], separator)
			group = len(to.threads)
		}
	}
	for _, thread := range from.threads {
		if to.matched && (thread == separator || !d.longest) {
			break
		}
		if thread == separator {
			endGroup()
		} else {
			d.advance(&to, thread, r, before, after)
		}
	}
	if from.seeding && !to.matched {
		endGroup()
		d.advance(&to, d.program.start, r, before, after)
		to.seeding = !to.matched
	}
	endGroup()
	d.threads = to.threads
	return to
}

// advance follows one thread, in order of priority, to each step that takes r. What only backtracking can decide is
// taken to succeed: a look-around matches nothing, and a back-reference or atomic group anything.
func (d *dfa) advance(to *state, thread int32, r rune, before, after kind) {
	stack := append(d.stack[:0], thread)
	for len(stack) > 0 {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; d.seen[pc] == d.round {
			continue
		}
		d.seen[pc] = d.round
		d.re.work++
		switch in := &d.program.insts[pc]; in.op {
		case opChar, opSet:
			if r != edge && in.accepts(r) {
				to.threads = append(to.threads, in.next)
			}
		case opSplit, opProgress:
			stack = append(stack, in.other, in.next)
		case opAssert:
			if in.node.assertion.holds(before, after) {
				stack = append(stack, in.next)
			}
		case opMatch:
			if to.matched = true; !d.longest {
				stack = stack[:0]
			}
		default:
			if r != edge && (in.op == opBackref || in.op == opLook && in.node.look == lookAtomic) &&
				(r != '\n' || !d.re.key.Lines) {
				to.threads = append(to.threads, pc)
			}
			stack = append(stack, in.next)
		}
	}
	d.stack = stack
}
