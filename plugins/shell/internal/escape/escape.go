// Package escape reads the backslash escapes of the shell and its commands, and writes the shell's quoted forms.
package escape

import (
	"strings"
	"unicode/utf8"
)

// Dialect is one reading of backslash escapes. All of them know \a \b \e \f \n \r \t \v \\ \xHH \uHHHH and \UHHHHHHHH.
type Dialect int

const (
	// Echo is `echo -e`: octal is \0NNN, and \c ends the output.
	Echo Dialect = iota
	// Argument is printf's %b: Echo, with \NNN too.
	Argument
	// Format is printf's format: octal is \NNN, and \" \' \? stand for themselves.
	Format
	// ANSIC is $'...': Format, with \cX for a control character.
	ANSIC
)

// Append appends text with its escapes decoded, and reports whether it was cut short by \c.
func (d Dialect) Append(dst []byte, text string) (out []byte, stop bool) {
	for !stop {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...), false
		}
		var n int
		dst, n, stop = d.Next(append(dst, text[:i]...), text[i:])
		text = text[i+n:]
	}
	return dst, true
}

// Next decodes the one escape at the start of text and returns its length. An unknown escape gives its backslash.
func (d Dialect) Next(dst []byte, text string) (out []byte, length int, stop bool) {
	if len(text) < 2 {
		return append(dst, '\\'), 1, false
	}
	c := text[1]
	if i := strings.IndexByte(`abeEfnrtv\`, c); i >= 0 {
		return append(dst, "\a\b\x1b\x1b\f\n\r\t\v\\"[i]), 2, false
	}
	switch {
	case c == '0' && d <= Argument:
		value, n := digits(text[2:], 8, 3)
		return append(dst, byte(value)), 2 + n, false
	case c >= '0' && c <= '7' && d != Echo:
		value, n := digits(text[1:], 8, 3)
		return append(dst, byte(value)), 1 + n, false
	case c == 'x':
		if value, n := digits(text[2:], 16, 2); n > 0 {
			return append(dst, byte(value)), 2 + n, false
		}
	case c == 'u' || c == 'U':
		most := 4
		if c == 'U' {
			most = 8
		}
		if value, n := digits(text[2:], 16, most); n > 0 {
			return appendCodePoint(dst, value), 2 + n, false
		}
	case c == 'c' && d <= Argument:
		return dst, 2, true
	case c == 'c' && d == ANSIC && len(text) > 2:
		return appendControl(dst, text)
	case (c == '"' || c == '\'' || c == '?') && d >= Format:
		return append(dst, c), 2, false
	}
	return append(dst, '\\'), 1, false
}

func appendControl(dst []byte, text string) (out []byte, length int, stop bool) {
	switch {
	case text[2] == '?':
		return append(dst, 0x7f), 3, false
	case strings.HasPrefix(text[2:], `\\`):
		return append(dst, 0x1c), 4, false
	}
	return append(dst, text[2]&0x1f), 3, false
}

func digits(text string, base uint32, most int) (value uint32, length int) {
	for ; length < min(len(text), most); length++ {
		digit := strings.IndexByte("0123456789abcdefABCDEF", text[length])
		if digit >= 16 {
			digit -= 6
		}
		if digit < 0 || uint32(digit) >= base {
			break
		}
		value = value*base + uint32(digit)
	}
	return value, length
}

// appendCodePoint encodes surrogates and values beyond Unicode too, as bash does.
func appendCodePoint(dst []byte, value uint32) []byte {
	switch {
	case value >= 1<<31:
		return dst
	case utf8.ValidRune(rune(value)):
		return utf8.AppendRune(dst, rune(value))
	}
	trailing := 2
	for value >= 1<<(5*trailing+6) {
		trailing++
	}
	dst = append(dst, byte(uint32(0xff80)>>trailing)|byte(value>>(6*trailing)))
	for trailing--; trailing >= 0; trailing-- {
		dst = append(dst, 0x80|byte(value>>(6*trailing))&0x3f)
	}
	return dst
}
