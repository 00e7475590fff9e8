package bc

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxDigits bounds the size and the scale of a number, and so how long one operation can take.
const maxDigits = 1_000_000

// number is digits / 10^scale. Its digits never change.
type number struct {
	digits *big.Int
	scale  int
}

func whole(n int) number { return number{big.NewInt(int64(n)), 0} }

var zero, one = whole(0), whole(1)

func tenTo(power int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(power)), nil)
}

func checkBits(bits float64) {
	if bits > maxDigits*3.33 {
		fail("number has more than %d digits", maxDigits)
	}
}

// at returns the number with exactly the given scale, truncated if need be.
func (n number) at(scale int) number {
	switch {
	case scale > n.scale:
		return number{new(big.Int).Mul(n.digits, tenTo(scale-n.scale)), scale}
	case scale < n.scale:
		return number{new(big.Int).Quo(n.digits, tenTo(n.scale-scale)), scale}
	}
	return n
}

func (n number) sign() int { return n.digits.Sign() }

func (n number) negated() number { return number{new(big.Int).Neg(n.digits), n.scale} }

// toInt truncates the number, and keeps it within 31 bits.
func (n number) toInt() int {
	if i := n.at(0).digits; i.BitLen() < 31 {
		return int(i.Int64())
	}
	return n.sign() << 30
}

func (n number) plus(other number) number {
	scale := max(n.scale, other.scale)
	return number{new(big.Int).Add(n.at(scale).digits, other.at(scale).digits), scale}
}

func (n number) minus(other number) number { return n.plus(other.negated()) }

func (n number) compare(other number) int {
	scale := max(n.scale, other.scale)
	return n.at(scale).digits.Cmp(other.at(scale).digits)
}

func (n number) times(other number, scale int) number {
	checkBits(float64(n.digits.BitLen()+other.digits.BitLen()) / 2)
	product := number{new(big.Int).Mul(n.digits, other.digits), n.scale + other.scale}
	return product.at(min(product.scale, max(scale, n.scale, other.scale)))
}

func (n number) over(other number, scale int) number {
	if other.sign() == 0 {
		fail("Divide by zero")
	}
	quotient := new(big.Int).Quo(n.at(scale+other.scale).digits, other.digits)
	checkBits(float64(quotient.BitLen()) / 2)
	return number{quotient, scale}
}

func (n number) modulo(other number, scale int) number {
	if other.sign() == 0 {
		fail("Modulo by zero")
	}
	return n.minus(n.over(other, scale).times(other, max(n.scale, other.scale+scale)))
}

func (n number) power(exponent, scale int) number {
	count := max(exponent, -exponent)
	checkBits(float64(count) * max(float64(n.digits.BitLen()-1), 3.32*float64(n.scale)))
	exact := number{new(big.Int).Exp(n.digits, big.NewInt(int64(count)), nil), n.scale * count}
	if exponent < 0 {
		return whole(1).over(exact, scale)
	}
	return exact.at(min(exact.scale, max(scale, n.scale)))
}

func (n number) root(scale int) number {
	switch {
	case n.sign() < 0:
		fail("Square root of a negative number")
	case n.sign() == 0, n.compare(whole(1)) == 0:
		return n.at(0)
	}
	scale = max(scale, n.scale)
	return number{new(big.Int).Sqrt(n.at(2 * scale).digits), scale}
}

func (n number) length() int { return max(len(strings.TrimPrefix(n.digits.String(), "-")), n.scale) }

// parseNumber reads a constant. A digit that is too large for the base counts as its largest, unless it stands alone.
func parseNumber(text string, base int) number {
	integer, fraction, _ := strings.Cut(text, ".")
	limit := rune("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[base-1])
	if len(text) == 1 {
		base, limit = 36, 'Z'
	}
	checkBits(3.32 * float64(len(text)))
	digits, _ := new(big.Int).SetString("0"+strings.Map(func(r rune) rune {
		return min(r, limit)
	}, integer+fraction), base)
	if base == 10 || fraction == "" {
		return number{digits, len(fraction)}
	}
	return number{digits, 0}.over(whole(base).power(len(fraction), 0), len(fraction))
}

func (n number) format(base int) string {
	switch n.sign() {
	case 0:
		return "0"
	case -1:
		return "-" + n.negated().format(base)
	}
	integer := n.at(0)
	text := digitsOf(integer.digits, base, 0)
	if n.scale == 0 {
		return text
	}
	fraction, places := n.minus(integer), n.scale
	if base != 10 {
		places = int(math.Ceil(float64(n.scale)/math.Log10(float64(base)) - 1e-9))
		fraction = fraction.times(whole(base).power(places, 0), 0).at(0)
	}
	return text + "." + strings.TrimPrefix(digitsOf(fraction.digits, base, places), " ")
}

// digitsOf spells n in at least count digits. Above base 16 each digit is a decimal number after a space.
func digitsOf(n *big.Int, base, count int) string {
	if base <= 16 {
		text := strings.TrimPrefix(strings.ToUpper(n.Text(base)), "0")
		return strings.Repeat("0", max(count-len(text), 0)) + text
	}
	checkBits(30 * float64(n.BitLen())) // This takes quadratic time.
	var digits []string
	for rest, digit := new(big.Int).Set(n), new(big.Int); rest.Sign() > 0 || len(digits) < count; {
		rest.QuoRem(rest, big.NewInt(int64(base)), digit)
		digits = append(digits, fmt.Sprintf(" %0*d", len(strconv.Itoa(base-1)), digit))
	}
	slices.Reverse(digits)
	return strings.Join(digits, "")
}
