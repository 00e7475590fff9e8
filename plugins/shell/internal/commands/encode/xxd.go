package encode

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

var xxd = command.Command{
	Name: "xxd", Summary: "dump bytes in hexadecimal, or turn such a dump back", Usage: "[OPTION]... [INPUT [OUTPUT]]",
	FailureStatus: 2, Run: runXxd,
}

type hexDumper struct {
	window
	out                                 *bufio.Writer
	plain, include, bits, littleEndian  bool
	reverse, upper, decimal, foldsZeros bool
	fromEnd                             bool
	columns, group, shift               int64
	name                                string
	// zeros counts the rows of zeros in the current run, which began at zerosAt.
	zeros, zerosAt int64
}

func (d *hexDumper) declare(flags *command.Flags) {
	flags.Bool(&d.foldsZeros, "-a --autoskip", "put * for repeated rows of zeros")
	flags.Bool(&d.bits, "-b --bits", "show bits")
	flags.Func("-c --cols=N", "put N bytes on each row", count(&d.columns))
	flags.Bool(&d.decimal, "-d", "show offsets in decimal")
	flags.Bool(&d.littleEndian, "-e", "show groups as little-endian numbers")
	flags.Func("-g --groupsize=N", "put a space after each N bytes", count(&d.group))
	flags.Bool(&d.include, "-i --include", "write an array for C")
	flags.Func("-l --len=N", "dump at most N bytes", count(&d.length))
	flags.String(&d.name, "-n --name=NAME", "what to call that array")
	flags.Func("-o --offset=N", "add N to the offsets shown", count(&d.shift))
	flags.Bool(&d.plain, "-p --ps --plain --postscript", "show nothing but the digits")
	flags.Bool(&d.reverse, "-r --revert", "turn a dump back into bytes")
	flags.Func("-s --seek=N", "start at byte N, or with -N, that far from the end", func(value string) error {
		value, d.fromEnd = strings.CutPrefix(strings.TrimPrefix(value, "+"), "-")
		return count(&d.skip)(value)
	})
	flags.Bool(&d.upper, "-u", "use capitals for the digits")
}

func runXxd(ctx context.Context, call *command.Call) error {
	d := &hexDumper{window: wholeInput(), columns: -1, group: -1}
	flags := call.Flags()
	d.declare(flags)
	args := slices.Clone(call.Args)
	for i, arg := range args {
		if slices.Contains(strings.Fields("-ps -plain -cols -len -seek -include -bits -revert -name -autoskip"), arg) {
			args[i] = "-" + arg // xxd's long names have one dash.
		}
	}
	operands, err := flags.ParseArgs(args)
	if err = cmp.Or(err, call.CheckOperands(operands, 0, 2)); err != nil {
		return err
	}
	names := [2]string{"-", "-"}
	copy(names[:], operands)
	if d.reverse {
		return d.undump(ctx, call, names[0], names[1])
	}
	if info, err := call.Stat(names[0]); err == nil && d.fromEnd {
		d.skip = max(info.Size()-d.skip, 0)
	} else if d.fromEnd {
		return errors.New("Sorry, cannot seek.") //nolint:staticcheck,revive // The original's wording.
	}
	if err := d.settleLayout(); err != nil {
		return err
	}
	return replace.Buffered(call, names[1], func(out *bufio.Writer) error {
		d.out, d.repeats = out, true
		return d.dump(ctx, call, names[0])
	})
}

func (d *hexDumper) settleLayout() error {
	const maxColumns = 256
	columns, group := int64(16), int64(2)
	switch {
	case d.plain:
		columns = 30
	case d.include:
		columns = 12
	case d.bits:
		columns, group = 6, 1
	case d.littleEndian:
		group = 4
	}
	if d.columns < 0 || d.columns == 0 && !d.plain {
		d.columns = columns
	}
	if d.group < 0 {
		d.group = group
	}
	if d.group == 0 || d.group > d.columns {
		d.group = d.columns
	}
	if d.columns > maxColumns && !d.plain && !d.include || d.columns > maxRowLength {
		//nolint:staticcheck,revive // The original's wording.
		return fmt.Errorf("invalid number of columns (max. %d).", maxColumns)
	}
	return nil
}

