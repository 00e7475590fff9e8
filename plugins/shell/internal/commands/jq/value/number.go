package value

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// Literal is a number whose spelling a float64 would not keep, such as 1.10 or a 20-digit id. Arithmetic uses Float.
type Literal struct {
	Float float64
	Text  string
	// Spelling is how the source wrote it, if that was not JSON, as with 0x1F or 007 in YAML.
	Spelling string
}

// Float returns v as a float64, if it is a number.
func Float(v any) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case *Literal:
		return v.Float, true
	}
	return 0, false
}

// ParseNumber returns the number that s spells in decimal.
func ParseNumber(s string) (any, bool) {
	if n, ok := parsePlain(s); ok {
		return n, true
	}
	n, err := strconv.ParseFloat(s, 64)
	switch {
	case strings.ContainsAny(s, "xX_"), err != nil && !math.IsInf(n, 0):
		return nil, false
	case strings.ContainsAny(s, "nN"):
		return n, true
	}
	return &Literal{Float: n, Text: canonical(s)}, true
}

// parsePlain parses a number that will print as it was spelled. Its digits and their scale are both exact in a
// float64, so the quotient is rounded correctly.
func parsePlain(s string) (float64, bool) {
	unsigned := strings.TrimPrefix(s, "-")
	if unsigned == "" || len(unsigned) > 15 {
		return 0, false
	}
	digits, point := int64(0), -1
	for i := range len(unsigned) {
		if d := unsigned[i] - '0'; d < 10 {
			digits = digits*10 + int64(d)
		} else if unsigned[i] == '.' && point < 0 {
			point = i
		} else {
			return 0, false
		}
	}
	n := float64(digits)
	if point >= 0 {
		if n /= math.Pow10(len(unsigned) - point - 1); digits%10 == 0 || n < 1e-4 {
			return 0, false
		}
	}
	if len(unsigned) < len(s) {
		n = -n
	}
	return n, true
}

// canonical respells a valid number as jq does: with all of its digits, in the notation of decimal arithmetic.
func canonical(s string) string {
	sign := ""
	if s[0] == '-' {
		sign = "-"
	}
	mantissa, power, _ := strings.Cut(strings.ToUpper(strings.TrimLeft(s, "+-")), "E")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	written, _ := strconv.ParseInt(power, 10, 31)
	exponent := int(written) - len(fraction)
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		digits = "0"
	}
	switch point := len(digits) + exponent; {
	case exponent == 0:
		return sign + digits
	case exponent < 0 && point > 0:
		return sign + digits[:point] + "." + digits[point:]
	case exponent < 0 && point > -6:
		return sign + "0." + strings.Repeat("0", -point) + digits
	case point > 0:
		return sign + strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "E+" + strconv.Itoa(point-1)
	default:
		return sign + strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "E" + strconv.Itoa(point-1)
	}
}

func appendFloat(out []byte, n float64) []byte {
	size := math.Abs(n)
	switch {
	case n != n:
		return append(out, "null"...)
	case size < 1e15 && n != 0 && n == math.Trunc(n):
		return strconv.AppendInt(out, int64(n), 10)
	case size < 1e15 && (size >= 1e-4 || n == 0):
		return strconv.AppendFloat(out, n, 'f', -1, 64)
	}
	n = math.Copysign(min(size, math.MaxFloat64), n)
	scientific := strconv.AppendFloat(nil, math.Abs(n), 'e', -1, 64)
	mantissa, power, _ := bytes.Cut(scientific, []byte("e"))
	if exponent, _ := strconv.Atoi(string(power)); exponent > 0 && exponent < max(len(mantissa)-1, 1)+15 {
		return strconv.AppendFloat(out, n, 'f', -1, 64)
	}
	return strconv.AppendFloat(out, n, 'e', -1, 64)
}
