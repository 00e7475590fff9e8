package diff

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"
)

const tabWidth = 8

// printWhole is for the styles that show every line.
func (l *layout) printWhole(docs [2]document, changes []change) {
	var at [2]int
	ends := [2]int{len(docs[0].lines), len(docs[1].lines)}
	for _, c := range append(changes, change{start: ends, end: ends}) {
		for ; at[0] < c.start[0]; at[0], at[1] = at[0]+1, at[1]+1 {
			switch {
			case l.style == byLineFormat:
				l.printFormatted(2, docs[0], at[0])
			case l.hideCommon:
			case l.leftCommon:
				l.printColumns(docs[0].lines[at[0]], '(', "")
			default:
				l.printColumns(docs[0].lines[at[0]], ' ', docs[1].lines[at[1]])
			}
		}
		for ; l.style == sideBySide && at[0] < c.end[0] && at[1] < c.end[1]; at[0], at[1] = at[0]+1, at[1]+1 {
			l.printColumns(docs[0].lines[at[0]], '|', docs[1].lines[at[1]])
		}
		for i, doc := range docs {
			for ; at[i] < c.end[i]; at[i]++ {
				var halves [2]string
				halves[i] = doc.lines[at[i]]
				if l.style == byLineFormat {
					l.printFormatted(i, doc, at[i])
				} else {
					l.printColumns(halves[0], "<>"[i], halves[1])
				}
			}
		}
	}
}

func (l *layout) printFormatted(kind int, doc document, at int) {
	for rest, more := l.lineFormats[kind], true; more; {
		var text string
		text, rest, more = strings.Cut(rest, "%")
		l.out.WriteString(text)
		spec, length := numfmt.Parse(rest, func() int { return 0 })
		switch {
		case !more:
		case strings.HasPrefix(rest, "L"):
			text, rest = doc.lines[at], rest[1:]
			l.out.WriteString(text)
		case strings.HasPrefix(rest, "l"):
			text, rest = strings.TrimSuffix(doc.lines[at], "\n"), rest[1:]
			l.out.WriteString(text)
		case spec.Verb == 'd' && spec.Valid() && strings.HasPrefix(rest[length:], "n"):
			rest = rest[length+1:]
			l.out.Write(spec.AppendInt(nil, int64(at+1)))
		default:
			rest = strings.TrimPrefix(rest, "%")
			l.out.WriteByte('%')
		}
	}
}

// printColumns prints a row of the side-by-side style. An empty string is a line that is absent.
func (l *layout) printColumns(left string, mark byte, right string) {
	const gutter = 3
	rightStart := (l.width + tabWidth + gutter) / (2 * tabWidth) * tabWidth
	half := max(0, min(rightStart-gutter, l.width-rightStart))
	if half == 0 {
		rightStart = l.width
	}
	left, leftEnds := strings.CutSuffix(left, "\n")
	right, rightEnds := strings.CutSuffix(right, "\n")
	column := l.printHalf(left, half)
	if mark == '|' && leftEnds && !rightEnds {
		mark = '/'
	} else if mark == '|' && !leftEnds && rightEnds {
		mark = '\\'
	}
	if mark != ' ' {
		column = l.moveTo(column, (half+rightStart-1)/2) + 1
		l.out.WriteByte(mark)
	}
	if right != "" {
		l.moveTo(column, rightStart)
		l.printHalf(right, half)
	}
	if leftEnds || rightEnds {
		l.out.WriteByte('\n')
	}
}

// printHalf prints as much of a line as fits, and returns the column that it reached.
func (l *layout) printHalf(line string, width int) (column int) {
	for i, r := range line {
		next := column + chars.RuneWidth(r)
		if r == '\t' {
			next = column + tabWidth - column%tabWidth
		}
		if next > width || r == '\t' && next == width {
			line = line[:i]
			break
		}
		column = next
	}
	l.out.WriteString(line)
	return column
}

func (l *layout) moveTo(from, to int) int {
	if tabs := to/tabWidth - from/tabWidth; tabs > 0 {
		chars.Repeat(l.out, '\t', tabs)
		from = to - to%tabWidth
	}
	chars.Repeat(l.out, ' ', to-from)
	return to
}
