package regex

import (
	"slices"
	"unicode/utf8"
)

type op uint8

const (
	opConcat op = iota
	opAlternate
	opChar
	opSet
	opAssert
	opRepeat
	opGroup
	opBackref
	opLook
	opKeep
	// The rest occur only in programs.
	opSplit
	opSave
	opProgress
	opMatch
)

// look is a kind of group that is matched on its own and never backtracked into.
type look uint8

const (
	lookAhead look = iota
	lookNotAhead
	lookBehind
	lookNotBehind
	lookAtomic
)

const unbounded = -1

// node is a part of a parsed pattern.
type node struct {
	op        op
	assertion assertion
	look      look
	fold      bool // of a character or back-reference
	lazy      bool
	char      rune
	set       *charSet
	min, max  int
	group     int
	subs      []*node
}

func concat(subs ...*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	return &node{op: opConcat, subs: subs}
}

func alternate(subs []*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	return &node{op: opAlternate, subs: subs}
}

func assert(a assertion) *node { return &node{op: opAssert, assertion: a} }

// width returns the least and most bytes that n can match. The most may be unbounded.
func (n *node) width() (least, most int) {
	const huge = 1 << 30
	switch n.op {
	case opChar, opSet:
		return 1, utf8.UTFMax
	case opBackref:
		return 0, unbounded
	case opAssert, opKeep:
		return 0, 0
	case opLook:
		if n.look != lookAtomic {
			return 0, 0
		}
	}
	for i, sub := range n.subs {
		low, high := sub.width()
		if high == unbounded {
			high = huge
		}
		if n.op == opAlternate && i > 0 {
			least, most = min(least, low), max(most, high)
		} else {
			least, most = min(least+low, huge), min(most+high, huge)
		}
	}
	if n.op == opRepeat {
		least, most = min(least*n.min, huge), most*n.max
	}
	if most < 0 || most >= huge {
		most = unbounded
	}
	return least, most
}

// anchored reports whether n can match only at the start of the text.
func (n *node) anchored() bool {
	switch n.op {
	case opAssert:
		return n.assertion == textStart
	case opConcat, opGroup:
		return len(n.subs) > 0 && n.subs[0].anchored()
	case opAlternate:
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.anchored() })
	}
	return false
}

// factor joins alternatives that start with the same character, so that a long list of words makes a trie and each
// state of the DFA stays small. It loses their order, which only Perl minds.
func factor(alternatives [][]*node, depth int) *node {
	type head struct {
		char rune
		fold bool
	}
	var branches []*node
	var order []head
	sharing := map[head][][]*node{}
	for _, sequence := range alternatives {
		if len(sequence) == 0 || sequence[0].op != opChar || depth == maxNesting {
			branches = append(branches, concat(sequence...))
			continue
		}
		h := head{sequence[0].char, sequence[0].fold}
		if sharing[h] == nil {
			order = append(order, h)
		}
		sharing[h] = append(sharing[h], sequence)
	}
	for _, h := range order {
		sequences := sharing[h]
		if len(sequences) == 1 {
			branches = append(branches, concat(sequences[0]...))
			continue
		}
		first := sequences[0][0]
		for i := range sequences {
			sequences[i] = sequences[i][1:]
		}
		branches = append(branches, concat(first, factor(sequences, depth+1)))
	}
	return alternate(branches)
}
