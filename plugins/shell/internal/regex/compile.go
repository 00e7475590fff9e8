package regex

import (
	"slices"
	"unicode/utf8"
)

const maxInsts = 2 << 20

// inst is one step of a program.
type inst struct {
	op op
	// run marks a greedy split whose first branch takes one character and comes back.
	run bool
	// next is the following step. A split tries it first and other second. A look-around's body starts at other,
	// and a loop that took nothing leaves by it.
	next, other int32
	slot        int32
	node        *node
}

func (in *inst) accepts(r rune) bool {
	if in.op == opSet {
		return in.node.set.has(r)
	}
	return r == in.node.char || in.node.fold && sameFold(in.node.char, r)
}

func sameFold(a, b rune) bool {
	for other := otherCase(a); other != a; other = otherCase(other) {
		if other == b {
			return true
		}
	}
	return a == b
}

type program struct {
	insts []inst
	start int32
	// slots counts the bounds of the groups, and then the places where loops began.
	slots int
	// backtracks is set when the DFA accepts more than the pattern does, so that its matches need confirming.
	backtracks bool
	// keeps is set if \K moves the start of a match.
	keeps    bool
	anchored bool
	asserts  bool
	reversed bool
	work     int
}

// compile makes a program that reads the text forwards or, to find where a match began, backwards.
func compile(tree *node, groups int, reversed bool) (*program, error) {
	p := &program{slots: 2 * groups, reversed: reversed, anchored: tree.anchored()}
	p.start = p.emit(tree, p.add(inst{op: opMatch}))
	if p.work > 2*maxInsts || len(p.insts) > maxInsts {
		return nil, errTooBig
	}
	return p, nil
}

func (p *program) add(in inst) int32 {
	p.insts = append(p.insts, in)
	return int32(len(p.insts) - 1)
}

// emit adds the steps for n, which go on to next, and returns the first.
func (p *program) emit(n *node, next int32) int32 {
	if p.work++; p.work > 2*maxInsts || len(p.insts) > maxInsts {
		return next
	}
	switch n.op {
	case opConcat:
		for i := range n.subs {
			if !p.reversed {
				i = len(n.subs) - 1 - i
			}
			next = p.emit(n.subs[i], next)
		}
		return next
	case opAlternate:
		last := len(n.subs) - 1
		first := p.emit(n.subs[last], next)
		for _, sub := range slices.Backward(n.subs[:last]) {
			first = p.add(inst{op: opSplit, next: p.emit(sub, next), other: first})
		}
		return first
	case opGroup:
		slot := int32(2 * n.group)
		body := p.emit(n.subs[0], p.add(inst{op: opSave, slot: slot + 1, next: next}))
		return p.add(inst{op: opSave, slot: slot, next: body})
	case opRepeat:
		return p.emitRepeat(n, next)
	case opLook:
		p.backtracks = true
		return p.add(inst{op: opLook, node: n, next: next, other: p.emit(n.subs[0], p.add(inst{op: opMatch}))})
	case opKeep:
		p.keeps = true
		return p.add(inst{op: opSave, next: next})
	case opBackref:
		p.backtracks = true
	case opAssert:
		p.asserts = true
	}
	return p.add(inst{op: n.op, node: n, next: next})
}

func (p *program) emitRepeat(n *node, next int32) int32 {
	sub, first := n.subs[0], next
	choose := func(body int32) inst {
		if n.lazy {
			return inst{op: opSplit, next: next, other: body}
		}
		return inst{op: opSplit, next: body, other: next}
	}
	if n.max == unbounded {
		first = p.add(inst{})
		loop := choose(p.emitLoopBody(sub, first, next))
		loop.run = !n.lazy && (sub.op == opChar || sub.op == opSet)
		p.insts[first] = loop
	}
	for i := n.min; i < n.max && p.work <= 2*maxInsts; i++ {
		first = p.add(choose(p.emit(sub, first)))
	}
	for i := 0; i < n.min && p.work <= 2*maxInsts; i++ {
		first = p.emit(sub, first)
	}
	return first
}

// emitLoopBody guards a body that can match nothing against going round for ever.
func (p *program) emitLoopBody(body *node, loop, exit int32) int32 {
	if least, _ := body.width(); least > 0 {
		return p.emit(body, loop)
	}
	slot := int32(p.slots)
	p.slots++
	guard := p.add(inst{op: opProgress, slot: slot, next: loop, other: exit})
	return p.add(inst{op: opSave, slot: slot, next: p.emit(body, guard)})
}

// firstBytes marks the bytes that a match may start with, which is all of them if it may be empty.
func (p *program) firstBytes() (first *[256]bool) {
	first = new([256]bool)
	seen := make([]bool, len(p.insts))
	for todo := []int32{p.start}; len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch in := &p.insts[pc]; {
		case in.op == opSplit || in.op == opProgress:
			todo = append(todo, in.next, in.other)
		case in.op == opSave || in.op == opAssert || in.op == opLook && in.node.look != lookAtomic:
			todo = append(todo, in.next)
		default:
			for c := range first {
				first[c] = first[c] || c >= utf8.RuneSelf || in.op != opChar && in.op != opSet || in.accepts(rune(c))
			}
		}
	}
	return first
}
