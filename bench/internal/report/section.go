// Package report turns what the suites measured into the tables and the chart of the performance page.
package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Row is one piece of work beside one peer.
type Row struct {
	Work, Peer   string
	Ours, Theirs time.Duration
	// GaveUp is why the peer has no time.
	GaveUp string
	// Target is the least ratio that we mean to have, or zero.
	Target float64
}

// Section is what one suite measured.
type Section struct {
	Rows  []Row
	Notes []string
}

// Markdown names each piece of work once, and puts a ratio that misses its target in bold.
func (s *Section) Markdown() string {
	var text strings.Builder
	if len(s.Rows) > 0 {
		text.WriteString("| Work | Time | Compared with | Its time | Ratio | Target |\n|---|--:|---|--:|--:|--:|\n")
	}
	for i, row := range s.Rows {
		cells := [6]string{2: row.Peer, 3: row.GaveUp}
		if i == 0 || s.Rows[i-1].Work != row.Work {
			cells[0], cells[1] = row.Work, milliseconds(row.Ours)
		}
		if row.Theirs > 0 {
			ratio := float64(row.Theirs) / float64(row.Ours)
			cells[3], cells[4] = milliseconds(row.Theirs), Judged(Figure(ratio), ratio >= row.Target)
			if row.Target > 0 {
				cells[5] = Figure(row.Target)
			}
		}
		for _, cell := range cells {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n")
	}
	for _, note := range s.Notes {
		text.WriteString("\n" + note + "\n")
	}
	return text.String()
}

// Judged puts a figure in bold unless it meets its target.
func Judged(figure string, met bool) string {
	if met {
		return figure
	}
	return "**" + figure + "**"
}

func milliseconds(d time.Duration) string { return Figure(d.Seconds()*1000) + " ms" }

// Figure rounds a number to three digits.
func Figure(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Replace puts text between the marks of that name in a page.
func Replace(page, name, text string) (string, error) {
	begin := "<!-- measured: " + name + " -->\n"
	before, rest, begun := strings.Cut(page, begin)
	_, after, ended := strings.Cut(rest, endMark)
	if !begun || !ended {
		return "", fmt.Errorf("the page has no %q with %q after it", begin, endMark)
	}
	return before + begin + "\n" + strings.Trim(text, "\n") + "\n\n" + endMark + after, nil
}

const endMark = "<!-- end -->"
