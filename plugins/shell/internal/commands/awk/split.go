package awk

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

// splitter is a way to cut text into fields. The zero value cuts it into characters.
type splitter struct {
	// separator is one byte, of which a space stands for any run of blanks.
	separator string
	// pattern matches what is between the fields, or with content set the fields themselves.
	pattern *pattern
	content bool
	// widths are the characters to skip and to take for each field.
	widths []span
}

func (m *machine) separatedBy(fs string) splitter {
	if len(fs) <= 1 {
		return splitter{separator: fs}
	}
	return splitter{pattern: m.dynamicPattern(fs)}
}

func (m *machine) fixedWidths(list string) splitter {
	s := splitter{widths: []span{}}
	for word := range strings.FieldsSeq(list) {
		skipText, widthText, found := strings.Cut(strings.Replace(word, "*", strconv.Itoa(maxText), 1), ":")
		if !found {
			skipText, widthText = "0", skipText
		}
		skip, skipErr := strconv.ParseUint(skipText, 10, 31)
		width, widthErr := strconv.ParseUint(widthText, 10, 31)
		if skipErr != nil || widthErr != nil {
			m.fatalf("invalid FIELDWIDTHS value, near `%s'", word)
		}
		s.widths = append(s.widths, span{int(skip), int(width)})
	}
	return s
}

// split adds the fields of text[at:] to spans, until it has as many as are wanted. It also returns where to resume,
// or -1 after the last field.
func (m *machine) split(s *splitter, text string, at int, spans []span, wanted int) ([]span, int) {
	switch {
	case text == "":
	case s.separator == " ":
		return splitBlanks(text, at, spans, wanted)
	case s.separator != "":
		for len(spans) < wanted {
			length := strings.IndexByte(text[at:], s.separator[0])
			if length < 0 {
				return append(spans, span{at, len(text)}), -1
			}
			spans, at = append(spans, span{at, at + length}), at+length+1
		}
		return spans, at
	case s.content:
		s.pattern.each(text, false, func(found []int) bool {
			spans = append(spans, span{found[0], found[1]})
			return true
		})
	case s.pattern != nil:
		for len(spans) < wanted {
			start, end := s.pattern.findSeparator(text, at)
			if start < 0 {
				return append(spans, span{at, len(text)}), -1
			}
			spans, at = append(spans, span{at, start}), end
		}
		return spans, at
	default:
		spans = m.splitWidths(s.widths, text, spans)
	}
	return spans, -1
}

func (m *machine) splitWidths(widths []span, text string, spans []span) []span {
	for i, at := 0, 0; at < len(text) && (widths == nil || i < len(widths)); i++ {
		width := span{0, 1}
		if widths != nil {
			width = widths[i]
		}
		start := at + m.offset(text[at:], width.start)
		at = start + m.offset(text[start:], width.end)
		spans = append(spans, span{start, at})
	}
	return spans
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func splitBlanks(text string, at int, spans []span, wanted int) ([]span, int) {
	for len(spans) < wanted {
		for at < len(text) && isBlank(text[at]) {
			at++
		}
		if at == len(text) {
			return spans, -1
		}
		start := at
		at = nextBlank(text, at)
		spans = append(spans, span{start, at})
	}
	return spans, at
}

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

func load8(s string) uint64 { return binary.LittleEndian.Uint64(regex.View(s)) }

// nextBlank looks at eight bytes at a time for the first that is no greater than a space.
func nextBlank(text string, at int) int {
	for at+8 <= len(text) {
		word := load8(text[at:])
		low := (word - lowBits*(' '+1)) &^ word & highBits
		if low == 0 {
			at += 8
			continue
		}
		if at += bits.TrailingZeros64(low) / 8; isBlank(text[at]) {
			return at
		}
		at++
	}
	for at < len(text) && !isBlank(text[at]) {
		at++
	}
	return at
}

// splitCall compiles split and patsplit.
func (m *machine) splitCall(n *syntax.Node) func() float64 {
	subject, table, way := m.text(n.Args[0]), m.array(n.Args[1]), m.splitterOf(n)
	var separators func() *array
	if len(n.Args) > 3 {
		separators = m.array(n.Args[3])
	}
	var spans []span
	return func() float64 {
		text, s, into := subject(), way(), table()
		spans, _ = m.split(&s, text, 0, spans[:0], math.MaxInt)
		for i, e := range into.reset(len(spans)) {
			e.cell = cell{value: ofInput(spans[i].of(text))}
		}
		if separators != nil {
			fillGaps(separators(), text, spans)
		}
		return float64(len(spans))
	}
}

func (m *machine) splitterOf(n *syntax.Node) func() splitter {
	content := n.Text == "patsplit"
	switch {
	case len(n.Args) > 2 && (content || n.Args[2].Kind == syntax.Regex):
		pattern := m.pattern(n.Args[2])
		return func() splitter { return splitter{pattern: pattern(), content: content} }
	case len(n.Args) > 2:
		separator := m.text(n.Args[2])
		return func() splitter { return m.separatedBy(separator()) }
	case content:
		return func() splitter {
			return splitter{pattern: m.dynamicPattern(m.global("FPAT").text), content: true}
		}
	}
	fs := m.global("FS")
	return func() splitter { return m.separatedBy(m.toText(fs.value)) }
}

func fillGaps(gaps *array, text string, spans []span) {
	gaps.clear()
	at := 0
	for i, s := range append(spans, span{len(text), len(text)}) {
		if at < s.start || i > 0 && i < len(spans) {
			gaps.at(key{index: i}).value = ofInput(text[at:s.start])
		}
		at = s.end
	}
}
