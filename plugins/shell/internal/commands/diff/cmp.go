package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

var cmpCommand = command.Command{
	Name: "cmp", Summary: "compare two files byte by byte", Usage: "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]",
	FailureStatus: int(statusTrouble), Run: runCmp,
}

type byteComparer struct {
	call                   *command.Call
	names                  [2]string
	skips                  [2]int64
	limit                  int64
	silent, all, showBytes bool
	// width is that of the column of offsets under -l.
	width int
}

func parseCount(p *int64, value string) error {
	var ok bool
	if *p, ok = size.Parse(value); !ok {
		return fmt.Errorf("invalid number of bytes: '%s'", value)
	}
	return nil
}

func runCmp(ctx context.Context, call *command.Call) error {
	c := &byteComparer{call: call, names: [2]string{"-", "-"}, limit: math.MaxInt64}
	flags := call.Flags()
	flags.Bool(&c.showBytes, "-b --print-bytes", "show the bytes that differ")
	flags.Func("-i --ignore-initial=N[:M]", "pass over N bytes of each first, or M of the second",
		func(value string) error {
			first, second, _ := strings.Cut(value, ":")
			return cmp.Or(parseCount(&c.skips[0], first), parseCount(&c.skips[1], cmp.Or(second, first)))
		})
	flags.Bool(&c.all, "-l --verbose", "list every difference")
	flags.Func("-n --bytes=N", "compare at most N bytes", func(value string) error { return parseCount(&c.limit, value) })
	flags.Bool(&c.silent, "-s --quiet --silent", "print nothing")
	operands, err := flags.ParseOperands(1, 4)
	for i, skip := range operands[copy(c.names[:], operands):] {
		err = cmp.Or(err, parseCount(&c.skips[i%2], skip))
	}
	if err != nil || c.names == [2]string{"-", "-"} {
		return err
	}
	var readers [2]*lines.Reader
	shortest := c.limit
	for i, name := range c.names {
		in, err := call.Open(ctx, name)
		if err != nil && c.silent {
			return statusTrouble
		} else if err != nil {
			return err
		}
		defer in.Close()
		if _, err := in.Skip(c.skips[i]); err != nil {
			return err
		}
		if _, info := in.Regular(); info != nil {
			shortest = min(shortest, max(info.Size()-c.skips[i], 0))
		}
		readers[i] = lines.NewReader(io.LimitReader(in, c.limit), '\n')
		defer readers[i].Release()
	}
	c.width = len(strconv.FormatInt(shortest, 10))
	return c.compare(readers)
}

func (c *byteComparer) compare(readers [2]*lines.Reader) error {
	var status command.Exit
	var offset, newlines int64
	var last byte
	for readers[0].More() && readers[1].More() {
		a, b := readers[0].Buffered(), readers[1].Buffered()
		n := min(len(a), len(b))
		for i := commonPrefix(a[:n], b[:n]); i < n; i += 1 + commonPrefix(a[i+1:n], b[i+1:n]) {
			status = statusDifferent
			if !c.silent {
				c.report(offset+int64(i)+1, newlines+int64(bytes.Count(a[:i], []byte{'\n'}))+1, a[i], b[i])
			}
			if !c.all {
				return status
			}
		}
		offset, newlines, last = offset+int64(n), newlines+int64(bytes.Count(a[:n], []byte{'\n'})), a[n-1]
		readers[0].Discard(n)
		readers[1].Discard(n)
	}
	more := [2]bool{readers[0].More(), readers[1].More()}
	if err := cmp.Or(readers[0].Err(), readers[1].Err()); err != nil || more[0] == more[1] {
		return cmp.Or[error](err, status)
	}
	switch shorter := c.names[slices.Index(more[:], false)]; {
	case c.silent:
	case offset == 0:
		c.call.Warnf("EOF on %s which is empty", shorter)
	case c.all:
		c.call.Warnf("EOF on %s after byte %d", shorter, offset)
	case last == '\n':
		c.call.Warnf("EOF on %s after byte %d, line %d", shorter, offset, newlines)
	default:
		c.call.Warnf("EOF on %s after byte %d, in line %d", shorter, offset, newlines+1)
	}
	return statusDifferent
}

func (c *byteComparer) report(offset, line int64, a, b byte) {
	out, shownA, shownB := c.call.Stdout, chars.AppendCaret(nil, a), chars.AppendCaret(nil, b)
	switch {
	case c.all && c.showBytes:
		fmt.Fprintf(out, "%*d %3o %-4s %3o %s\n", c.width, offset, a, shownA, b, shownB)
	case c.all:
		fmt.Fprintf(out, "%*d %3o %3o\n", c.width, offset, a, b)
	case c.showBytes:
		fmt.Fprintf(out, "%s %s differ: byte %d, line %d is %3o %s %3o %s\n",
			c.names[0], c.names[1], offset, line, a, shownA, b, shownB)
	default:
		fmt.Fprintf(out, "%s %s differ: byte %d, line %d\n", c.names[0], c.names[1], offset, line)
	}
}

// commonPrefix returns how many bytes at the start of both are equal.
func commonPrefix(a, b []byte) (n int) {
	const stride = 256
	limit := min(len(a), len(b))
	for n+stride <= limit && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
