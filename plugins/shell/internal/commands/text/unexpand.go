package text

import (
	"context"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

var unexpand = command.Command{Name: "unexpand", Summary: "turn spaces into tabs", Usage: filesUsage, Run: runUnexpand}

func runUnexpand(ctx context.Context, call *command.Call) error {
	var stops tabStops
	var all, firstOnly bool
	flags := call.Flags()
	flags.Bool(&all, "-a --all", "change all runs of blanks, not just those that start a line")
	flags.Bool(&firstOnly, "--first-only", "change only those that start a line")
	flags.Func("-t --tabs=LIST", "the distance between tab stops, or a list of them; implies -a",
		func(list string) error {
			all = true
			return stops.add(list)
		})
	flags.Func("-NUM", "the distance between tab stops", stops.add)
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	out := call.Stdout
	return eachLine(ctx, call, names, '\n', func(line []byte, terminated bool) error {
		for at, column := 0, 0; at < len(line); {
			end := skipBlanks(line, at)
			// A single space between words stays, even if it ends at a stop.
			if end > at && (at == 0 || all && !firstOnly) && (at == 0 || end-at > 1 || line[at] == '\t') {
				at, column = tabify(call, stops, line[:end], at, column)
			}
			for end < len(line) && !chars.IsBlank(line[end]) {
				end++
			}
			out.Write(line[at:end])
			at, column = end, column+end-at
		}
		if terminated {
			out.WriteByte('\n')
		}
		return nil
	})
}

// tabify writes a tab for each stop that the blanks from at on reach, and returns where the last of those is.
func tabify(call *command.Call, stops tabStops, line []byte, at, column int) (int, int) {
	for i := at; i < len(line); i++ {
		stop, listed := stops.after(column)
		if !listed {
			break
		}
		if line[i] == '\t' || column+i+1-at == stop {
			call.Stdout.WriteByte('\t')
			at, column = i+1, stop
		}
	}
	return at, column
}
