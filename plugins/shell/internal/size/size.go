// Package size reads and writes counts with units, such as 10K.
package size

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

const prefixes = "KMGTPE"

// Parse reads digits and a unit, either of which may be absent: b for 512, K or KiB for 1024, KB for 1000, and so on.
// A count that is too large becomes the largest there is.
func Parse(text string) (n int64, ok bool) {
	unit := strings.TrimLeft(text, "0123456789")
	count, _ := strconv.ParseInt(text[:len(text)-len(unit)], 10, 64) // It saturates.
	switch unit {
	case "":
		return count, text != ""
	case text:
		count = 1
	}
	if unit == "b" {
		return Times(count, 512), true
	}
	power, base := strings.Index(prefixes, strings.ToUpper(unit[:1]))+1, int64(1024)
	if unit[1:] == "B" {
		base = 1000
	} else if unit[1:] != "" && unit[1:] != "iB" {
		return 0, false
	}
	for range power {
		count = Times(count, base)
	}
	return count, power > 0
}

// Times multiplies two counts, and stops at the largest there is.
func Times(a, b int64) int64 {
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 && low <= math.MaxInt64 {
		return int64(low)
	}
	return math.MaxInt64
}

// Units returns how many units it takes to hold n.
func Units(n, unit int64) int64 { return n/unit + min(n%unit, 1) }

// Human writes n in powers of base, which is 1000 or 1024, rounding up to two or three figures.
func Human(n, base int64) string {
	if n < base {
		return strconv.FormatInt(n, 10)
	}
	power, unit := 0, base
	for Units(n, unit) >= base {
		power, unit = power+1, unit*base
	}
	prefix := prefixes[power : power+1]
	if base == 1000 && power == 0 {
		prefix = "k"
	}
	if tenths := n/unit*10 + Units(Times(n%unit, 10), unit); tenths < 100 {
		return strconv.FormatInt(tenths/10, 10) + "." + strconv.FormatInt(tenths%10, 10) + prefix
	}
	return strconv.FormatInt(Units(n, unit), 10) + prefix
}

// Nearest writes n in powers of base, from the first on, rounded to the nearest two or three figures. The prefix is a
// capital.
func Nearest(n, base float64) (figures, prefix string) {
	power, places := 0, 0
	for n /= base; n >= base && power < len(prefixes)-1; n /= base {
		power++
	}
	if n < 10 {
		places = 1
	}
	return strconv.FormatFloat(n, 'f', places, 64), prefixes[power : power+1]
}
