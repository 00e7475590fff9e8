package text

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strconv"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var cat = command.Command{Name: "cat", Summary: "print files one after another", Usage: filesUsage, Run: runCat}

type catStyle struct {
	number, numberNonblank, squeeze bool
	ends, tabs, nonprinting         bool
}

func runCat(ctx context.Context, call *command.Call) error {
	var style catStyle
	flags := call.Flags()
	flags.On("-A --show-all", "the same as -vET", func() { style.nonprinting, style.ends, style.tabs = true, true, true })
	flags.Bool(&style.numberNonblank, "-b --number-nonblank", "number the lines that are not empty")
	flags.On("-e", "the same as -vE", func() { style.nonprinting, style.ends = true, true })
	flags.Bool(&style.ends, "-E --show-ends", "put $ at the end of each line")
	flags.Bool(&style.number, "-n --number", "number every line")
	flags.Bool(&style.squeeze, "-s --squeeze-blank", "print one empty line for each run of them")
	flags.On("-t", "the same as -vT", func() { style.nonprinting, style.tabs = true, true })
	flags.Bool(&style.tabs, "-T --show-tabs", "show tabs as ^I")
	flags.Accept("-u", "pass on input as it comes")
	flags.Bool(&style.nonprinting, "-v --show-nonprinting", "show other unprintable bytes with ^ and M-")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	printer := catPrinter{catStyle: style, out: call.Stdout}
	return call.EachInput(ctx, names, func(in *command.Input) error {
		switch {
		case feedsItself(call, in):
			call.Failf("%s: input file is output file", quote.IfNeeded(in.Name))
			return nil
		case style == catStyle{}:
			return lines.Copy(call.Stdout, in)
		}
		return lines.Each(in, '\n', printer.print)
	})
}

// feedsItself reports whether copying in would add to it for ever.
func feedsItself(call *command.Call, in *command.Input) bool {
	out, ok := call.Streams.Stdout.(command.RegularFile)
	if !ok {
		return false
	}
	file, info := in.Regular()
	outInfo, err := out.Stat()
	if file == nil || err != nil || !info.SameFile(outInfo) {
		return false
	}
	at, err := file.Seek(0, io.SeekCurrent)
	return err == nil && at < info.Size()
}

type catPrinter struct {
	catStyle
	out               *bufio.Writer
	count             int64
	midLine, wasEmpty bool
}

func (p *catPrinter) print(line []byte, terminated bool) error {
	empty := len(line) == 0 && !p.midLine
	if p.squeeze && empty && p.wasEmpty {
		return nil
	}
	if !p.midLine && (p.numberNonblank && !empty || p.number && !p.numberNonblank) {
		p.count++
		writeCount(p.out, p.count, 6, '\t')
	}
	p.wasEmpty, p.midLine = empty, !terminated
	carriageReturn := false
	if p.ends && terminated {
		line, carriageReturn = bytes.CutSuffix(line, []byte("\r"))
	}
	p.show(line)
	if carriageReturn {
		p.out.WriteString("^M")
	}
	if terminated && p.ends {
		p.out.WriteByte('$')
	}
	if terminated {
		p.out.WriteByte('\n')
	}
	return nil
}

func (p *catPrinter) show(line []byte) {
	if !p.tabs && !p.nonprinting {
		p.out.Write(line)
		return
	}
	shown := p.out.AvailableBuffer()
	for _, c := range line {
		if chars.IsPrint(c) || c == '\t' && !p.tabs || c != '\t' && !p.nonprinting {
			shown = append(shown, c)
		} else {
			shown = chars.AppendCaret(shown, c)
		}
	}
	p.out.Write(shown)
}

// writeCount writes n at the right of a column, and then one byte.
func writeCount(out *bufio.Writer, n int64, width int, after byte) {
	var scratch [24]byte
	digits := strconv.AppendInt(scratch[:0], n, 10)
	text := out.AvailableBuffer()
	for range width - len(digits) {
		text = append(text, ' ')
	}
	out.Write(append(append(text, digits...), after))
}
