package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

var dd = command.Command{Name: "dd", Summary: "copy blocks of bytes", Usage: "[NAME=VALUE]...", Run: runDd}

const ddHelp = `if=FILE of=FILE            the input and output
bs=N ibs=N obs=N           the size of blocks (default 512), such as 4K or 2x512
count=N skip=N seek=N      blocks to copy, to pass in the input, and to pass in the output
conv=LIST                  notrunc, nocreat, excl, lcase, ucase, swab, sync, fsync, fdatasync
iflag=LIST oflag=LIST      fullblock, count_bytes, skip_bytes; append, seek_bytes
status=LEVEL               none, noxfer or progress`

type blockCopier struct {
	call              *command.Call
	input, output     string
	inSize, outSize   int64
	count, skip, seek int64
	// sameBlocks is set when each block is written as it was read.
	sameBlocks bool
	switches   []string

	whole, partial, written int64
}

func (b *blockCopier) has(name string) bool { return slices.Contains(b.switches, name) }

func (b *blockCopier) setOperand(operand string) error {
	name, value, _ := strings.Cut(operand, "=")
	number := func(targets ...*int64) error {
		product := int64(1)
		for factor := range strings.SplitSeq(value, "x") {
			n, ok := size.Parse(strings.TrimSuffix(factor, "c"))
			if product = size.Times(product, n); !ok || product == 0 && strings.HasSuffix(name, "bs") {
				return fmt.Errorf("invalid number: %s", quote.Curly(value))
			}
		}
		for _, target := range targets {
			*target = product
		}
		return nil
	}
	switches := func(kind, known string) error {
		for word := range strings.SplitSeq(value, ",") {
			b.switches = append(b.switches, word)
			if !slices.Contains(strings.Fields(known), word) {
				return b.call.UsageErrorf("invalid %s: %s", kind, quote.Curly(word))
			}
		}
		return nil
	}
	switch name {
	case "if":
		b.input = value
	case "of":
		b.output = value
	case "bs":
		b.sameBlocks = true
		return number(&b.inSize, &b.outSize)
	case "ibs":
		return number(&b.inSize)
	case "obs":
		return number(&b.outSize)
	case "count":
		return number(&b.count)
	case "skip", "iseek":
		return number(&b.skip)
	case "seek", "oseek":
		return number(&b.seek)
	case "conv":
		return switches("conversion", "notrunc nocreat excl lcase ucase swab sync fsync fdatasync")
	case "iflag":
		return switches("input flag", "fullblock count_bytes skip_bytes")
	case "oflag":
		return switches("output flag", "append seek_bytes")
	case "status":
		return switches("status level", "none noxfer progress")
	default:
		return b.call.UsageErrorf("unrecognized operand %s", quote.Curly(operand))
	}
	return nil
}

func runDd(ctx context.Context, call *command.Call) error {
	b := &blockCopier{call: call, input: "-", inSize: 512, outSize: 512, count: math.MaxInt64}
	flags := call.Flags()
	flags.Notes = ddHelp
	operands, err := flags.Parse()
	for _, operand := range operands {
		err = cmp.Or(err, b.setOperand(operand))
	}
	if err != nil {
		return err
	}
	if !b.has("skip_bytes") {
		b.skip = size.Times(b.skip, b.inSize)
	}
	if !b.has("seek_bytes") {
		b.seek = size.Times(b.seek, b.outSize)
	}
	in, err := call.Open(ctx, b.input)
	if err != nil {
		return failure("failed to open", b.input, err)
	}
	defer in.Close()
	out := io.Writer(call.Stdout)
	if b.output != "" {
		file, err := b.openOutput()
		if err != nil {
			return failure("failed to open", b.output, err)
		}
		defer file.Close()
		out = file
	} else if b.seek > 0 {
		return errors.New("'standard output': cannot seek: Illegal seek")
	}
	started := time.Now()
	err = b.copy(ctx, in, out)
	if file, ok := out.(interface{ Sync() error }); ok && err == nil && (b.has("fsync") || b.has("fdatasync")) {
		err = file.Sync()
	}
	if call.Stdout.Flush() == nil {
		b.report(time.Since(started))
	}
	return err
}

