package text

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/screen"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

var column = command.Command{Name: "column", Summary: "line text up in columns", Usage: filesUsage, Run: runColumn}

type columnLayout struct {
	table, across, keepEmpty, noHeader bool
	separators, joiner                 string
	titles, right, hidden              string
	width, limit                       int
}

func runColumn(ctx context.Context, call *command.Call) error {
	l := columnLayout{joiner: "  ", width: screen.Width(call)}
	flags := call.Flags()
	flags.Bool(&l.table, "-t --table", "make a table of the fields of each line")
	flags.String(&l.separators, "-s --separator=CHARS", "any of these parts the fields (default: runs of blanks)")
	flags.String(&l.joiner, "-o --output-separator=TEXT", "put TEXT between columns (default two spaces)")
	flags.String(&l.titles, "-N --table-columns=NAMES", "head the columns with these names")
	flags.Bool(&l.noHeader, "-d --table-noheadings", "don't print the names")
	flags.String(&l.right, "-R --table-right=COLUMNS", "align these columns to the right")
	flags.String(&l.hidden, "-H --table-hide=COLUMNS", "leave these columns out")
	flags.Int(&l.limit, "-l --table-columns-limit=N", "the Nth column takes the rest of the line")
	flags.Bool(&l.keepEmpty, "-L --keep-empty-lines", "don't drop empty lines")
	flags.Int(&l.width, "-c --output-width=N", "fill N columns (default 80)")
	flags.Bool(&l.across, "-x --fillrows", "fill each row before the next")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	var entries []string
	err = eachLine(ctx, call, names, '\n', func(line []byte, _ bool) error {
		if entry := string(line); strings.TrimSpace(entry) != "" {
			entries = append(entries, entry)
		} else if l.keepEmpty {
			entries = append(entries, "")
		}
		return nil
	})
	switch {
	case err != nil || len(entries) == 0:
		return err
	case l.table:
		return l.printTable(ctx, call, entries)
	}
	l.printList(call, entries)
	return nil
}

func (l *columnLayout) split(line string) (cells []string) {
	for {
		separators := l.separators
		if separators == "" {
			separators = " \t"
			if line = strings.TrimLeft(line, separators); line == "" {
				return cells
			}
		}
		end := strings.IndexAny(line, separators)
		if end < 0 || len(cells)+1 == l.limit {
			return append(cells, line)
		}
		_, size := utf8.DecodeRuneInString(line[end:])
		cells, line = append(cells, line[:end]), line[end+size:]
	}
}

// chosen reads a list of column numbers and names.
func chosen(list string, titles []string, count int) ([]bool, error) {
	picked := make([]bool, count)
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		number, err := strconv.Atoi(name)
		if err != nil {
			number = slices.Index(titles, name) + 1
		}
		if number < 1 || number > count {
			return nil, fmt.Errorf("undefined column name '%s'", name)
		}
		picked[number-1] = true
	}
	return picked, nil
}

func (l *columnLayout) printTable(ctx context.Context, call *command.Call, entries []string) error {
	var rows [][]string
	var widths []int
	titles := strings.Split(l.titles, ",")
	if l.titles != "" && !l.noHeader {
		rows = append(rows, titles)
	}
	for _, entry := range entries {
		rows = append(rows, l.split(entry))
	}
	for _, cells := range rows {
		widths = append(widths, make([]int, max(len(cells)-len(widths), 0))...)
		for i, cell := range cells {
			widths[i] = max(widths[i], chars.Width(cell))
		}
	}
	right, err := chosen(l.right, titles, len(widths))
	if err != nil {
		return err
	}
	hidden, err := chosen(l.hidden, titles, len(widths))
	for _, cells := range rows {
		if err != nil {
			break
		}
		joiner, owed := "", 0
		for i, width := range widths {
			var cell string
			if i < len(cells) {
				cell = cells[i]
			}
			if hidden[i] {
				continue
			}
			chars.Repeat(call.Stdout, ' ', owed)
			call.Stdout.WriteString(joiner)
			joiner, owed = l.joiner, width-chars.Width(cell)
			if right[i] {
				chars.Repeat(call.Stdout, ' ', owed)
				owed = 0
			}
			call.Stdout.WriteString(cell)
		}
		call.Stdout.WriteByte('\n')
		err = call.Stopped(ctx)
	}
	return err
}

func (l *columnLayout) printList(call *command.Call, entries []string) {
	const tab = 8
	widest := 0
	for _, entry := range entries {
		widest = max(widest, chars.Width(entry))
	}
	cellTabs := widest/tab + 1
	columns := max(l.width/(cellTabs*tab), 1)
	rows := (len(entries) + columns - 1) / columns
	for r := range rows {
		first, step, end := r, rows, len(entries)
		if l.across {
			first, step, end = r*columns, 1, min((r+1)*columns, end)
		}
		for i := first; i < end; i += step {
			call.Stdout.WriteString(entries[i])
			if i+step < end {
				chars.Repeat(call.Stdout, '\t', cellTabs-chars.Width(entries[i])/tab)
			}
		}
		call.Stdout.WriteByte('\n')
	}
}
