package regex

import (
	"unicode"
	"unicode/utf8"
)

// rawByte plus a byte is the character for a byte that is not part of any other.
const rawByte = unicode.MaxRune + 1

// edge stands for the character before the text, or after it.
const edge = -1

func decode(text []byte, bytewise bool) (rune, int) {
	if text[0] < utf8.RuneSelf {
		return rune(text[0]), 1
	}
	if r, size := utf8.DecodeRune(text); size > 1 && !bytewise {
		return r, size
	}
	return rawByte + rune(text[0]), 1
}

func decodeLast(text []byte, bytewise bool) (rune, int) {
	if r, size := utf8.DecodeLastRune(text); size > 1 && !bytewise {
		return r, size
	}
	return decode(text[len(text)-1:], true)
}

func appendChar(text []byte, r rune) []byte {
	if r >= rawByte {
		return append(text, byte(r-rawByte))
	}
	return utf8.AppendRune(text, r)
}

// charSet is a set of characters. It is tested, never listed, so that a class such as \w costs little to compile.
type charSet struct {
	ranges  [][2]rune
	classes []func(rune) bool
	negated bool
	fold    bool
	// raw lets a negated set hold the bytes that are no character.
	raw   bool
	ascii [2]uint64
}

func (s *charSet) add(low, high rune) { s.ranges = append(s.ranges, [2]rune{low, high}) }

// seal must be called before has.
func (s *charSet) seal(newline bool) {
	for r := range rune(utf8.RuneSelf) {
		if s.test(r) && (newline || r != '\n') {
			s.ascii[r/64] |= 1 << (r % 64)
		}
	}
}

func (s *charSet) has(r rune) bool {
	if r < utf8.RuneSelf {
		return s.hasASCII(byte(r))
	}
	return s.test(r)
}

func (s *charSet) hasASCII(c byte) bool { return s.ascii[c>>6&1]>>(c&63)&1 != 0 }

func (s *charSet) test(r rune) bool {
	found := s.lists(r)
	if s.fold {
		for other := otherCase(r); other != r && !found; other = otherCase(other) {
			found = s.lists(other)
		}
	}
	if s.negated {
		return !found && (r < rawByte || s.raw)
	}
	return found
}

func (s *charSet) lists(r rune) bool {
	for _, span := range s.ranges {
		if span[0] <= r && r <= span[1] {
			return true
		}
	}
	for _, class := range s.classes {
		if class(r) {
			return true
		}
	}
	return false
}

// otherCase is [unicode.SimpleFold], except that it never leads into or out of ASCII, as it would for the Kelvin sign.
func otherCase(r rune) rune {
	other := unicode.SimpleFold(r)
	for (other < utf8.RuneSelf) != (r < utf8.RuneSelf) {
		other = unicode.SimpleFold(other)
	}
	return other
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func isAlpha(r rune) bool { return unicode.IsLetter(r) || r >= utf8.RuneSelf && unicode.IsDigit(r) }
func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
func isWord(r rune) bool  { return r == '_' || r > 0 && isAlnum(r) }
func isSpace(r rune) bool { return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 }
func isBlank(r rune) bool { return r == '\t' || r != 0xa0 && unicode.Is(unicode.Zs, r) }
func isPrint(r rune) bool { return r < rawByte && !unicode.IsControl(r) }
func isGraph(r rune) bool { return isPrint(r) && !isSpace(r) }

// Class returns the test for a POSIX class such as "alpha", or nil if there is none of that name.
func Class(name string) func(rune) bool {
	switch name {
	case "alpha":
		return isAlpha
	case "digit":
		return isDigit
	case "alnum":
		return isAlnum
	case "upper":
		return unicode.IsUpper
	case "lower":
		return unicode.IsLower
	case "space":
		return isSpace
	case "blank":
		return isBlank
	case "punct":
		return func(r rune) bool { return isGraph(r) && !isAlnum(r) }
	case "print":
		return isPrint
	case "graph":
		return isGraph
	case "cntrl":
		return unicode.IsControl
	case "xdigit":
		return func(r rune) bool { return isDigit(r) || 'a' <= r|0x20 && r|0x20 <= 'f' }
	}
	return nil
}

// PerlClass is Class with the two more that Perl and bash's patterns have.
func PerlClass(name string) func(rune) bool {
	switch name {
	case "word":
		return isWord
	case "ascii":
		return func(r rune) bool { return r < utf8.RuneSelf }
	}
	return Class(name)
}

func not(class func(rune) bool) func(rune) bool { return func(r rune) bool { return !class(r) } }

// kind is all that an assertion needs to know of a neighbouring character.
type kind uint8

const (
	kindEdge kind = iota
	kindNewline
	kindWord
	kindOther
	kinds
)

func kindOf(r rune) kind {
	switch {
	case r == edge:
		return kindEdge
	case r == '\n':
		return kindNewline
	case isWord(r):
		return kindWord
	}
	return kindOther
}

func kindBefore(text []byte, at int, bytewise bool) kind {
	if at == 0 {
		return kindEdge
	}
	r, _ := decodeLast(text[:at], bytewise)
	return kindOf(r)
}

func kindAfter(text []byte, at int, bytewise bool) kind {
	if at == len(text) {
		return kindEdge
	}
	r, _ := decode(text[at:], bytewise)
	return kindOf(r)
}

// assertion is a condition on the place between two characters.
type assertion uint8

const (
	textStart assertion = iota
	textEnd
	lineStart
	lineEnd
	wordBoundary
	notWordBoundary
	wordStart
	wordEnd
	noWordBefore
	noWordAfter
)

func (a assertion) holds(before, after kind) bool {
	switch a {
	case textStart:
		return before == kindEdge
	case textEnd:
		return after == kindEdge
	case lineStart:
		return before <= kindNewline
	case lineEnd:
		return after <= kindNewline
	case wordBoundary:
		return (before == kindWord) != (after == kindWord)
	case notWordBoundary:
		return (before == kindWord) == (after == kindWord)
	case wordStart:
		return before != kindWord && after == kindWord
	case wordEnd:
		return before == kindWord && after != kindWord
	case noWordBefore:
		return before != kindWord
	default:
		return after != kindWord
	}
}
