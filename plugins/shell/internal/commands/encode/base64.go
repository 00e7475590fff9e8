package encode

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

var base64Command = command.Command{
	Name: "base64", Summary: "encode or decode base64", Usage: "[OPTION]... [FILE]", Run: runBase64,
}

func runBase64(ctx context.Context, call *command.Call) error {
	var decode, lenient bool
	out := &wrapper{out: call.Stdout, width: 76}
	flags := call.Flags()
	flags.Bool(&decode, "-d --decode", "decode")
	flags.Bool(&lenient, "-i --ignore-garbage", "when decoding, skip what is not base64")
	flags.Int(&out.width, "-w --wrap=N", "start a new line after N characters (default 76); 0 never does")
	names, err := flags.ParseOperands(0, 1)
	if err != nil {
		return err
	}
	return call.EachInput(ctx, names, func(in *command.Input) error {
		if decode {
			return decodeBase64(call.Stdout, in, lenient)
		}
		encoder := base64.NewEncoder(base64.StdEncoding, out)
		if err := cmp.Or(lines.Copy(encoder, in), encoder.Close()); err != nil || out.column == 0 {
			return err
		}
		return call.Stdout.WriteByte('\n')
	})
}

type wrapper struct {
	out           *bufio.Writer
	width, column int
}

func (w *wrapper) Write(text []byte) (int, error) {
	if w.width == 0 {
		return w.out.Write(text)
	}
	for rest := text; len(rest) > 0; {
		n := min(len(rest), w.width-w.column)
		w.out.Write(rest[:n])
		rest, w.column = rest[n:], (w.column+n)%w.width
		if w.column == 0 {
			w.out.WriteByte('\n')
		}
	}
	return len(text), nil
}

var errBadBase64 = errors.New("invalid input")

// decodeBase64 prints all that it can before it fails, as scripts that decode tokens without their padding rely on.
func decodeBase64(out *bufio.Writer, in io.Reader, lenient bool) error {
	var held []byte
	// flush decodes the first n bytes held. Padding may come after any group of four, where encodings were joined.
	flush := func(n int) error {
		for text := held[:n]; len(text) > 0; {
			end := len(text)
			if i := bytes.IndexByte(text, '='); i >= 0 {
				end = min(i/4*4+4, end)
			}
			decoded, err := base64.StdEncoding.AppendDecode(out.AvailableBuffer(), text[:end])
			if err != nil {
				valid := slices.IndexFunc(append(text[:end:end], '='), isNotBase64)
				decoded, _ = base64.RawStdEncoding.AppendDecode(decoded[:0], text[:valid]) // What it can read is enough.
				out.Write(decoded)
				return errBadBase64
			}
			out.Write(decoded)
			text = text[end:]
		}
		held = held[:copy(held, held[n:])]
		return nil
	}
	err := lines.EachChunk(in, func(chunk []byte) error {
		if lenient {
			chunk = slices.DeleteFunc(chunk, func(c byte) bool { return c != '=' && isNotBase64(c) })
		}
		for line := range bytes.Lines(chunk) {
			held = append(held, bytes.TrimRight(line, "\r\n")...)
		}
		return flush(len(held) / 4 * 4)
	})
	if err != nil {
		return err
	}
	return flush(len(held))
}

func isNotBase64(c byte) bool { return !chars.IsLetter(c) && !chars.IsDigit(c) && c != '+' && c != '/' }
