package filter

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// timeScanner reads a time as C's strptime does. A zone is read, but does not shift the fields.
type timeScanner struct {
	rest                                   string
	year, month, day, hour, minute, second int
	failed                                 bool
}

func parseTime(layout, text string) (time.Time, bool) {
	s := timeScanner{rest: text, year: 1900, month: 1, day: 1}
	layout = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%D", "%m/%d/%y", "%R", "%H:%M",
		"%n", " ", "%t", " ").Replace(layout)
	for i := 0; i < len(layout) && !s.failed; i++ {
		switch c := layout[i]; {
		case c == ' ':
			s.rest = strings.TrimLeft(s.rest, " \t\n")
		case c == '%' && i+1 < len(layout):
			i++
			s.field(layout[i])
		default:
			s.word(layout[i : i+1])
		}
	}
	when := time.Date(s.year, time.Month(s.month), s.day, s.hour, s.minute, s.second, 0, time.UTC)
	return when, !s.failed && strings.TrimSpace(s.rest) == ""
}

func (s *timeScanner) field(verb byte) {
	switch verb {
	case 'Y':
		s.year = s.number(4, 0, 9999)
	case 'y':
		s.year = 1969 + (s.number(2, 0, 99)+31)%100
	case 'm':
		s.month = s.number(2, 1, 12)
	case 'd', 'e':
		s.day = s.number(2, 1, 31)
	case 'j':
		s.month, s.day = 1, s.number(3, 1, 366)
	case 'H', 'k':
		s.hour = s.number(2, 0, 23)
	case 'I', 'l':
		s.hour = s.number(2, 1, 12) % 12
	case 'p':
		s.hour = s.hour%12 + 12*s.word("AM", "PM")
	case 'M':
		s.minute = s.number(2, 0, 59)
	case 'S':
		s.second = s.number(2, 0, 61)
	case 's':
		s.year, s.second = 1970, s.number(12, 0, math.MaxInt)
	case 'b', 'B', 'h':
		s.month = 1 + s.name(12, func(i int) string { return time.Month(i + 1).String() })
	case 'a', 'A':
		s.name(7, func(i int) string { return time.Weekday(i).String() })
	case 'z':
		s.rest = strings.TrimLeft(s.rest, " ")
		if s.word("Z", "+", "-") > 0 {
			s.number(2, 0, 99)
			s.rest = strings.TrimPrefix(s.rest, ":")
			s.rest = s.rest[min(chars.Span(s.rest, chars.IsDigit), 2):]
		}
	case 'Z':
		s.rest = s.rest[chars.Span(s.rest, isLetter):]
	case '%':
		s.word("%")
	default:
		s.failed = true
	}
}

func (s *timeScanner) number(digits, least, most int) int {
	s.rest = strings.TrimLeft(s.rest, " ")
	length := min(chars.Span(s.rest, chars.IsDigit), digits)
	n, err := strconv.Atoi(s.rest[:length])
	s.rest, s.failed = s.rest[length:], s.failed || err != nil || n < least || n > most
	return n
}

// word takes the first of the choices that is there, in any case, and returns its position.
func (s *timeScanner) word(choices ...string) int {
	for i, choice := range choices {
		if len(s.rest) >= len(choice) && strings.EqualFold(s.rest[:len(choice)], choice) {
			s.rest = s.rest[len(choice):]
			return i
		}
	}
	s.failed = true
	return 0
}

// name takes one of some names, or its first three letters.
func (s *timeScanner) name(count int, nameOf func(int) string) int {
	var choices []string
	for i := range count {
		choices = append(choices, nameOf(i), nameOf(i)[:3])
	}
	return s.word(choices...) / 2
}
