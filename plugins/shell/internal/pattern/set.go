package pattern

import (
	"strings"
	"unicode"
)

// set is a bracket expression.
type set struct {
	negated bool
	ranges  [][2]rune
	classes []string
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
			s.classes, text = append(s.classes, text[2:n-2]), text[n:]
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
		if c < rawByte && inClass(class, c) {
			return !s.negated
		}
	}
	return s.negated
}

func inClass(class string, c rune) bool {
	digit := c >= '0' && c <= '9'
	switch class {
	case "alpha":
		return unicode.IsLetter(c)
	case "digit":
		return digit
	case "alnum":
		return digit || unicode.IsLetter(c)
	case "word":
		return digit || c == '_' || unicode.IsLetter(c)
	case "upper":
		return unicode.IsUpper(c)
	case "lower":
		return unicode.IsLower(c)
	case "space":
		return unicode.IsSpace(c) && c != 0xa0
	case "blank":
		return c == ' ' || c == '\t'
	case "punct":
		return unicode.IsPunct(c) || unicode.IsSymbol(c)
	case "print":
		return unicode.IsGraphic(c)
	case "graph":
		return unicode.IsGraphic(c) && !unicode.IsSpace(c)
	case "cntrl":
		return unicode.IsControl(c)
	case "xdigit":
		return digit || c|0x20 >= 'a' && c|0x20 <= 'f'
	case "ascii":
		return c <= unicode.MaxASCII
	}
	return false
}
