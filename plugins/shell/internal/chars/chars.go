// Package chars classifies bytes, and measures and pads text as a terminal would show it.
package chars

import (
	"bufio"
	"encoding/binary"
	"unicode"

	"golang.org/x/text/width"
)

// RuneWidth returns the number of columns that r takes.
func RuneWidth(r rune) int {
	switch {
	case unicode.IsControl(r):
		return 0
	case r < 0x300:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Width returns the number of columns that text takes.
func Width(text string) (columns int) {
	for _, r := range text {
		columns += RuneWidth(r)
	}
	return columns
}

// Repeat writes c n times, or until writing fails.
func Repeat(out *bufio.Writer, c byte, n int) {
	for ; n > 0 && out.WriteByte(c) == nil; n-- { //nolint:revive // The condition does the work.
	}
}

// IsBlank reports whether c is a space or a tab.
func IsBlank(c byte) bool { return c == ' ' || c == '\t' }

// IsSpace reports whether c is ASCII white space.
func IsSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return c|0x20-'a' < 26 }

// IsWord reports whether c is an ASCII letter, a digit or an underscore.
func IsWord(c byte) bool { return IsLetter(c) || IsDigit(c) || c == '_' }

// Span returns how many bytes at the start of text are in a class.
func Span(text string, in func(byte) bool) int {
	for i := range len(text) {
		if !in(text[i]) {
			return i
		}
	}
	return len(text)
}

// IsASCII reports whether every byte of text is ASCII.
func IsASCII(text string) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64([]byte(text[:8]))
	}
	for i := range len(text) {
		all |= uint64(text[i])
	}
	return all&0x8080808080808080 == 0
}

// IsPrint reports whether c is printable ASCII.
func IsPrint(c byte) bool { return ' ' <= c && c <= '~' }

// Upper returns an ASCII letter in upper case, and any other byte as it is.
func Upper(c byte) byte {
	if c-'a' < 26 {
		return c - 0x20
	}
	return c
}

// Unescape reads the C escape at the start of text, which follows a backslash: a letter, another backslash, or up to
// three octal digits. It returns a size of zero if there is none.
func Unescape(text string) (c byte, size int) {
	for size < min(len(text), 3) && text[size]-'0' < 8 && c < 0o40 {
		c, size = c*8+text[size]-'0', size+1
	}
	if size == 0 && text != "" {
		for i, letter := range []byte(`abtnvfr\`) {
			if text[0] == letter {
				return "\a\b\t\n\v\f\r\\"[i], 1
			}
		}
	}
	return c, size
}

// AppendCaret appends a byte as cat -v shows it, with ^ for a control character and M- for the top bit.
func AppendCaret(text []byte, c byte) []byte {
	if c >= 0x80 {
		text, c = append(text, "M-"...), c-0x80
	}
	if !IsPrint(c) {
		return append(text, '^', c^0x40)
	}
	return append(text, c)
}
