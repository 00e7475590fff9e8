// Package order turns text into keys whose plain byte order is the order that is wanted. No key is the start of
// another, so keys can be joined one after the other, and inverted to sort in reverse.
package order

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// Invert reverses the order of a key.
func Invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// Text appends the key for byte order.
func Text(key, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, 0)
		if i < 0 {
			return append(append(key, text...), 0, 0)
		}
		key, text = append(append(key, text[:i]...), 0, 1), text[i+1:]
	}
}

func span(text []byte, in func(byte) bool) (head, rest []byte) {
	i := 0
	for i < len(text) && in(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// appendInteger appends the key of a run of digits, of any length.
func appendInteger(key, digits []byte) []byte {
	_, digits = span(digits, func(c byte) bool { return c == '0' })
	if len(digits) < math.MaxUint8 {
		return append(append(key, byte(len(digits))), digits...)
	}
	return append(binary.BigEndian.AppendUint64(append(key, math.MaxUint8), uint64(len(digits))), digits...)
}

// Number appends the key for the decimal number at the start of text, where none counts as zero. With units, a suffix
// such as K or G counts for more than the number does.
func Number(key, text []byte, units bool) []byte {
	_, text = span(text, chars.IsBlank)
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	_, text = span(text, func(c byte) bool { return c == '0' })
	whole, text := span(text, chars.IsDigit)
	var fraction []byte
	if len(text) > 0 && text[0] == '.' {
		fraction, text = span(text[1:], chars.IsDigit)
		fraction = bytes.TrimRight(fraction, "0")
	}
	const zero = 0x80
	if len(whole)+len(fraction) == 0 {
		return append(key, zero)
	}
	rank := 0
	if units && len(text) > 0 {
		rank = max(strings.IndexByte(" KMGTPEZY", text[0]), strings.IndexByte(" k", text[0]), 0)
	}
	start := len(key)
	key = append(append(appendInteger(append(key, zero+1+byte(rank)), whole), fraction...), 0)
	if negative {
		Invert(key[start:])
	}
	return key
}

// Float appends the key for the floating-point number at the start of text. Text with none comes first, then NaN.
func Float(key, text []byte) []byte {
	_, text = span(text, chars.IsSpace)
	text, _ = span(text, func(c byte) bool {
		return chars.IsDigit(c) || chars.IsLetter(c) || c == '.' || c == '+' || c == '-'
	})
	for number := string(text[:min(len(text), 100)]); number != ""; number = number[:len(number)-1] {
		value, err := strconv.ParseFloat(number, 64)
		if err != nil && value == 0 {
			// It may be hexadecimal, which Go wants an exponent for.
			if value, err = strconv.ParseFloat(number+"p0", 64); err != nil {
				continue
			}
		}
		switch bits := math.Float64bits(math.Abs(value)); {
		case math.IsNaN(value):
			return append(key, 1)
		case value < 0:
			return binary.BigEndian.AppendUint64(append(key, 2), ^bits)
		default:
			return binary.BigEndian.AppendUint64(append(key, 3), bits)
		}
	}
	return append(key, 0)
}

// Month appends the key for the English month that text starts with. Text with none comes first.
func Month(key, text []byte) []byte {
	const months = "JanFebMarAprMayJunJulAugSepOctNovDec"
	_, text = span(text, chars.IsBlank)
	for i := 0; i < len(months) && len(text) >= 3; i += 3 {
		if strings.EqualFold(months[i:i+3], string(text[:3])) {
			return append(key, byte(i+1))
		}
	}
	return append(key, 0)
}

// Version appends the key that puts v1.9 before v1.10. Hidden names come first, and extensions only break ties.
func Version(key, text []byte) []byte {
	switch {
	case len(text) <= 2 && string(text) == ".."[:len(text)]:
		return append(key, byte(len(text)))
	case text[0] == '.':
		key = append(key, 3)
	default:
		key = append(key, 4)
	}
	return appendVersion(appendVersion(key, withoutExtensions(text)), text)
}

func withoutExtensions(name []byte) []byte {
	inExtension := func(c byte) bool { return chars.IsLetter(c) || chars.IsDigit(c) || c == '~' }
	for {
		dot := bytes.LastIndexByte(name, '.')
		extension, rest := span(name[dot+1:], inExtension)
		if dot < 0 || len(extension) == 0 || len(rest) > 0 || chars.IsDigit(extension[0]) {
			return name
		}
		name = name[:dot]
	}
}

// appendVersion takes turns between words and numbers. In a word, ~ comes before the end, and letters before the rest.
func appendVersion(key, text []byte) []byte {
	const tilde, end, other = 1, 2, 0xff
	for first := true; first || len(text) > 0; first = false {
		var word, digits []byte
		word, text = span(text, func(c byte) bool { return !chars.IsDigit(c) })
		digits, text = span(text, chars.IsDigit)
		for _, c := range word {
			switch {
			case c == '~':
				key = append(key, tilde)
			case chars.IsLetter(c):
				key = append(key, c)
			default:
				key = append(key, other, c)
			}
		}
		key = appendInteger(append(key, end), digits)
	}
	return append(key, end)
}
