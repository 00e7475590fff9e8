package pattern

import (
	"strings"
	"unicode"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// set is a bracket expression.
type set struct {
	negated bool
	ranges  [][2]rune
	classes []func(rune) bool
}

// setLength returns the length of the [...] that text starts with, or zero.
func setLength(text string) int {
	i := 1
	if i < len(text) && (text[i] == '!' || text[i] == '^') {
		i++
	}
	for first := i; i < len(text); i++ {
		switch {
		case text[i] == ']' && i > first:
			return i + 1
		case text[i] == '\\':
			i++
		default:
			i += max(namedLength(text[i:])-1, 0)
		}
	}
	return 0
}

// namedLength returns the length of the [:class:], [=c=] or [.c.] that text starts with, or zero.
func namedLength(text string) int {
	const longest = 16
	if len(text) < 5 || text[0] != '[' || strings.IndexByte(":=.", text[1]) < 0 {
		return 0
	}
	if end := strings.Index(text[3:min(len(text), longest)], text[1:2]+"]"); end >= 0 {
		return end + 5
	}
	return 0
}

func (p *Pattern) parseSet(text string) *set {
	s := &set{negated: text[0] == '!' || text[0] == '^'}
	if s.negated {
		text = text[1:]
	}
	member := func() (char rune) {
		if n := namedLength(text); n > 0 {
			char, _ = p.first(text[2:])
			text = text[n:]
			return char
		}
		char, text = p.character(text)
		return char
	}
	for text != "" {
		if n := namedLength(text); n > 0 && text[1] == ':' {
			if class := regex.PerlClass(text[2 : n-2]); class != nil {
				s.classes = append(s.classes, class)
			}
			text = text[n:]
			continue
		}
		low := member()
		high := low
		if len(text) > 1 && text[0] == '-' {
			text = text[1:]
			high = member()
		}
		s.ranges = append(s.ranges, [2]rune{low, high})
	}
	return s
}

func (s *set) contains(c rune, fold bool) bool {
	for _, r := range s.ranges {
		within := func(c rune) bool { return r[0] <= c && c <= r[1] }
		if within(c) || fold && (within(unicode.ToLower(c)) || within(unicode.ToUpper(c))) {
			return !s.negated
		}
	}
	for _, class := range s.classes {
		if c < rawByte && class(c) {
			return !s.negated
		}
	}
	return s.negated
}
