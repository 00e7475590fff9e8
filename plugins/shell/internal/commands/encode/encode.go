// Package encode holds the commands that show bytes as text, read them back, and sum them up.
package encode

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

// Commands returns the family.
func Commands() []command.Command {
	return []command.Command{
		base64Command, cksum, hexdump, od, xxd,
		checksum("md5sum", "MD5", md5.New), checksum("sha1sum", "SHA1", sha1.New),
		checksum("sha256sum", "SHA256", sha256.New), checksum("sha512sum", "SHA512", sha512.New),
	}
}

const (
	filesUsage = "[OPTION]... [FILE]..."
	hexDigits  = "0123456789abcdef"
	// maxRowLength bounds the bytes on one row of a dump.
	maxRowLength = 1 << 20
)

// window is the part of the input that a dump shows.
type window struct {
	skip, length int64
	// repeats is set if rows that are equal to the one before are shown.
	repeats bool
}

func wholeInput() window { return window{length: math.MaxInt64} }

// count declares a flag's value as a number of bytes, which may be hexadecimal or octal as in C, or have a unit.
func count(p *int64) func(string) error {
	return func(value string) error {
		n, err := strconv.ParseUint(value, 0, 63)
		*p = int64(n)
		if err == nil {
			return nil
		}
		var ok bool
		if *p, ok = size.Parse(value); !ok {
			return fmt.Errorf("invalid number of bytes: '%s'", value)
		}
		return nil
	}
}

// rows cuts the files, taken as one, into rows, of which only the last may be short. A run of repeated rows is one
// line with a star. It returns the offset that it reached.
func (w window) rows(
	ctx context.Context, call *command.Call, names []string, width int, show func(offset int64, row []byte),
) (offset int64, err error) {
	var row, previous []byte
	starred := false
	flush := func() {
		if w.repeats || !bytes.Equal(row, previous) {
			show(offset, row)
			starred = false
		} else if !starred {
			call.Stdout.WriteString("*\n")
			starred = true
		}
		offset, previous, row = offset+int64(len(row)), row, previous[:0]
	}
	err = call.EachInput(ctx, names, func(in *command.Input) error {
		skipped, err := in.Skip(w.skip)
		w.skip, offset = w.skip-skipped, offset+skipped
		if err != nil {
			return err
		}
		return lines.EachChunk(io.LimitReader(in, w.length), func(chunk []byte) error {
			for w.length -= int64(len(chunk)); len(chunk) > 0; {
				n := min(width-len(row), len(chunk))
				row, chunk = append(row, chunk[:n]...), chunk[n:]
				if len(row) == width {
					flush()
				}
			}
			return nil
		})
	})
	if len(row) > 0 {
		flush()
	}
	return offset, err
}

// word reads an unsigned number of the given width, of which the end may be missing.
func word(data []byte, width int, bigEndian bool) (n uint64) {
	for i, c := range data[:min(width, len(data))] {
		if bigEndian {
			i = width - 1 - i
		}
		n |= uint64(c) << (8 * i)
	}
	return n
}

func signed(n uint64, width int) int64 { return int64(n<<(64-8*width)) >> (64 - 8*width) }

// appendPadded appends text at the right of a column.
func appendPadded(line, text []byte, width int, pad byte) []byte {
	for range width - len(text) {
		line = append(line, pad)
	}
	return append(line, text...)
}

func appendNumber(line []byte, n uint64, base, width int, pad byte) []byte {
	var scratch [64]byte
	return appendPadded(line, strconv.AppendUint(scratch[:0], n, base), width, pad)
}

// appendVisible appends bytes with a dot for each that can't be printed.
func appendVisible(line, data []byte) []byte {
	for _, c := range data {
		if !chars.IsPrint(c) {
			c = '.'
		}
		line = append(line, c)
	}
	return line
}

// appendEscaped appends a byte as itself, as an escape of C's, or in octal.
func appendEscaped(line []byte, c byte) []byte {
	switch {
	case chars.IsPrint(c):
		return append(line, c)
	case c == 0:
		return append(line, `\0`...)
	case '\a' <= c && c <= '\r':
		return append(line, quote.Byte(c)...)
	}
	return appendNumber(line, uint64(c), 8, 3, '0')
}
