package text

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

var head = command.Command{Name: "head", Summary: "print the start of each file", Usage: filesUsage, Run: runHead}

// portion is the part of each file that head or tail is to print.
type portion struct {
	call           *command.Call
	count          int64
	sign           string
	inBytes        bool
	delimiter      *byte
	quiet, verbose bool
	titled         bool
}

func declarePortion(call *command.Call, flags *command.Flags, signHelp string) *portion {
	p := &portion{call: call, count: 10}
	set := func(unit string) func(string) error {
		return func(value string) error {
			digits := strings.TrimLeft(value, "+- ")
			count, ok := size.Parse(digits)
			if !ok {
				return fmt.Errorf("invalid number of %s: %s", unit, quote.Curly(digits))
			}
			p.count, p.sign, p.inBytes = count, strings.TrimSpace(value[:len(value)-len(digits)]), unit == "bytes"
			return nil
		}
	}
	flags.Func("-c --bytes=N", "print N bytes; "+signHelp, set("bytes"))
	flags.Func("-n --lines=N", "print N lines (default 10); "+signHelp, set("lines"))
	flags.Func("-NUM", "the same as -n NUM", set("lines"))
	flags.On("-q --quiet --silent", "never print file names", func() { p.quiet, p.verbose = true, false })
	flags.On("-v --verbose", "always print file names", func() { p.quiet, p.verbose = false, true })
	p.delimiter = declareZero(flags)
	return p
}

// modernised respells the old way to ask for bytes, as in "head -20c".
func modernised(args []string) []string {
	if len(args) > 0 && len(args[0]) > 2 && strings.TrimLeft(args[0][1:], "0123456789") == "c" && args[0][0] == '-' {
		return append([]string{"-c", args[0][1 : len(args[0])-1]}, args[1:]...)
	}
	return args
}

func (p *portion) each(ctx context.Context, names []string, use func(in *command.Input) error) error {
	p.verbose = p.verbose || len(names) > 1 && !p.quiet
	return p.call.EachInputOr(ctx, names, func(in *command.Input) error {
		p.title(in.Name)
		return use(in)
	}, func(name string, err *fs.PathError) {
		if err.Op == "open" {
			p.call.Failf("cannot open %s for reading: %s", quote.Always(name), command.Reason(err))
		} else {
			p.call.Failf("error reading %s: %s", quote.Always(name), command.Reason(err))
		}
	})
}

func (p *portion) title(name string) {
	if !p.verbose {
		return
	}
	if name == "-" {
		name = "standard input"
	}
	if p.titled {
		p.call.Stdout.WriteByte('\n')
	}
	p.titled = true
	fmt.Fprintf(p.call.Stdout, "==> %s <==\n", name)
}

// first returns the length of up to *count units at the start of chunk, and takes them off the count.
func (p *portion) first(chunk []byte, count *int64) (n int) {
	if p.inBytes {
		n = int(min(*count, int64(len(chunk))))
		*count -= int64(n)
		return n
	}
	if inChunk := int64(bytes.Count(chunk, []byte{*p.delimiter})); inChunk < *count {
		*count -= inChunk
		return len(chunk)
	}
	for ; *count > 0; *count-- {
		n += bytes.IndexByte(chunk[n:], *p.delimiter) + 1
	}
	return n
}

// holdLast streams in to passed, all but its last units, which it returns.
func (p *portion) holdLast(in io.Reader, passed io.Writer) ([]byte, error) {
	var held []byte
	pass := func() error {
		units := int64(len(held))
		if !p.inBytes && units > 0 {
			units = int64(bytes.Count(held[:units-1], []byte{*p.delimiter})) + 1
		}
		excess, n := max(units-p.count, 0), len(held)
		if p.count > 0 {
			n = p.first(held, &excess)
		}
		_, err := passed.Write(held[:n])
		held = held[:copy(held, held[n:])]
		return err
	}
	threshold := 0
	err := lines.EachChunk(in, func(chunk []byte) (err error) {
		if held = append(held, chunk...); len(held) > threshold {
			err = pass()
			threshold = 2 * len(held)
		}
		return err
	})
	if err == nil {
		err = pass()
	}
	return held, err
}

func runHead(ctx context.Context, call *command.Call) error {
	flags := call.Flags()
	p := declarePortion(call, flags, "with -N, all but the last N")
	names, err := flags.ParseArgs(modernised(call.Args))
	if err != nil {
		return err
	}
	return p.each(ctx, names, func(in *command.Input) error {
		switch {
		case p.sign == "-":
			_, err := p.holdLast(in, call.Stdout)
			return err
		case p.inBytes:
			return lines.Copy(call.Stdout, io.LimitReader(in, p.count))
		}
		return p.printFirstLines(in)
	})
}

func (p *portion) printFirstLines(in *command.Input) error {
	reader := lines.NewReader(in, *p.delimiter)
	defer reader.Release()
	for left := p.count; left > 0 && reader.More(); {
		chunk := reader.Buffered()
		n := p.first(chunk, &left)
		p.call.Stdout.Write(chunk[:n])
		reader.Discard(n)
	}
	in.Unread(len(reader.Buffered()))
	return reader.Err()
}
