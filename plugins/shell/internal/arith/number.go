package arith

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// Decimal reads text that is nothing but a decimal integer, which most values are. It wraps on overflow.
func Decimal(text string) (value int64, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || digits[0] == '0' && len(digits) > 1 {
		return 0, false
	}
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		value = value*10 + int64(digit)
	}
	if negative {
		return -value, true
	}
	return value, true
}

// number reads a decimal, 0octal, 0xhex or base#digits constant.
func (r *reader) number() int64 {
	n := 0
	for c := r.peek(0); chars.IsWord(c) || c == '#' || c == '@'; c = r.peek(n) {
		n++
	}
	token := r.text[r.pos : r.pos+n]
	value, ok := Decimal(token)
	if !ok {
		var problem string
		if value, problem = basedNumber(token); problem != "" {
			panic(failure{&Error{strings.TrimLeft(r.text[:r.pos+n], " \t\n"), problem, token}})
		}
	}
	r.advance(n)
	return value
}

func basedNumber(token string) (value int64, problem string) {
	base, digits := int64(10), token
	switch prefix, rest, explicit := strings.Cut(token, "#"); {
	case explicit && (token[0] == '0' || strings.Contains(rest, "#")):
		return 0, "invalid number"
	case explicit:
		if base, _ = Decimal(prefix); base < 2 || base > 64 {
			return 0, "invalid arithmetic base"
		}
		if digits = rest; digits == "" {
			return 0, "invalid integer constant"
		}
	case strings.HasPrefix(token, "0x") || strings.HasPrefix(token, "0X"):
		base, digits = 16, token[2:]
	case token[0] == '0':
		base = 8
	}
	if base <= 36 {
		digits = strings.ToLower(digits)
	}
	for i := range len(digits) {
		digit := int64(strings.IndexByte("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_", digits[i]))
		if digit >= base {
			return 0, "value too great for base"
		}
		value = value*base + digit
	}
	return value, ""
}
