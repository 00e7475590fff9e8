package encode

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// undump writes over the output file without emptying it, so that a few rows can patch it.
func (d *hexDumper) undump(ctx context.Context, call *command.Call, input, output string) error {
	u := &undumper{out: call.Stdout, columns: int(d.columns), high: -1}
	if d.columns <= 0 {
		u.columns = 16
	}
	if output != "-" {
		file, err := call.OpenFile(output, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		defer file.Close()
		u.out = bufio.NewWriter(file)
		u.file, _ = file.(io.Seeker)
	}
	err := call.EachInput(ctx, []string{input}, func(in *command.Input) error {
		if !d.plain {
			return lines.Each(in, '\n', u.row)
		}
		return lines.EachChunk(in, func(chunk []byte) error {
			for _, c := range chunk {
				u.digit(c)
			}
			return nil
		})
	})
	return cmp.Or(err, u.out.Flush())
}

type undumper struct {
	out     *bufio.Writer
	file    io.Seeker
	columns int
	offset  int64
	// high is the first digit of a byte, or -1.
	high int
}

// digit reports whether c is one.
func (u *undumper) digit(c byte) bool {
	value := strings.IndexByte("0123456789ABCDEF", chars.Upper(c))
	switch {
	case value < 0 && chars.IsSpace(c):
	case value < 0 || u.high < 0:
		u.high = value
	default:
		u.out.WriteByte(byte(u.high<<4 | value))
		u.high, u.offset = -1, u.offset+1
	}
	return value >= 0
}

func (u *undumper) row(line []byte, _ bool) error {
	label, digits, _ := bytes.Cut(line, []byte(":"))
	offset, err := strconv.ParseUint(string(bytes.TrimSpace(label)), 16, 62)
	if err != nil {
		return nil
	}
	switch gap := int64(offset) - u.offset; {
	case gap == 0:
	case u.file != nil:
		if err = u.out.Flush(); err == nil {
			_, err = u.file.Seek(int64(offset), io.SeekStart)
		}
	case gap < 0:
		err = errors.New("Sorry, cannot seek backwards.") //nolint:staticcheck,revive // The original's wording.
	default:
		chars.Repeat(u.out, 0, int(gap))
	}
	u.offset, u.high = int64(offset), -1
	// Two characters in a row that are no digits start the column of text.
	for i, others := 0, 0; i < len(digits) && others < 2 && u.offset < int64(offset)+int64(u.columns) && err == nil; i++ {
		others++
		if u.digit(digits[i]) || i == 0 {
			others = 0
		}
	}
	return err
}