func (b *blockCopier) openOutput() (command.File, error) {
	flag := os.O_WRONLY | os.O_CREATE
	for name, change := range map[string]int{"nocreat": os.O_CREATE, "excl": os.O_EXCL, "append": os.O_APPEND} {
		if b.has(name) {
			flag ^= change
		}
	}
	file, err := b.call.OpenFile(b.output, flag, 0o666)
	if regular, ok := file.(command.RegularFile); ok {
		if !b.has("notrunc") {
			err = setLength(file, b.seek)
		}
		if _, seekErr := regular.Seek(b.seek, io.SeekStart); err != nil || seekErr != nil {
			return nil, cmp.Or(err, seekErr, file.Close())
		}
	}
	return file, err
}

func (b *blockCopier) copy(ctx context.Context, in *command.Input, out io.Writer) (err error) {
	_, err = in.Skip(b.skip)
	source := io.Reader(in)
	if b.has("count_bytes") {
		source, b.count = io.LimitReader(in, b.count), math.MaxInt64
	}
	// A large block goes through in pieces, so that memory does not depend on its size.
	piece := make([]byte, min(b.inSize, 1<<20))
	for err == nil && b.whole+b.partial < b.count {
		var got int64
		for short := false; got < b.inSize && !short && err == nil; {
			want := piece[:min(int64(len(piece)), b.inSize-got)]
			var n int
			n, err = source.Read(want)
			got, short = got+int64(n), n < len(want) && !b.has("fullblock")
			err = cmp.Or(b.write(out, want[:n]), err)
		}
		if got == b.inSize {
			b.whole++
		} else if got > 0 {
			b.partial++
		}
		for 0 < got && got < b.inSize && b.has("sync") && (err == nil || err == io.EOF) {
			clear(piece)
			n := min(int64(len(piece)), b.inSize-got)
			got, err = got+n, cmp.Or(b.write(out, piece[:n]), ctx.Err(), err)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (b *blockCopier) write(out io.Writer, data []byte) error {
	if upper, lower := b.has("ucase"), b.has("lcase"); upper || lower {
		for i, c := range data {
			data[i] = chars.Upper(c)
			if lower && chars.IsLetter(c) {
				data[i] |= 0x20
			}
		}
	}
	for i, swaps := 1, b.has("swab"); swaps && i < len(data); i += 2 {
		data[i-1], data[i] = data[i], data[i-1]
	}
	n, err := out.Write(data)
	b.written += int64(n)
	return err
}

func (b *blockCopier) report(elapsed time.Duration) {
	if b.has("none") {
		return
	}
	whole, partial := b.written/b.outSize, min(b.written%b.outSize, 1)
	if b.sameBlocks && !b.has("sync") {
		whole, partial = b.whole, b.partial
	}
	fmt.Fprintf(b.call.Stderr, "%d+%d records in\n%d+%d records out\n", b.whole, b.partial, whole, partial)
	if b.has("noxfer") {
		return
	}
	amount := fmt.Sprintf("%d bytes", b.written)
	if b.written == 1 {
		amount = "1 byte"
	} else if b.written >= 1000 {
		amount += fmt.Sprintf(" (%s, %s)", rounded(float64(b.written), 1000), rounded(float64(b.written), 1024))
	}
	seconds := max(elapsed, 1).Seconds()
	fmt.Fprintf(b.call.Stderr, "%s copied, %.6g s, %s/s\n", amount, seconds, rounded(float64(b.written)/seconds, 1000))
}

func rounded(n, base float64) string {
	figures, prefix := size.Nearest(n, base)
	if base == 1024 {
		return figures + " " + prefix + "iB"
	}
	return figures + " " + strings.Replace(prefix, "K", "k", 1) + "B"
}
