// Package units reads and writes sizes and durations as people type them.
package units

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// The binary units.
const (
	KiB = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

var (
	errSize     = errors.New(`a size is a number with a unit (B, kB, MB, GB, TB, KiB, MiB, GiB or TiB), such as "512MiB"`)
	errDuration = errors.New(`a duration is a number with a unit (ms, s, m, h or d), such as "30s" or "1h30m"`)
	errTooLarge = errors.New("the value is too large")
)

// ParseSize reads a number of bytes. "MB" is decimal; "MiB" is binary, and so is a lone "m", as Docker has it.
func ParseSize(text string) (int64, error) {
	n, unit, rest, ok := cutQuantity(text)
	scale := sizeUnit(unit)
	if !ok || rest != "" || scale == 0 {
		return 0, errSize
	}
	return whole(n * scale)
}

func sizeUnit(unit string) float64 {
	if unit == "" || unit == "b" || unit == "byte" || unit == "bytes" {
		return 1
	}
	power := float64(strings.IndexByte("kmgt", unit[0]) + 1)
	switch suffix := unit[1:]; {
	case power == 0:
		return 0
	case suffix == "b":
		return math.Pow(1000, power)
	case suffix == "" || suffix == "i" || suffix == "ib":
		return math.Pow(1024, power)
	default:
		return 0
	}
}

// ParseDuration reads one or more numbers, each with a unit.
func ParseDuration(text string) (time.Duration, error) {
	var total float64
	for {
		n, unit, rest, ok := cutQuantity(text)
		scale := durationUnit(unit)
		if !ok || scale == 0 {
			return 0, errDuration
		}
		total += n * float64(scale)
		if text = rest; text == "" {
			nanos, err := whole(total)
			return time.Duration(nanos), err
		}
	}
}

func durationUnit(unit string) time.Duration {
	switch unit {
	case "ns":
		return time.Nanosecond
	case "us", "µs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	default:
		return 0
	}
}

// cutQuantity splits off a leading number and the unit that follows it, which it puts in lower case.
func cutQuantity(text string) (n float64, unit, rest string, ok bool) {
	const digits = "0123456789."
	text = strings.TrimSpace(text)
	rest = strings.TrimLeft(text, digits)
	n, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	end := strings.IndexAny(rest, digits)
	if end < 0 {
		end = len(rest)
	}
	return n, strings.ToLower(strings.TrimSpace(rest[:end])), rest[end:], err == nil
}

func whole(n float64) (int64, error) {
	if n >= math.MaxInt64/2 {
		return 0, errTooLarge
	}
	return int64(math.Round(n)), nil
}

// FormatSize writes a number of bytes in the largest unit that keeps it short.
func FormatSize(n int64) string {
	for i, name := range []string{"TB", "GB", "MB", "kB"} {
		if scale := int64(math.Pow(1000, float64(4-i))); n >= scale && n%scale == 0 && n/scale < 1000 {
			return strconv.FormatInt(n/scale, 10) + name
		}
	}
	for i, name := range []string{"TiB", "GiB", "MiB", "KiB"} {
		if scale := int64(TiB) >> (10 * i); n >= scale {
			return strings.TrimSuffix(strconv.FormatFloat(float64(n)/float64(scale), 'f', 1, 64), ".0") + name
		}
	}
	return strconv.FormatInt(n, 10) + "B"
}

// FormatDuration is [time.Duration.String] without the zeros at its end.
func FormatDuration(d time.Duration) string {
	text := d.String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zero) {
			text = text[:len(text)-2]
		}
	}
	return text
}
