package pattern

import (
	"math/bits"
	"slices"
	"strings"
)

// Match reports whether the pattern matches all of text.
func (p *Pattern) Match(text string) bool {
	if p.literal {
		return text == p.text
	}
	return p.Prefix(text, true) == len(text)
}

// Prefix returns the length of the shortest or longest start of text that matches, or -1.
func (p *Pattern) Prefix(text string, longest bool) int {
	switch {
	case p.literal && strings.HasPrefix(text, p.text):
		return len(p.text)
	case p.literal:
		return -1
	case p.simple:
		return p.scan(text, longest, false)
	}
	return pick(walker{p, text, false}.sequence(p.nodes, []int{0}), longest)
}

// Suffix returns the length of the shortest or longest end of text that matches, or -1.
func (p *Pattern) Suffix(text string, longest bool) int {
	switch {
	case p.literal && strings.HasSuffix(text, p.text):
		return len(p.text)
	case p.literal:
		return -1
	case p.simple:
		return p.scan(text, longest, true)
	}
	return pick(walker{p, text, true}.sequence(p.nodes, []int{0}), longest)
}

// Find returns the bounds of the longest match at the first place that has one, or -1.
func (p *Pattern) Find(text string) (start, end int) {
	if p.literal {
		start = strings.Index(text, p.text)
		return start, start + len(p.text)
	}
	head := p.beforeStar()
	for {
		if length := p.Prefix(text[start:], true); length >= 0 {
			return start, start + length
		}
		// A * that was reached and led to no match can't lead to one from later on.
		if start == len(text) || head >= 0 && p.startsWith(text[start:], p.nodes[:head]) {
			return -1, -1
		}
		p.poll()
		_, size := p.first(text[start:])
		start += size
	}
}

// beforeStar counts the nodes before the first *. It returns -1 if there is none, or a group comes first.
func (p *Pattern) beforeStar() int {
	i := slices.IndexFunc(p.nodes, func(n node) bool { return n.kind == '*' || n.kind == '(' })
	if i < 0 || p.nodes[i].kind != '*' {
		return -1
	}
	return i
}

// startsWith matches nodes that take one character each.
func (p *Pattern) startsWith(text string, nodes []node) bool {
	for i := range nodes {
		if text == "" {
			return false
		}
		c, size := p.first(text)
		if text = text[size:]; !p.accepts(&nodes[i], c) {
			return false
		}
	}
	return true
}

func (p *Pattern) poll() {
	if p.Poller != nil {
		p.Poller.Poll()
	}
}

func pick(lengths []int, longest bool) int {
	switch {
	case len(lengths) == 0:
		return -1
	case longest:
		return lengths[len(lengths)-1]
	}
	return lengths[0]
}

// next returns the character that follows the first length bytes of text, counted from its end if backward.
func (p *Pattern) next(text string, length int, backward bool) (rune, int) {
	if backward {
		return p.last(text[:len(text)-length])
	}
	return p.first(text[length:])
}

func nodeAt(nodes []node, i int, backward bool) *node {
	if backward {
		i = len(nodes) - 1 - i
	}
	return &nodes[i]
}

// scan matches a simple pattern. Bit i of the state says that the first i nodes can have matched so far.
func (p *Pattern) scan(text string, longest, backward bool) int {
	var stars uint64
	for i := range p.nodes {
		if nodeAt(p.nodes, i, backward).kind == '*' {
			stars |= 1 << i
		}
	}
	best, done := -1, uint64(1)<<len(p.nodes)
	for state, length := uint64(1), 0; state != 0; {
		state |= (state & stars) << 1
		if state&done != 0 {
			if best = length; !longest {
				break
			}
			if state&stars&(done>>1) != 0 {
				return len(text)
			}
		}
		if length == len(text) {
			break
		}
		c, size := p.next(text, length, backward)
		waiting := state &^ stars &^ done
		for state &= stars; waiting != 0; waiting &= waiting - 1 {
			if i := bits.TrailingZeros64(waiting); p.accepts(nodeAt(p.nodes, i, backward), c) {
				state |= 2 << i
			}
		}
		length += size
	}
	return best
}

// walker matches any pattern, by carrying the sorted set of lengths that can have matched so far.
type walker struct {
	*Pattern
	subject  string
	backward bool
}

func (w walker) sequence(nodes []node, lengths []int) []int {
	for i := 0; i < len(nodes) && len(lengths) > 0; i++ {
		w.poll()
		switch n := nodeAt(nodes, i, w.backward); n.kind {
		case '*':
			lengths = w.onward(lengths[0])
		case '(':
			lengths = w.group(n, lengths)
		default:
			var next []int
			for _, length := range lengths {
				if length < len(w.subject) {
					if c, size := w.next(w.subject, length, w.backward); w.accepts(n, c) {
						next = append(next, length+size)
					}
				}
			}
			lengths = next
		}
	}
	return lengths
}

// onward returns length and every greater one that ends between characters.
func (w walker) onward(length int) []int {
	lengths := []int{length}
	for length < len(w.subject) {
		_, size := w.next(w.subject, length, w.backward)
		length += size
		lengths = append(lengths, length)
	}
	return lengths
}

func (w walker) once(group *node, from []int) (lengths []int) {
	for _, alternative := range group.alternatives {
		lengths = append(lengths, w.sequence(alternative, from)...)
	}
	return sorted(lengths)
}

func (w walker) group(group *node, from []int) []int {
	switch group.char {
	case '@':
		return w.once(group, from)
	case '?':
		return sorted(append(w.once(group, from), from...))
	case '+':
		return w.repeated(group, w.once(group, from))
	case '*':
		return w.repeated(group, from)
	}
	var lengths []int
	for _, start := range from {
		w.poll()
		matched := w.once(group, []int{start})
		lengths = sorted(append(lengths, slices.DeleteFunc(w.onward(start), func(length int) bool {
			_, found := slices.BinarySearch(matched, length)
			return found
		})...))
	}
	return lengths
}

func (w walker) repeated(group *node, fresh []int) (lengths []int) {
	seen := map[int]bool{}
	for len(fresh) > 0 {
		for _, length := range fresh {
			seen[length] = true
		}
		lengths = append(lengths, fresh...)
		fresh = slices.DeleteFunc(w.once(group, fresh), func(length int) bool { return seen[length] })
	}
	return sorted(lengths)
}

func sorted(lengths []int) []int {
	slices.Sort(lengths)
	return slices.Compact(lengths)
}
