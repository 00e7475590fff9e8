package text

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var expand = command.Command{Name: "expand", Summary: "turn tabs into spaces", Usage: filesUsage, Run: runExpand}

// tabStops is a list of columns, or just one, which is then the distance between stops.
type tabStops []int

func (t *tabStops) add(list string) error {
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		stop, err := strconv.ParseUint(word, 10, 24)
		switch {
		case errors.Is(err, strconv.ErrRange):
			return fmt.Errorf("tab stop is too large %s", quote.Curly(word))
		case err != nil:
			return fmt.Errorf("tab size contains invalid character(s): %s", quote.Curly(word))
		case stop == 0:
			return errors.New("tab size cannot be 0")
		case len(*t) > 0 && int(stop) <= (*t)[len(*t)-1]:
			return errors.New("tab sizes must be ascending")
		}
		*t = append(*t, int(stop))
	}
	return nil
}

// after returns the first stop beyond a column. Past the last of a list, that is just the next column.
func (t tabStops) after(column int) (stop int, listed bool) {
	switch len(t) {
	case 0:
		return column + 8 - column%8, true
	case 1:
		return column + t[0] - column%t[0], true
	}
	if i, _ := slices.BinarySearch(t, column+1); i < len(t) {
		return t[i], true
	}
	return column + 1, false
}

func runExpand(ctx context.Context, call *command.Call) error {
	var stops tabStops
	var initial bool
	flags := call.Flags()
	flags.Bool(&initial, "-i --initial", "change only the tabs that start a line")
	flags.Func("-t --tabs=LIST", "the distance between tab stops (default 8), or a list of them", stops.add)
	flags.Func("-NUM", "the same as -t NUM", stops.add)
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	out := call.Stdout
	return eachLine(ctx, call, names, '\n', func(line []byte, terminated bool) error {
		column, plain := 0, 0
		for i, c := range line {
			if initial && !chars.IsBlank(c) {
				break
			}
			switch c {
			case '\t':
				stop, _ := stops.after(column)
				out.Write(line[plain:i])
				chars.Repeat(out, ' ', stop-column)
				column, plain = stop, i+1
			case '\b':
				column = max(column-1, 0)
			default:
				column++
			}
		}
		out.Write(line[plain:])
		if terminated {
			out.WriteByte('\n')
		}
		return nil
	})
}
