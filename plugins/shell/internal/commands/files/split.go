package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var split = command.Command{
	Name: "split", Summary: "cut a file into pieces", Usage: "[OPTION]... [FILE [PREFIX]]", Run: runSplit,
}

type splitter struct {
	ctx  context.Context
	call *command.Call
	// by is what amount counts: "lines", "bytes", "line-bytes", "chunks" or "line-chunks".
	by     string
	amount int64

	prefix, digits, ending string
	width, first           int
	skipEmpty, verbose     bool
	source                 *confined.Info

	made int
	file command.File
	out  *bufio.Writer
}

func (s *splitter) declare(flags *command.Flags) {
	by := func(kind string) func(string) error {
		return func(value string) error {
			var ok bool
			if count, whole := strings.CutPrefix(value, "l/"); whole && kind == "chunks" {
				kind, value = "line-chunks", count
			}
			if s.amount, ok = size.Parse(value); !ok || s.amount == 0 {
				return fmt.Errorf("invalid number of %s: %s", strings.TrimPrefix(kind, "line-"), quote.Curly(value))
			}
			s.by = kind
			return nil
		}
	}
	numbered := func(digits string) func(string) error {
		return func(from string) error {
			n, err := strconv.ParseUint(cmp.Or(from, "0"), len(digits), 31)
			s.digits, s.first = digits, int(n)
			if err != nil {
				return s.call.UsageErrorf("%s: invalid start value for numerical suffix", quote.Curly(from))
			}
			return nil
		}
	}
	flags.Func("-l --lines=N", "put N lines in each (default 1000)", by("lines"))
	flags.Func("-NUM", "the same as -l NUM", by("lines"))
	flags.Func("-b --bytes=SIZE", "put SIZE bytes in each", by("bytes"))
	flags.Func("-C --line-bytes=SIZE", "put in each the whole lines that fit in SIZE", by("line-bytes"))
	flags.Func("-n --number=N", "make N pieces, or with l/N, N of whole lines", by("chunks"))
	flags.Int(&s.width, "-a --suffix-length=N", "end the names in N letters (default 2)")
	flags.Func("-d", "end them in digits", numbered("0123456789"))
	flags.Func("--numeric-suffixes[=FROM]", "the same, from FROM on", numbered("0123456789"))
	flags.Func("-x", "end them in hexadecimal digits", numbered("0123456789abcdef"))
	flags.String(&s.ending, "--additional-suffix=SUFFIX", "put SUFFIX after that")
	flags.Bool(&s.skipEmpty, "-e --elide-empty-files", "with -n, make no empty piece")
	flags.Bool(&s.verbose, "--verbose", "name each piece")
}

func runSplit(ctx context.Context, call *command.Call) error {
	s := &splitter{ctx: ctx, call: call, by: "lines", amount: 1000, digits: "abcdefghijklmnopqrstuvwxyz"}
	flags := call.Flags()
	s.declare(flags)
	operands, err := flags.ParseOperands(0, 2)
	if err != nil {
		return err
	}
	names := [2]string{"-", "x"}
	copy(names[:], operands)
	in, err := call.Open(ctx, names[0])
	if err != nil {
		return cannotOpen(names[0], "reading", err)
	}
	defer in.Close()
	_, s.source = in.Regular()
	s.prefix, s.out = names[1], bufio.NewWriterSize(nil, 64<<10)
	reader := lines.NewReader(in, '\n')
	defer reader.Release()
	switch s.by {
	case "chunks", "line-chunks":
		err = s.intoChunks(reader)
	case "line-bytes":
		err = s.byWholeLines(reader)
	default:
		for err == nil && reader.More() {
			if err = s.startPiece(); err == nil {
				s.pass(reader, s.amount, s.by == "lines")
			}
		}
	}
	return cmp.Or(err, reader.Err(), s.endPiece())
}

// pass copies so many bytes or lines to the current piece, and returns how many bytes that was and the last of them.
func (s *splitter) pass(reader *lines.Reader, count int64, inLines bool) (passed int64, last byte) {
	for count > 0 && reader.More() {
		chunk := reader.Buffered()
		if !inLines {
			chunk = chunk[:min(int64(len(chunk)), count)]
			count -= int64(len(chunk))
		} else if i := bytes.IndexByte(chunk, '\n'); i >= 0 {
			chunk, count = chunk[:i+1], count-1
		}
		if _, err := s.out.Write(chunk); err != nil {
			break
		}
		reader.Discard(len(chunk))
		passed, last = passed+int64(len(chunk)), chunk[len(chunk)-1]
	}
	return passed, last
}

func (s *splitter) byWholeLines(reader *lines.Reader) error {
	room := int64(0)
	for line, ok := reader.Next(); ok; line, ok = reader.Next() {
		if reader.Terminated() {
			line = append(bytes.Clone(line), '\n')
		}
		for len(line) > 0 {
			if int64(len(line)) > room {
				if err := s.startPiece(); err != nil {
					return err
				}
				room = s.amount
			}
			n := min(int64(len(line)), room)
			s.out.Write(line[:n])
			line, room = line[n:], room-n
		}
	}
	return nil
}

func (s *splitter) intoChunks(reader *lines.Reader) error {
	if s.source == nil {
		return errors.New("-: cannot determine file size")
	}
	if s.width == 0 {
		s.width = max(2, len(strconv.FormatInt(s.amount-1+int64(s.first), len(s.digits))))
	}
	share, done := max(s.source.Size()/s.amount, 1), int64(0)
	for i := int64(1); i <= s.amount && (!s.skipEmpty || reader.More()); i++ {
		end := min(size.Times(i, share), s.source.Size())
		if i == s.amount {
			end = s.source.Size()
		}
		if done >= end && s.skipEmpty {
			continue
		}
		if err := s.startPiece(); err != nil {
			return err
		}
		n, last := s.pass(reader, end-done, false)
		done += n
		if n > 0 && last != '\n' && s.by == "line-chunks" {
			n, _ = s.pass(reader, 1, true)
			done += n
		}
	}
	return nil
}

// suffix counts aa, ab and so on. Unless the width is fixed, it grows after yz to zaaa, so that the names still sort.
func (s *splitter) suffix() (string, bool) {
	base, n, width, lead := len(s.digits), s.first+s.made, cmp.Or(s.width, 2), ""
	if s.width == 0 && s.first == 0 {
		for capacity := (base - 1) * base; n >= capacity; capacity *= base {
			n, width, lead = n-capacity, width+1, lead+s.digits[base-1:]
		}
	}
	text := make([]byte, min(width, 255))
	for i := len(text) - 1; i >= 0; i, n = i-1, n/base {
		text[i] = s.digits[n%base]
	}
	return lead + string(text), n == 0
}

func (s *splitter) startPiece() (err error) {
	if err := cmp.Or(s.endPiece(), s.ctx.Err()); err != nil {
		return err
	}
	suffix, ok := s.suffix()
	if !ok {
		return errors.New("output file suffixes exhausted")
	}
	name := s.prefix + suffix + s.ending
	if info, err := s.call.Stat(name); err == nil && s.source != nil && info.SameFile(s.source) {
		return fmt.Errorf("%s would overwrite input; aborting", quote.Always(name))
	}
	s.made++
	if s.verbose {
		fmt.Fprintf(s.call.Stdout, "creating file %s\n", quote.Always(name))
	}
	s.file, err = s.call.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	s.out.Reset(s.file)
	return err
}

func (s *splitter) endPiece() error {
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file = nil
	return cmp.Or(s.out.Flush(), file.Close())
}
