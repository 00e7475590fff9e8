package search

import (
	"bytes"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// matchesIn yields the bounds of each match within the lines from start to end, and with a replacement, of its groups.
func (s *scanner) matchesIn(text []byte, start, end int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if s.spansLines && end < len(text) {
			end++
		}
		subject, found := text[start:end], make([]int, 2)
		for from, previous := 0, -1; from <= len(subject); {
			if s.replacement != nil {
				found = append(found[:0], s.re.Submatches(subject, from)...)
			} else {
				found[0], found[1] = s.re.Find(subject, from)
			}
			if len(found) == 0 || found[0] < 0 {
				return
			}
			empty := found[0] == found[1]
			from = found[1]
			if empty {
				from = s.re.Next(subject, from)
			}
			if skipped := empty && (!s.ripgrep || found[0] == previous); !skipped {
				previous = found[1]
				if !yield(found) {
					return
				}
			}
		}
	}
}

// startGroup prints what comes before a run of lines that starts at the given place.
func (s *scanner) startGroup(at int) {
	separator := s.groupSeparator
	if s.separator != "" && separator != "" {
		separator = s.separator + strings.TrimSuffix(separator, "\n") + s.reset + "\n"
	}
	switch {
	case s.json && !s.started:
		s.beginJSON()
	case s.json:
	case !s.started && s.heading && s.showName:
		s.out.separate("\n")
		s.printName('\n')
	case !s.started && separator != "":
		s.out.separate(separator)
	case at != s.printed:
		s.out.text = append(s.out.text, separator...)
	}
	s.started = true
}

// print writes a line, or in a search that spans lines, several. The mark is ':' if it was selected, else '-'.
func (s *scanner) print(text []byte, start, end int, mark byte) {
	s.printed = end + 1
	line, matched := text[start:end], mark == ':' != s.invert
	switch {
	case s.json:
		s.printJSON(text, start, end, mark)
	case matched && (s.onlyMatching || s.linePerMatch):
		for found := range s.matchesIn(text, start, end) {
			at, shown := start+found[0], line
			if s.onlyMatching {
				s.scratch = s.appendMatch(s.scratch[:0], text[start:], found)
				shown = s.scratch
			}
			s.printPiece(text, at, found[0]+1, shown, mark)
		}
	case s.onlyMatching && !s.ripgrep:
	case matched && (s.match != "" || s.replacement != nil || s.columns):
		shown, plain, column := s.scratch[:0], 0, 0
		for found := range s.matchesIn(text, start, end) {
			if column == 0 {
				column = found[0] + 1
			}
			shown = s.appendMatch(append(shown, text[start+plain:start+found[0]]...), text[start:], found)
			plain = found[1]
		}
		s.scratch = append(shown, line[min(plain, len(line)):]...)
		s.printPiece(text, start, column, s.scratch, mark)
	default:
		s.printPiece(text, start, 0, line, mark)
	}
	s.out.relieve()
}

func (s *scanner) appendMatch(shown, subject []byte, found []int) []byte {
	shown = append(shown, s.match...)
	if s.replacement != nil {
		shown = s.appendReplacement(shown, subject, found)
	} else {
		shown = append(shown, subject[found[0]:found[1]]...)
	}
	if s.match != "" {
		shown = append(shown, s.reset...)
	}
	return shown
}

// appendReplacement expands $1, ${1}, $name and $$.
func (s *scanner) appendReplacement(shown, subject []byte, found []int) []byte {
	for rest := *s.replacement; ; {
		plain, after, more := strings.Cut(rest, "$")
		shown = append(shown, plain...)
		if !more {
			return shown
		}
		name := after[:chars.Span(after, chars.IsWord)]
		rest = after[len(name):]
		if braced, tail, closed := strings.Cut(after, "}"); closed && strings.HasPrefix(braced, "{") {
			name, rest = braced[1:], tail
		}
		group, err := strconv.Atoi(name)
		if err != nil {
			group = s.re.GroupNamed(name)
		}
		if name == "" {
			shown, rest = append(shown, '$'), strings.TrimPrefix(rest, "$")
		} else if 0 <= group && group < len(found)/2 && found[2*group] >= 0 {
			shown = append(shown, subject[found[2*group]:found[2*group+1]]...)
		}
	}
}

