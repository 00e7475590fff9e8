package git

import (
	"bufio"
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// graph draws history in columns, each of which leads down to a commit.
type graph struct {
	columns []store.ID
	// midLine is set if the last text did not end its line.
	midLine bool
	// parents holds the nearest ancestors of each commit that are drawn, or that lie beyond the limit on their number.
	parents map[store.ID][]store.ID
}

// connect works out the lines between the entries, across the commits that are left out.
func (gr *graph) connect(h *history, entries iter.Seq[entry]) iter.Seq[entry] {
	chosen := slices.Collect(entries)
	drawn, reached := map[store.ID]bool{}, map[store.ID]bool{}
	for _, e := range chosen {
		drawn[e.ID] = true
	}
	for _, id := range h.passed {
		reached[id] = true
	}
	gr.parents = map[store.ID][]store.ID{}
	for _, id := range slices.Backward(h.passed) {
		var nearest []store.ID
		for _, parent := range h.simplifiedParents(h.commit(id)) {
			for _, ancestor := range choose(drawn[parent] || !reached[parent], []store.ID{parent}, gr.parents[parent]) {
				if !h.buried[ancestor] && !slices.Contains(nearest, ancestor) {
					nearest = append(nearest, ancestor)
				}
			}
		}
		gr.parents[id] = nearest
	}
	return slices.Values(chosen)
}

// advance returns the rows that a commit takes, and the row that continues the lines after them.
func (gr *graph) advance(c *store.Commit) (rows [][]byte, rest []byte) {
	at, parents := slices.Index(gr.columns, c.ID), gr.parents[c.ID]
	if at < 0 {
		at, gr.columns = len(gr.columns), append(gr.columns, c.ID)
	}
	// A merge whose first parent is the column to its left joins that at once, and keeps its own for the second.
	joins := len(parents) > 1 && at > 0 && gr.columns[at-1] == parents[0]
	if joins {
		parents = parents[1:]
	}
	spread := slices.Concat(gr.columns[:at], parents, gr.columns[at+1:])
	width := 2 * max(len(gr.columns), len(spread))
	row := func(count int, mark func(column int) (position int, symbol byte)) []byte {
		cells := bytes.Repeat([]byte{' '}, width)
		for i := range count {
			position, symbol := mark(i)
			cells[position] = symbol
		}
		return cells
	}
	own := row(len(gr.columns), func(i int) (int, byte) { return 2 * i, choose[byte](i == at, '*', '|') })
	if len(parents) > 2 && at == len(gr.columns)-1 {
		copy(own[2*at+1:], strings.Repeat("-", 2*len(parents)-5)+".")
	}
	rows = append(rows, own)
	if len(parents) > 1 || joins {
		fork := row(len(spread), func(i int) (int, byte) {
			if i > at && len(parents) > 1 {
				return 2*i - 1, '\\'
			}
			return 2 * i, '|'
		})
		rows = append(rows, fork)
		if joins {
			fork[2*at-1] = '/'
		}
	}
	gr.columns = gr.columns[:0]
	places, targets := make([]int, len(spread)), make([]int, len(spread))
	for i, id := range spread {
		if !slices.Contains(gr.columns, id) {
			gr.columns = append(gr.columns, id)
		}
		places[i], targets[i] = choose(len(parents) == 0 && i >= at, i+1, i), slices.Index(gr.columns, id)
	}
	for !slices.Equal(places, targets) {
		rows = append(rows, row(len(spread), func(i int) (int, byte) {
			if places[i] == targets[i] {
				return 2 * places[i], '|'
			}
			places[i]--
			return 2*places[i] + 1, '/'
		}))
	}
	return rows, row(len(gr.columns), func(i int) (int, byte) { return 2 * i, '|' })
}

// draw writes a commit's text beside its rows, and with gap an empty row first.
func (gr *graph) draw(out *bufio.Writer, c *store.Commit, gap bool, text string) {
	before := strings.Repeat("| ", len(gr.columns))
	rows, rest := gr.advance(c)
	if gap && gr.midLine {
		out.WriteByte('\n')
	} else if gap {
		out.WriteString(before + strings.Repeat(" ", max(len(rest)-len(before), 0)) + "\n")
	}
	for line := range strings.Lines(text) {
		out.WriteString(string(itemOr(rows, 0, rest)) + line)
		rows = rows[min(len(rows), 1):]
	}
	terminated := text == "" || strings.HasSuffix(text, "\n")
	for _, row := range rows {
		out.WriteString(choose(terminated, string(row)+"\n", "\n"+string(row)))
	}
	gr.midLine = !terminated
}