func (d *hexDumper) dump(ctx context.Context, call *command.Call, input string) error {
	show, width := d.printRow, int(d.columns)
	if d.plain {
		show, width = d.printPlain, cmp.Or(width, 4096)
	} else if d.include {
		return d.printArray(ctx, call, input)
	}
	_, err := d.rows(ctx, call, []string{input}, width, show)
	if d.plain && d.columns == 0 {
		d.out.WriteByte('\n')
	}
	if d.zeros > 1 {
		d.zeros--
		last := d.zerosAt + d.zeros*d.columns
		d.endZeros()
		d.printFields(last, make([]byte, d.columns))
	}
	return err
}

func (d *hexDumper) appendHex(line []byte, c byte) []byte {
	digits := hexDigits
	if d.upper {
		digits = "0123456789ABCDEF"
	}
	return append(line, digits[c>>4], digits[c&15])
}

func (d *hexDumper) printPlain(_ int64, row []byte) {
	line := d.out.AvailableBuffer()
	for _, c := range row {
		line = d.appendHex(line, c)
	}
	d.out.Write(line)
	if d.columns > 0 {
		d.out.WriteByte('\n')
	}
}

func (d *hexDumper) printArray(ctx context.Context, call *command.Call, input string) error {
	if d.name == "" && input != "-" {
		d.name = input
	}
	name := []byte(d.name)
	for i, c := range name {
		if !chars.IsLetter(c) && !chars.IsDigit(c) {
			name[i] = '_'
		}
	}
	if len(name) > 0 {
		if chars.IsDigit(name[0]) {
			name = append([]byte("__"), name...)
		}
		fmt.Fprintf(d.out, "unsigned char %s[] = {\n", name)
	}
	total, prefix := 0, "0x"
	if d.upper {
		prefix = "0X"
	}
	_, err := d.rows(ctx, call, []string{input}, int(d.columns), func(_ int64, row []byte) {
		line, joiner := d.out.AvailableBuffer(), ",\n  "
		if total == 0 {
			joiner = "  "
		}
		for _, c := range row {
			line, joiner = d.appendHex(append(append(line, joiner...), prefix...), c), ", "
		}
		total += len(row)
		d.out.Write(line)
	})
	if total > 0 {
		d.out.WriteByte('\n')
	}
	if len(name) > 0 {
		fmt.Fprintf(d.out, "};\nunsigned int %s_len = %d;\n", name, total)
	}
	return err
}

func (d *hexDumper) printRow(offset int64, row []byte) {
	if !d.foldsZeros || int64(bytes.Count(row, []byte{0})) < d.columns {
		d.endZeros()
		d.printFields(offset, row)
	} else if d.zeros++; d.zeros == 1 {
		d.zerosAt = offset
		d.printFields(offset, row)
	}
}

// endZeros prints a star for the rows of zeros after the first, unless there is just one.
func (d *hexDumper) endZeros() {
	if d.zeros == 2 {
		d.printFields(d.zerosAt+d.columns, make([]byte, d.columns))
	} else if d.zeros > 2 {
		d.out.WriteString("*\n")
	}
	d.zeros = 0
}

func (d *hexDumper) printFields(offset int64, row []byte) {
	base, blank, group := 16, "  ", int(d.group)
	if d.decimal {
		base = 10
	}
	if d.bits {
		blank = "        "
	}
	line := append(appendNumber(d.out.AvailableBuffer(), uint64(offset+d.shift), base, 8, '0'), ':')
	for start := 0; start < int(d.columns); start += group {
		line = append(line, ' ')
		for i, end := start, min(start+group, int(d.columns)); i < end; i++ {
			at := i
			if d.littleEndian {
				at = start + end - 1 - i
			}
			switch {
			case at >= len(row):
				line = append(line, blank...)
			case d.bits:
				line = appendNumber(line, uint64(row[at]), 2, 8, '0')
			default:
				line = d.appendHex(line, row[at])
			}
		}
	}
	d.out.Write(append(appendVisible(append(line, "  "...), row), '\n'))
}