// printPiece writes what is shown for the given place, with its name and numbers.
func (s *scanner) printPiece(text []byte, at, column int, shown []byte, mark byte) {
	if !s.ripgrep && s.binary != binaryAsText && !s.options.Bytes && !utf8.Valid(shown) {
		s.withheld = true
		return
	}
	number := 0
	if s.numbers {
		number = s.lineNumber(text, at)
	}
	for more := true; more; number++ {
		piece := shown
		if more = s.spansLines; more {
			piece, shown, _ = bytes.Cut(shown, []byte{s.delimiter})
			more = len(shown) > 0
		}
		s.printHead(int64(number), int64(column), s.base+int64(at), mark)
		if s.trim {
			piece = bytes.TrimLeft(piece, " \t\r\v\f")
		}
		if s.maxColumns > 0 && len(piece) >= s.maxColumns {
			piece = []byte("[Omitted long matching line]")
			if mark == '-' {
				piece = []byte("[Omitted long context line]")
			}
		}
		s.out.text = append(append(s.out.text, piece...), s.delimiter)
	}
}

func (s *scanner) printHead(number, column, offset int64, mark byte) {
	start := len(s.out.text)
	if s.showName && !s.heading {
		s.printName(mark)
	}
	if s.numbers {
		s.printNumber(number, s.number, mark)
	}
	if s.columns && column > 0 {
		s.printNumber(column, "", mark)
	}
	if s.offsets {
		s.printNumber(offset, s.number, mark)
	}
	if s.aligned && len(s.out.text) > start {
		s.out.text = append(s.out.text, '\t')
	}
}

func (s *scanner) printName(after byte) {
	s.out.text = append(append(append(s.out.text, s.name...), s.label...), s.reset...)
	if s.nullAfter {
		after = 0
	}
	s.printMark(after)
}

func (s *scanner) printNumber(n int64, colour string, mark byte) {
	s.out.text = strconv.AppendInt(append(s.out.text, colour...), n, 10)
	if colour != "" {
		s.out.text = append(s.out.text, s.reset...)
	}
	s.printMark(mark)
}

func (s *scanner) printMark(mark byte) {
	if s.separator == "" || mark == 0 || mark == '\n' {
		s.out.text = append(s.out.text, mark)
	} else {
		s.out.text = append(append(append(s.out.text, s.separator...), mark), s.reset...)
	}
}

// list prints a file's name in place of searching it.
func (s *scanner) list(t target) {
	s.out.matched.Store(true)
	s.target = t
	if !s.quiet {
		s.printName('\n')
	}
}

// summarise prints what is due at the end of a file, and reports whether the file counts as a success.
func (s *scanner) summarise() bool {
	matched := s.selected > 0
	switch {
	case s.report == reportCount || s.report == reportMatchCount:
		if s.ripgrep && !matched {
			break
		}
		if s.showName {
			s.printName(':')
		}
		s.out.text = append(strconv.AppendInt(s.out.text, int64(max(s.selected, s.matches)), 10), '\n')
	case s.report == reportIfMatched && matched, s.report == reportIfUnmatched && !matched:
		s.printName('\n')
	case s.json && s.started:
		s.endJSON()
	case s.withheld && s.ripgrep:
		if s.showName {
			s.out.text = append(s.out.text, s.label+": "...)
		}
		s.out.text = fmt.Appendf(s.out.text, "binary file matches (found \"\\0\" byte around offset %d)\n", s.nul)
	case s.withheld:
		s.out.takeTurn().Warnf("%s: binary file matches", s.label)
	}
	return matched != (s.ripgrep && s.report == reportIfUnmatched)
}
