package sqlite

import (
	"bufio"
	"slices"
	"strings"
	"unicode/utf8"
)

// border is what starts a line of a grid, fills a rule, parts the columns and ends the line.
type border struct{ left, fill, middle, right string }

// frame is the look of a grid. A rule with no fill is left out.
type frame struct{ top, text, rule, bottom border }

func frameOf(mode string) frame {
	bars := border{"| ", "", " | ", " |"}
	switch mode {
	case "box":
		return frame{
			border{"┌─", "─", "─┬─", "─┐"}, border{"│ ", "", " │ ", " │"},
			border{"├─", "─", "─┼─", "─┤"}, border{"└─", "─", "─┴─", "─┘"},
		}
	case "table":
		rule := border{"+-", "-", "-+-", "-+"}
		return frame{rule, bars, rule, rule}
	case "markdown":
		return frame{text: bars, rule: border{"|-", "-", "-|-", "-|"}}
	}
	return frame{text: border{middle: "  "}, rule: border{fill: "-", middle: "  "}}
}

type grid struct {
	out    *bufio.Writer
	widths []int
	right  []bool
}

func (l *layout) writeGrid(out *bufio.Writer, names []string, rows [][]string) {
	g := grid{out, make([]int, len(names)), make([]bool, len(names))}
	for i, width := range l.widths[:min(len(l.widths), len(names))] {
		g.widths[i], g.right[i] = max(width, -width), width < 0
	}
	tall := false
	for _, row := range append(rows, names) {
		for i, cell := range row {
			tall = tall || strings.Contains(cell, "\n")
			for line := range strings.SplitSeq(cell, "\n") {
				g.widths[i] = max(g.widths[i], utf8.RuneCountInString(line))
			}
		}
	}
	f := frameOf(l.mode)
	g.rule(f.top)
	if l.mode != "column" || l.headers {
		g.row(f.text, names, l.mode != "column")
		g.rule(f.rule)
	}
	for i, row := range rows {
		if tall && i > 0 && l.mode == "column" {
			out.WriteByte('\n')
		} else if tall && i > 0 && l.mode != "markdown" {
			g.rule(f.rule)
		}
		g.row(f.text, row, false)
	}
	g.rule(f.bottom)
}

func (g grid) line(b border, cell func(column int) string) {
	cells := make([]string, len(g.widths))
	for i := range cells {
		cells[i] = cell(i)
	}
	g.out.WriteString(b.left + strings.Join(cells, b.middle) + b.right + "\n")
}

func (g grid) rule(b border) {
	if b.fill != "" {
		g.line(b, func(i int) string { return strings.Repeat(b.fill, g.widths[i]) })
	}
}

func (g grid) row(b border, cells []string, centered bool) {
	cells = slices.Clone(cells)
	for more := true; more; more = slices.ContainsFunc(cells, func(rest string) bool { return rest != "" }) {
		g.line(b, func(i int) (text string) {
			text, cells[i], _ = strings.Cut(cells[i], "\n")
			room, before := g.widths[i]-utf8.RuneCountInString(text), 0
			if centered {
				before = room / 2
			} else if g.right[i] {
				before = room
			}
			return strings.Repeat(" ", before) + text + strings.Repeat(" ", room-before)
		})
	}
}
