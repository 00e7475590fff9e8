// Package timefmt reads and writes times as GNU date does, and finds the zone that TZ names.
package timefmt

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxWidth bounds the padding of one conversion.
const maxWidth = 1024

// Format expands the conversions in layout, with GNU's flags (- _ 0 ^ #) and widths.
func Format(layout string, t time.Time) string {
	var out strings.Builder
	for {
		text, rest, found := strings.Cut(layout, "%")
		if out.WriteString(text); !found {
			return out.String()
		}
		afterFlags := strings.TrimLeft(rest, "-_0^#")
		afterWidth := strings.TrimLeft(afterFlags, "0123456789")
		verb := strings.TrimLeft(afterWidth, ":EO")
		if verb == "" {
			return out.String() + "%" + rest
		}
		c := conversion{flags: rest[:len(rest)-len(afterFlags)]}
		c.colons = strings.Count(afterWidth[:len(afterWidth)-len(verb)], ":")
		c.width, _ = strconv.Atoi(afterFlags[:len(afterFlags)-len(afterWidth)])
		c.width, layout = min(c.width, maxWidth), verb[1:]
		if text, ok := c.apply(verb[0], t); ok {
			out.WriteString(text)
		} else {
			out.WriteString("%" + rest[:len(rest)-len(layout)])
		}
	}
}

type conversion struct {
	flags         string
	width, colons int
}

func (c conversion) apply(verb byte, t time.Time) (string, bool) {
	if n, width, pad := number(verb, t); width > 0 {
		return c.pad(strconv.Itoa(n), width, pad), true
	}
	var text string
	switch i := strings.IndexByte("aAbhBpZ", verb); {
	case i >= 0:
		text = t.Format([...]string{"Mon", "Monday", "Jan", "Jan", "January", "PM", "MST"}[i])
	case verb == 'P':
		text = t.Format("pm")
	case verb == 'z':
		text = t.Format([...]string{"-0700", "-07:00", "-07:00:00"}[min(c.colons, 2)])
	case verb == 'N':
		return (fmt.Sprintf("%09d", t.Nanosecond()) + strings.Repeat("0", c.width))[:cmp.Or(c.width, 9)], true
	case verb == 'n' || verb == 't' || verb == '%':
		text = string("\n\t%"[strings.IndexByte("nt%", verb)])
	default:
		if i = strings.IndexByte("cDxFrRTX", verb); i < 0 {
			return "", false
		}
		text = Format([...]string{
			"%a %b %e %T %Y", "%m/%d/%y", "%m/%d/%y", "%4Y-%m-%d", "%I:%M:%S %p", "%H:%M", "%H:%M:%S", "%H:%M:%S",
		}[i], t)
	}
	if strings.Contains(c.flags, "#") && (verb == 'p' || verb == 'Z') {
		text = strings.ToLower(text)
	} else if strings.ContainsAny(c.flags, "^#") {
		text = strings.ToUpper(text)
	}
	return c.pad(text, 0, " "), true
}

// number returns the value of a numeric conversion and its usual padding. For any other the width is zero.
func number(verb byte, t time.Time) (n, width int, pad string) {
	isoYear, isoWeek := t.ISOWeek()
	hour12, weekday := (t.Hour()+11)%12+1, int(t.Weekday())
	if i := strings.IndexByte("CdgHImMSUVWy", verb); i >= 0 {
		return [...]int{
			t.Year() / 100, t.Day(), isoYear % 100, t.Hour(), hour12, int(t.Month()), t.Minute(), t.Second(),
			(t.YearDay() + 6 - weekday) / 7, isoWeek, (t.YearDay() + 6 - (weekday+6)%7) / 7, t.Year() % 100,
		}[i], 2, "0"
	}
	if i := strings.IndexByte("ekl", verb); i >= 0 {
		return [...]int{t.Day(), t.Hour(), hour12}[i], 2, " "
	}
	if i := strings.IndexByte("GqsuwY", verb); i >= 0 {
		return [...]int{isoYear, (int(t.Month()) + 2) / 3, int(t.Unix()), (weekday+6)%7 + 1, weekday, t.Year()}[i], 1, "0"
	}
	if verb == 'j' {
		return t.YearDay(), 3, "0"
	}
	return 0, 0, ""
}

func (c conversion) pad(text string, width int, pad string) string {
	if i := strings.LastIndexAny(c.flags, "-_0"); i >= 0 {
		pad = [...]string{"", " ", "0"}[strings.IndexByte("-_0", c.flags[i])]
	}
	return strings.Repeat(pad, max(cmp.Or(c.width, width)-len(text), 0)) + text
}
