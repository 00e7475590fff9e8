package text

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"math"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

var uniq = command.Command{
	Name: "uniq", Summary: "print one of each run of equal lines", Usage: "[OPTION]... [INPUT [OUTPUT]]", Run: runUniq,
}

type uniquer struct {
	counts, noSingles, noRepeats, fold bool
	skipFields, skipBytes, width       int
	// spacing is set when every line of a run is printed, and says where empty lines go.
	spacing   string
	delimiter byte

	out     *bufio.Writer
	first   []byte
	count   int64
	printed bool
}

func runUniq(ctx context.Context, call *command.Call) error {
	u := uniquer{width: math.MaxInt}
	flags := call.Flags()
	flags.Bool(&u.counts, "-c --count", "put the length of its run before each line")
	flags.Bool(&u.noSingles, "-d --repeated", "print only lines that are repeated")
	flags.On("-D", "print every line that is repeated", func() { u.noSingles, u.spacing = true, "none" })
	flags.Func("--all-repeated[=HOW]", "like -D, with empty lines: none, prepend or separate",
		func(how string) (err error) {
			u.noSingles = true
			u.spacing, err = call.Choose("--all-repeated", cmp.Or(how, "none"), "none", "prepend", "separate")
			return err
		})
	flags.Func("--group[=HOW]", "print all, with empty lines: separate, prepend, append or both",
		func(how string) (err error) {
			u.spacing, err = call.Choose("--group", cmp.Or(how, "separate"), "prepend", "append", "separate", "both")
			return err
		})
	flags.Int(&u.skipFields, "-f --skip-fields=N", "don't compare the first N fields")
	flags.Bool(&u.fold, "-i --ignore-case", "ignore case")
	flags.Int(&u.skipBytes, "-s --skip-chars=N", "don't compare the first N bytes")
	flags.Bool(&u.noRepeats, "-u --unique", "print only lines that are not repeated")
	flags.Int(&u.width, "-w --check-chars=N", "compare at most N bytes")
	delimiter := declareZero(flags)
	names, err := flags.ParseOperands(0, 2)
	if err != nil {
		return err
	}
	if u.counts && u.spacing != "" {
		return call.UsageErrorf("printing all duplicated lines and repeat counts is meaningless")
	}
	var output string
	if len(names) == 2 {
		output = names[1]
	}
	u.delimiter = *delimiter
	return call.EachInput(ctx, names[:min(len(names), 1)], func(in *command.Input) error {
		return replace.Buffered(call, output, func(out *bufio.Writer) error {
			u.out = out
			err := lines.Each(in, u.delimiter, u.add)
			u.endRun()
			if u.printed && (u.spacing == "append" || u.spacing == "both") {
				out.WriteByte(u.delimiter)
			}
			return err
		})
	})
}

func (u *uniquer) compared(line []byte) []byte {
	for i := 0; i < u.skipFields && len(line) > 0; i++ {
		line = line[skipField(line, 0):]
	}
	line = line[min(u.skipBytes, len(line)):]
	return line[:min(u.width, len(line))]
}

func (u *uniquer) add(line []byte, _ bool) error {
	a, b := u.compared(u.first), u.compared(line)
	if u.count == 0 || !bytes.Equal(a, b) && (!u.fold || compareFolded(a, b) != 0) {
		u.endRun()
		u.first, u.count = append(u.first[:0], line...), 0
	}
	u.count++
	// A line goes out as soon as its fate is known, since the input may be slow.
	if due := u.count == 1 && !u.noSingles || u.count == 2 && u.noSingles; due && !u.counts && !u.noRepeats {
		if u.spacing == "prepend" || u.spacing == "both" || u.printed && u.spacing != "" && u.spacing != "none" {
			u.out.WriteByte(u.delimiter)
		}
		u.printed = true
		writeLine(u.out, u.first, u.delimiter)
	}
	if u.count > 1 && u.spacing != "" {
		writeLine(u.out, line, u.delimiter)
	}
	return nil
}

func (u *uniquer) endRun() {
	if u.count == 0 || !u.counts && !u.noRepeats || u.count == 1 && u.noSingles || u.count > 1 && u.noRepeats {
		return
	}
	if u.counts {
		writeCount(u.out, u.count, 7, ' ')
	}
	writeLine(u.out, u.first, u.delimiter)
}
