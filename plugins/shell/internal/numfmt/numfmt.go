// Package numfmt reads and applies the conversions of C's printf, such as %-8s and %05.2f.
package numfmt

import (
	"math"
	"strconv"
	"strings"
)

// maxWidth is the largest width or precision. Callers refuse a Spec that is not [Spec.Valid].
const maxWidth = 1 << 28

// Spec is one conversion.
type Spec struct {
	Left, Plus, Space, Alternate, Zero bool
	Width                              int
	// Precision is negative when none is given.
	Precision int
	// Verb is zero when the format ends before one.
	Verb byte
}

// Parse reads the conversion at the start of format, which is what follows a '%', and returns its length. It calls
// star for each width or precision that is written as '*', and skips length modifiers such as "ll".
func Parse(format string, star func() int) (spec Spec, length int) {
	rest := strings.TrimLeft(format, "-+ #0'")
	for _, flag := range format[:len(format)-len(rest)] {
		spec.Left = spec.Left || flag == '-'
		spec.Plus = spec.Plus || flag == '+'
		spec.Space = spec.Space || flag == ' '
		spec.Alternate = spec.Alternate || flag == '#'
		spec.Zero = spec.Zero || flag == '0'
	}
	if spec.Width, rest = count(rest, star); spec.Width < 0 {
		spec.Left, spec.Width = true, -spec.Width
	}
	spec.Precision = -1
	if strings.HasPrefix(rest, ".") {
		spec.Precision, rest = count(rest[1:], star)
	}
	if rest = strings.TrimLeft(rest, "hjlLtz"); rest != "" {
		spec.Verb, rest = rest[0], rest[1:]
	}
	return spec, len(format) - len(rest)
}

func count(text string, star func() int) (n int, rest string) {
	if strings.HasPrefix(text, "*") && star != nil {
		return min(max(star(), -maxWidth-1), maxWidth+1), text[1:]
	}
	for ; text != "" && text[0] >= '0' && text[0] <= '9'; text = text[1:] {
		n = min(n*10+int(text[0]-'0'), maxWidth+1)
	}
	return n, text
}

// Valid reports whether the width and the precision are small enough to be written.
func (s Spec) Valid() bool { return s.Width <= maxWidth && s.Precision <= maxWidth }

// AppendString applies %s, counting bytes.
func (s Spec) AppendString(dst []byte, text string) []byte {
	if s.Precision >= 0 && s.Precision < len(text) {
		text = text[:s.Precision]
	}
	return s.pad(dst, "", text, false)
}

// AppendInt applies %d, %i, %u, %o, %x or %X. The last four read n as unsigned.
func (s Spec) AppendInt(dst []byte, n int64) []byte {
	var prefix, digits string
	switch s.Verb {
	case 'u':
		digits = strconv.FormatUint(uint64(n), 10)
	case 'o':
		digits = strconv.FormatUint(uint64(n), 8)
	case 'x', 'X':
		if digits = strconv.FormatUint(uint64(n), 16); s.Alternate && n != 0 {
			prefix = "0x"
		}
	default:
		prefix, digits = s.sign(n < 0), strings.TrimPrefix(strconv.FormatInt(n, 10), "-")
	}
	if n == 0 && s.Precision == 0 {
		digits = ""
	}
	if len(digits) < s.Precision {
		digits = strings.Repeat("0", s.Precision-len(digits)) + digits
	}
	if s.Verb == 'o' && s.Alternate && !strings.HasPrefix(digits, "0") {
		prefix = "0"
	}
	if s.Verb == 'X' {
		prefix, digits = strings.ToUpper(prefix), strings.ToUpper(digits)
	}
	return s.pad(dst, prefix, digits, s.Zero && s.Precision < 0)
}

// Decimal writes the magnitude of a number as strconv.FormatFloat does for 'e' and 'f'. (*big.Float).Text is one.
type Decimal func(format byte, precision int) string

// AppendFloat applies %f, %e, %g, %a or one of their capitals.
func (s Spec) AppendFloat(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return s.pad(dst, s.sign(math.Signbit(f)), s.cased("nan"), false)
	case math.IsInf(f, 0):
		return s.pad(dst, s.sign(f < 0), s.cased("inf"), false)
	case s.Verb|0x20 == 'a':
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'x', s.Precision, 64), "p")
		digits := mantissa[2:] + "p" + exponent[:1] + strings.TrimPrefix(exponent[1:], "0")
		return s.pad(dst, s.sign(math.Signbit(f))+s.cased("0x"), s.cased(digits), s.Zero)
	}
	return s.AppendDecimal(dst, math.Signbit(f), func(format byte, precision int) string {
		return strconv.FormatFloat(math.Abs(f), format, precision, 64)
	})
}

// AppendDecimal applies %f, %e, %g or one of their capitals to a finite number of any precision.
func (s Spec) AppendDecimal(dst []byte, negative bool, magnitude Decimal) []byte {
	format, precision := s.Verb|0x20, s.Precision
	if precision < 0 {
		precision = 6
	}
	general := format == 'g'
	if general {
		format, precision = 'e', max(precision, 1)-1
		_, power, _ := strings.Cut(magnitude('e', precision), "e")
		if exponent, _ := strconv.Atoi(power); exponent >= -4 && exponent <= precision {
			format, precision = 'f', precision-exponent
		}
	}
	digits, exponent, scientific := strings.Cut(magnitude(format, precision), "e")
	switch hasPoint := strings.Contains(digits, "."); {
	case s.Alternate && !hasPoint:
		digits += "."
	case general && !s.Alternate && hasPoint:
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if scientific {
		digits += s.cased("e") + exponent
	}
	return s.pad(dst, s.sign(negative), digits, s.Zero)
}

func (s Spec) cased(text string) string {
	if s.Verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func (s Spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.Plus:
		return "+"
	case s.Space:
		return " "
	}
	return ""
}

func (s Spec) pad(dst []byte, prefix, body string, zeros bool) []byte {
	fill := max(s.Width-len(prefix)-len(body), 0)
	switch {
	case s.Left:
		return repeat(append(append(dst, prefix...), body...), ' ', fill)
	case zeros:
		return append(repeat(append(dst, prefix...), '0', fill), body...)
	}
	return append(append(repeat(dst, ' ', fill), prefix...), body...)
}

func repeat(dst []byte, c byte, n int) []byte {
	for range n {
		dst = append(dst, c)
	}
	return dst
}
