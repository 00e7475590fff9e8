package text

import (
	"bytes"
	"context"
	"errors"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

var fold = command.Command{Name: "fold", Summary: "wrap long lines", Usage: filesUsage, Run: runFold}

type folder struct {
	call              *command.Call
	width             int
	inBytes, atSpaces bool
	held              []byte
	column            int
}

func runFold(ctx context.Context, call *command.Call) error {
	f := &folder{call: call, width: 80}
	flags := call.Flags()
	flags.Bool(&f.inBytes, "-b --bytes", "give tabs, backspaces and returns one column each")
	flags.Bool(&f.atSpaces, "-s --spaces", "break after a blank where there is one")
	flags.Int(&f.width, "-w --width=N", "wrap at N columns (default 80)")
	flags.Int(&f.width, "-NUM", "the same as -w NUM")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	if f.width == 0 {
		return errors.New("invalid number of columns: ‘0’: Numerical result out of range")
	}
	return call.EachInput(ctx, names, func(in *command.Input) error {
		err := lines.EachChunk(in, f.add)
		call.Stdout.Write(f.held)
		f.held, f.column = f.held[:0], 0
		return err
	})
}

func (f *folder) after(column int, c byte) int {
	switch {
	case c > '\r' || f.inBytes:
	case c == '\t':
		return column + 8 - column%8
	case c == '\b':
		return max(column-1, 0)
	case c == '\r':
		return 0
	}
	return column + 1
}

func (f *folder) add(chunk []byte) error {
	for _, c := range chunk {
		if c == '\n' {
			f.breakAt(len(f.held))
			continue
		}
		for f.after(f.column, c) > f.width && len(f.held) > 0 {
			n := 0
			if f.atSpaces {
				n = bytes.LastIndexAny(f.held, " \t") + 1
			}
			if n == 0 {
				n = len(f.held)
			}
			f.breakAt(n)
		}
		f.held, f.column = append(f.held, c), f.after(f.column, c)
	}
	return nil
}

func (f *folder) breakAt(n int) {
	writeLine(f.call.Stdout, f.held[:n], '\n')
	f.held, f.column = f.held[:copy(f.held, f.held[n:])], 0
	for _, c := range f.held {
		f.column = f.after(f.column, c)
	}
}
