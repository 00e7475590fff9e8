package text

import (
	"context"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

var stringsCommand = command.Command{
	Name: "strings", Summary: "print the runs of printable text in files", Usage: filesUsage, Run: runStrings,
}

type textFinder struct {
	call                       *command.Call
	least                      int
	radix, encoding, separator string
	named, whitespace          bool

	label string
	// held is the start of a run that is not yet long enough, and length the length of the whole run.
	held   []byte
	length int
}

func runStrings(ctx context.Context, call *command.Call) error {
	f := &textFinder{call: call, least: 4, encoding: "s", separator: "\n"}
	flags := call.Flags()
	flags.Accept("-a --all", "read the whole file")
	flags.String(&f.encoding, "-e --encoding=KIND", "s: 7 bits, S: 8 bits, l or b: 16 bits, L or B: 32 bits")
	flags.Bool(&f.named, "-f --print-file-name", "put the file's name before each run")
	flags.Int(&f.least, "-n --bytes=N", "print runs of at least N characters (default 4)")
	flags.Int(&f.least, "-NUM", "the same as -n NUM")
	flags.On("-o", "the same as -t o", func() { f.radix = "o" })
	flags.String(&f.separator, "-s --output-separator=TEXT", "put TEXT after each run (default newline)")
	flags.String(&f.radix, "-t --radix=d|o|x", "put its offset before each run")
	flags.Bool(&f.whitespace, "-w --include-all-whitespace", "newlines and returns are text too")
	names, err := flags.Parse()
	switch {
	case err != nil:
		return err
	case f.least == 0:
		return fmt.Errorf("invalid minimum string length %d", f.least)
	case len(f.radix) > 1 || !strings.Contains("dox", f.radix):
		return call.UsageErrorf("invalid radix ‘%s’", f.radix)
	case len(f.encoding) != 1 || !strings.Contains("sSlbLB", f.encoding):
		return call.UsageErrorf("invalid encoding ‘%s’", f.encoding)
	}
	return call.EachInput(ctx, names, f.scan)
}

func (f *textFinder) scan(in *command.Input) error {
	f.label = in.Name
	if in.Name == "-" {
		f.label = "{standard input}"
	}
	width := 1 << (strings.Index("sSlbLB", f.encoding) / 2)
	low := 0
	if strings.EqualFold(f.encoding, "b") {
		low = width - 1
	}
	reader := lines.NewReader(in, 0)
	defer reader.Release()
	for offset := int64(0); reader.Fill(); {
		chunk, at := reader.Buffered(), 0
		for at+width <= len(chunk) {
			c := chunk[at+low]
			isText := chars.IsPrint(c) || c == '\t' || f.whitespace && chars.IsSpace(c) || c > 0x7f && f.encoding == "S"
			for i := 0; i < width && width > 1; i++ {
				isText = isText && (i == low || chunk[at+i] == 0)
			}
			if isText {
				f.add(c, offset+int64(at-f.length*width))
				at += width
			} else {
				f.end()
				at++
			}
		}
		reader.Discard(at)
		offset += int64(at)
	}
	f.end()
	return reader.Err()
}

func (f *textFinder) add(c byte, start int64) {
	out := f.call.Stdout
	if f.length++; f.length < f.least {
		f.held = append(f.held, c)
		return
	}
	if f.length == f.least {
		if f.named {
			out.WriteString(f.label + ": ")
		}
		if f.radix != "" {
			fmt.Fprintf(out, "%7"+f.radix+" ", start)
		}
		out.Write(f.held)
	}
	out.WriteByte(c)
}

func (f *textFinder) end() {
	if f.length >= f.least {
		f.call.Stdout.WriteString(f.separator)
	}
	f.held, f.length = f.held[:0], 0
}
