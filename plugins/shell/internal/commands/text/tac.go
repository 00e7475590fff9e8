package text

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

var tac = command.Command{Name: "tac", Summary: "print each file, last line first", Usage: filesUsage, Run: runTac}

type reverser struct {
	out       *bufio.Writer
	separator []byte
	before    bool
}

func runTac(ctx context.Context, call *command.Call) error {
	r := reverser{out: call.Stdout}
	separator, isPattern := "\n", false
	flags := call.Flags()
	flags.Bool(&r.before, "-b --before", "the separator starts each record rather than ending it")
	flags.Bool(&isPattern, "-r --regex", "the separator is a regular expression")
	flags.String(&separator, "-s --separator=TEXT", "split at TEXT rather than at newlines")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	r.separator = []byte(cmp.Or(separator, "\x00"))
	reverse := r.byText
	if isPattern {
		re, err := regex.Compile(ctx, separator, regex.Options{Multiline: true})
		if err != nil {
			return err
		}
		defer re.Release()
		reverse = func(in *command.Input) error { return r.byPattern(in, re) }
	}
	return call.EachInputOr(ctx, names, reverse, func(name string, err *fs.PathError) {
		if err.Op == "open" {
			call.Failf("failed to open %s for reading: %s", quote.Always(name), command.Reason(err))
		} else {
			call.Failf("%s: read error: %s", quote.IfNeeded(name), command.Reason(err))
		}
	})
}

// byText reads a regular file backwards in blocks. Anything else has to be held whole.
func (r *reverser) byText(in *command.Input) error {
	file, info := in.Regular()
	if file == nil {
		held, err := io.ReadAll(in)
		r.out.Write(r.printWholeRecords(held))
		return err
	}
	floor, err := file.Seek(0, io.SeekCurrent)
	var held, spare []byte
	for end := info.Size(); end > floor && err == nil; {
		n := int(min(int64(max(64<<10, len(held))), end-floor))
		end -= int64(n)
		spare, held = held, append(slices.Grow(spare[:0], n+len(held))[:n], held...)
		if _, err = in.ReadAt(held[:n], end); err == nil {
			held = r.printWholeRecords(held)
		}
	}
	if err == nil {
		r.out.Write(held)
		_, err = file.Seek(0, io.SeekEnd)
	}
	return err
}

// printWholeRecords returns the start of text, which may be the end of a longer record.
func (r *reverser) printWholeRecords(text []byte) []byte {
	for limit := len(text); ; {
		if limit = bytes.LastIndex(text[:limit], r.separator); limit < 0 {
			return text
		}
		start := limit
		if !r.before {
			start += len(r.separator)
		}
		r.out.Write(text[start:])
		text = text[:start]
	}
}

func (r *reverser) byPattern(in io.Reader, re *regex.Regexp) error {
	text, err := io.ReadAll(in)
	cuts := []int{0}
	for from := 0; from < len(text); {
		start, end := re.Find(text, from)
		if start < 0 {
			break
		}
		from = max(end, re.Next(text, start))
		if r.before {
			end = start
		}
		cuts = append(cuts, end)
	}
	for _, cut := range slices.Backward(cuts) {
		r.out.Write(text[cut:])
		text = text[:cut]
	}
	return cmp.Or(err, re.Err())
}
