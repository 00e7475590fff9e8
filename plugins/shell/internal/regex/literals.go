package regex

import (
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

const (
	maxLiterals      = 12
	maxLiteralLength = 64
)

// literal is text to look for. With fold it is in lower case, and its ASCII letters match in either.
type literal struct {
	text string
	fold bool
}

// literals are texts of which every match of a node holds one. None at all means that nothing is known.
type literals struct {
	options []literal
	// whole is set when a match is one of the options and no more, and exact when any of them is also a match.
	whole, exact bool
	// prefix is set when a match starts with one of the options.
	prefix bool
}

func only(options ...literal) literals {
	return literals{options: options, whole: true, exact: true, prefix: true}
}

// cost estimates the work of searching for the literals, counting what is found in vain.
func (l literals) cost() float64 {
	if len(l.options) == 0 {
		return 1e9
	}
	total := 0.0
	for _, option := range l.options {
		chance := 1.0
		for _, c := range []byte(option.text) {
			chance *= min(1, 2*frequency(c))
		}
		total += 0.002 + chance
	}
	return total
}

func required(n *node) literals {
	switch n.op {
	case opChar:
		switch {
		case !n.fold:
			found := only(literal{text: string(appendChar(nil, n.char))})
			// A stray byte of the pattern must not match inside a character.
			found.exact, found.prefix = n.char < rawByte, n.char < rawByte
			return found
		case n.char < utf8.RuneSelf:
			return only(literal{string(n.char | 0x20), true})
		}
	case opSet:
		return requiredOfSet(n.set)
	case opAssert:
		return literals{options: []literal{{}}, whole: true, prefix: true}
	case opGroup:
		return required(n.subs[0])
	case opRepeat:
		if n.min > 0 {
			found := required(n.subs[0])
			found.whole, found.exact = false, false
			return found
		}
	case opAlternate:
		all := only()
		for _, sub := range n.subs {
			found := required(sub)
			if len(found.options) == 0 || len(all.options)+len(found.options) > maxLiterals {
				return literals{}
			}
			all = literals{
				append(all.options, found.options...),
				all.whole && found.whole, all.exact && found.exact, all.prefix && found.prefix,
			}
		}
		return all
	case opConcat:
		return requiredOfSequence(n.subs)
	}
	return literals{}
}

func requiredOfSet(set *charSet) literals {
	beyondASCII := func(span [2]rune) bool { return span[1] >= utf8.RuneSelf }
	if set.negated || len(set.classes) > 0 || slices.ContainsFunc(set.ranges, beyondASCII) ||
		bits.OnesCount64(set.ascii[0])+bits.OnesCount64(set.ascii[1]) > 3 {
		return literals{}
	}
	found := only()
	for c := range byte(utf8.RuneSelf) {
		if set.hasASCII(c) {
			found.options = append(found.options, literal{text: string(rune(c))})
		}
	}
	return found
}

// requiredOfSequence joins neighbours that are known in whole, and returns the cheapest of what results.
func requiredOfSequence(sequence []*node) (best literals) {
	consider := func(l literals) {
		if l.whole, l.exact = false, false; l.cost() < best.cost() {
			best = l
		}
	}
	run, unbroken := only(literal{}), true
	for _, sub := range sequence {
		found := required(sub)
		if found.prefix && len(run.options)*len(found.options) <= maxLiterals &&
			len(run.options[0].text) < maxLiteralLength {
			if run = product(run, found); found.whole {
				continue
			}
			found = literals{}
		}
		consider(run)
		found.prefix, unbroken = false, false
		if run = found; !found.whole {
			consider(found)
			run = literals{options: []literal{{}}, whole: true}
		}
	}
	if unbroken {
		return run
	}
	consider(run)
	return best
}

func product(left, right literals) literals {
	joined := literals{whole: true, exact: left.exact && right.exact, prefix: left.prefix && right.prefix}
	for _, a := range left.options {
		for _, b := range right.options {
			both := literal{a.text + b.text, a.fold || b.fold}
			if both.fold {
				joined.exact = joined.exact && a.foldable() && b.foldable()
				text := []byte(both.text)
				for i, c := range text {
					text[i] = lower(c)
				}
				both.text = string(text)
			}
			joined.options = append(joined.options, both)
		}
	}
	return joined
}

// foldable reports whether ignoring case would change nothing for l.
func (l literal) foldable() bool {
	return l.fold || !slices.ContainsFunc([]byte(l.text), chars.IsLetter)
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// frequency is a rough guess at the share that a byte has of source code, logs and prose.
func frequency(c byte) float64 {
	switch c {
	case ' ':
		return 0.15
	case 'e', 't':
		return 0.07
	case 'a', 'o', 'i', 'n', 'r', 's', '\t', '\n':
		return 0.045
	case 'l', 'c', 'd', 'u', 'p', 'm', '0', '1':
		return 0.025
	case 'f', 'h', 'g', '.', ',', '2', '/', '"', '(', ')', ':':
		return 0.015
	case 'b', 'y', 'v', 'w', 'x', '_', '-', '=', '3', '4', '5', '6', '7', '8', '9':
		return 0.008
	case 'k', 'A', 'E', 'I', 'O', 'R', 'S', 'T', 'C', 'N', 'P', '{', '}':
		return 0.004
	}
	if c >= 0xc0 {
		return 0.02 // In a script that has them, first bytes are few and common.
	}
	return 0.002
}
