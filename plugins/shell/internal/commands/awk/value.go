package awk

import (
	"math"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

type kind uint8

const (
	unset kind = iota
	numeric
	textual
	input // text from outside, which compares as a number if it looks like one
)

type value struct {
	text   string
	number float64
	kind   kind
}

func ofNumber(n float64) value { return value{number: n, kind: numeric} }
func ofInt(n int) value        { return ofNumber(float64(n)) }
func ofText(s string) value    { return value{text: s, kind: textual} }
func ofInput(s string) value   { return value{text: s, kind: input} }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (v value) toNumber() float64 {
	if v.kind <= numeric {
		return v.number
	}
	return leadingNumber(v.text)
}

// comparable returns the value as a number, if it compares as one.
func (v value) comparable() (float64, bool) {
	switch v.kind {
	case textual:
		return 0, false
	case input:
		return parseNumber(v.text)
	default:
		return v.number, true
	}
}

func (v value) isTrue() bool {
	if n, ok := v.comparable(); ok {
		return n != 0
	}
	return v.text != ""
}

func leadingNumber(s string) float64 {
	n, _ := parseNumber(s)
	return n
}

// parseNumber returns the number that s starts with, and whether s holds nothing else.
func parseNumber(s string) (n float64, whole bool) {
	// Up to 15 digits and a power of ten are both exact, so their quotient is rounded correctly.
	if len(s) <= 15 && s != "." && s != "" {
		digits, point, i := int64(0), -1, 0
		for ; i < len(s); i++ {
			if d := s[i] - '0'; d < 10 {
				digits = digits*10 + int64(d)
			} else if s[i] == '.' && point < 0 {
				point = i
			} else {
				break
			}
		}
		if i == len(s) && point < 0 {
			return float64(digits), true
		} else if i == len(s) {
			return float64(digits) / math.Pow10(i-point-1), true
		}
	}
	s = trimSpace(s)
	sign := 0
	if s != "" && (s[0] == '+' || s[0] == '-') {
		sign = 1
	}
	length := syntax.NumberLength(s[sign:])
	if length == 0 {
		if sign == 1 && strings.EqualFold(s[1:], "nan") {
			return math.NaN(), true
		}
		if sign == 0 || !strings.EqualFold(s[1:], "inf") {
			return 0, false
		}
		length = 3
	}
	n, _ = strconv.ParseFloat(s[:sign+length], 64)
	return n, sign+length == len(s)
}

func trimSpace(s string) string {
	for s != "" && chars.IsSpace(s[0]) {
		s = s[1:]
	}
	for n := len(s); n > 0 && chars.IsSpace(s[n-1]); n-- {
		s = s[:n-1]
	}
	return s
}

// toInt truncates n, keeping it far from overflow.
func toInt(n float64) int {
	const most = math.MaxInt32
	if n != n {
		return 0
	}
	return int(max(-most, min(n, most)))
}

func (m *machine) toText(v value) string {
	if v.kind != numeric {
		return v.text
	}
	return m.numberText(v.number)
}

func (m *machine) numberText(n float64) string {
	if i := int64(n); float64(i) == n && i != math.MaxInt64 {
		return strconv.FormatInt(i, 10)
	}
	return string(m.appendNumber(nil, n, m.convertFormat))
}

func (m *machine) appendNumber(out []byte, n float64, format *format) []byte {
	switch i := int64(n); {
	case float64(i) == n && i != math.MaxInt64:
		return strconv.AppendInt(out, i, 10)
	case !isFinite(n):
		return append(out, nonFinite(n)...)
	case n == math.Trunc(n):
		return strconv.AppendFloat(out, n, 'f', 0, 64)
	case !format.numeric:
		return strconv.AppendFloat(out, n, 'g', 6, 64)
	}
	return m.appendFormat(out, format, []value{ofNumber(n)})
}

func isFinite(n float64) bool { return math.Abs(n) <= math.MaxFloat64 }

func nonFinite(n float64) string {
	sign := "+"
	if math.Signbit(n) {
		sign = "-"
	}
	if math.IsNaN(n) {
		return sign + "nan"
	}
	return sign + "inf"
}

// relation is a set of the ways in which two values can be ordered.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered
)

func relate(a, b float64) relation {
	switch {
	case a < b:
		return less
	case a > b:
		return greater
	case a == b:
		return equal
	}
	return unordered
}

func (m *machine) relateText(a, b string) relation {
	if m.ignoreCase {
		a, b = strings.ToLower(a), strings.ToLower(b)
	}
	return 1 << (strings.Compare(a, b) + 1)
}

func (m *machine) relate(a, b value) relation {
	if y, ok := b.comparable(); ok {
		if x, ok := a.comparable(); ok {
			return relate(x, y)
		}
	}
	return m.relateText(m.toText(a), m.toText(b))
}
