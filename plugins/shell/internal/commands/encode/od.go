package encode

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var od = command.Command{Name: "od", Summary: "dump bytes in octal or other forms", Usage: filesUsage, Run: runOd}

// odType is one way to show a row.
type odType struct {
	letter byte
	// size is the bytes in each field, and digits the columns that it needs.
	size, digits int
	withText     bool
}

type octalDumper struct {
	window
	out    *bufio.Writer
	types  []odType
	radix  string
	width  int64
	endian string
}

func (d *octalDumper) addTypes(spec string) error {
	for rest := spec; rest != ""; {
		t := odType{letter: rest[0], size: 1, digits: 3}
		rest = rest[1:]
		if strings.IndexByte("douxf", t.letter) >= 0 {
			after := strings.TrimLeft(rest, "0123456789")
			t.size, _ = strconv.Atoi(rest[:len(rest)-len(after)])
			if i := strings.Index("CSILFD", after[:min(1, len(after))]); i >= 0 && after == rest && rest != "" {
				t.size, after = [...]int{1, 2, 4, 8, 4, 8}[i], after[1:]
			} else if after == rest {
				t.size = 4 + 4*strings.Count("f", string(t.letter))
			}
			rest = after
			if bits.OnesCount(uint(t.size)) != 1 || t.size > 8 || t.letter == 'f' && t.size < 4 {
				return fmt.Errorf("invalid type string %s", quote.Curly(spec))
			}
			digits := [...][4]int{{4, 6, 11, 20}, {3, 6, 11, 22}, {3, 5, 10, 20}, {2, 4, 8, 16}, {0, 0, 15, 24}}
			t.digits = digits[strings.IndexByte("douxf", t.letter)][bits.TrailingZeros(uint(t.size))]
		} else if t.letter != 'a' && t.letter != 'c' {
			return fmt.Errorf("invalid character '%c' in type string %s", t.letter, quote.Curly(spec))
		}
		rest, t.withText = strings.CutPrefix(rest, "z")
		d.types = append(d.types, t)
	}
	return nil
}

func runOd(ctx context.Context, call *command.Call) error {
	d := &octalDumper{window: wholeInput(), out: call.Stdout, radix: "o", width: 16}
	flags := call.Flags()
	flags.String(&d.radix, "-A --address-radix=o|d|x|n", "show offsets in octal, decimal, hexadecimal, or not at all")
	flags.Func("-j --skip-bytes=N", "pass over N bytes first", count(&d.skip))
	flags.Func("-N --read-bytes=N", "dump at most N bytes", count(&d.length))
	flags.Func("-t --format=TYPE", "a, c, or one of d, u, o, x and f with a size; z adds the text", d.addTypes)
	flags.Bool(&d.repeats, "-v --output-duplicates", "don't put * for repeated rows")
	flags.Func("-w --width[=N]", "put N bytes on each row (32 if N is absent)", func(n string) error {
		return count(&d.width)(cmp.Or(n, "32"))
	})
	flags.Choice(&d.endian, "--endian=big|little", "the order of bytes in numbers", "big", "little")
	for _, short := range [...][2]string{
		{"-a", "a"}, {"-b", "o1"}, {"-c", "c"}, {"-d", "u2"}, {"-f", "f4"}, {"-i", "d4"}, {"-l", "d8"}, {"-o", "o2"},
		{"-s", "d2"}, {"-x", "x2"},
	} {
		flags.Func(short[0], "the same as -t "+short[1], func(string) error { return d.addTypes(short[1]) })
	}
	names, err := flags.Parse()
	if err == nil && len(d.types) == 0 {
		err = d.addTypes("o2")
	}
	switch {
	case err != nil:
		return err
	case strings.IndexAny(d.radix, "odxn") != 0:
		return fmt.Errorf("invalid output address radix '%s'; it must be one character from [doxn]", d.radix)
	case d.width > maxRowLength:
		return fmt.Errorf("the width can be at most %d", maxRowLength)
	}
	widest := int64(slices.MaxFunc(d.types, func(a, b odType) int { return a.size - b.size }).size)
	if d.width == 0 || d.width%widest != 0 {
		call.Warnf("warning: invalid width %d; using %d instead", d.width, widest)
		d.width = widest
	}
	end, err := d.rows(ctx, call, names, int(d.width), d.print)
	if end < d.skip && err == nil {
		return errors.New("cannot skip past end of combined input")
	}
	if d.radix[0] != 'n' && (end > 0 || !call.Failed()) {
		d.out.Write(append(d.appendOffset(nil, end), '\n'))
	}
	return err
}

func (d *octalDumper) appendOffset(line []byte, offset int64) []byte {
	switch d.radix[0] {
	case 'o':
		return appendNumber(line, uint64(offset), 8, 7, '0')
	case 'd':
		return appendNumber(line, uint64(offset), 10, 7, '0')
	case 'x':
		return appendNumber(line, uint64(offset), 16, 6, '0')
	}
	return line
}

func (d *octalDumper) print(offset int64, row []byte) {
	columns := 0
	for _, t := range d.types {
		columns = max(columns, (t.digits+1)*int(d.width)/t.size)
	}
	line := d.appendOffset(d.out.AvailableBuffer(), offset)
	margin := len(line)
	var scratch [32]byte
	for i, t := range d.types {
		if i > 0 {
			line = appendPadded(line, nil, margin, ' ')
		}
		// The columns that this type does not need are spread among its fields, so that all types line up.
		start, fields := len(line), int(d.width)/t.size
		for field := 0; field*t.size < len(row); field++ {
			end := columns - columns*(fields-field-1)/fields
			line = appendPadded(line, d.appendField(scratch[:0], t, row[field*t.size:]), start+end-len(line), ' ')
		}
		if t.withText {
			line = append(appendVisible(appendPadded(line, []byte(">"), start+columns+3-len(line), ' '), row), '<')
		}
		line = append(line, '\n')
	}
	d.out.Write(line)
}

func (d *octalDumper) appendField(text []byte, t odType, data []byte) []byte {
	const names = "nulsohstxetxeotenqackbel bs ht nl vt ff cr so sidledc1dc2dc3dc4naksynetbcan emsubesc fs gs rs us sp"
	switch n := word(data, t.size, d.endian == "big"); t.letter {
	case 'a':
		if n &= 0x7f; n <= ' ' {
			return append(text, names[3*n:][:3]...)
		} else if n == 0x7f {
			return append(text, "del"...)
		}
		return append(text, byte(n))
	case 'c':
		return appendEscaped(text, data[0])
	case 'd':
		return strconv.AppendInt(text, signed(n, t.size), 10)
	case 'u':
		return strconv.AppendUint(text, n, 10)
	case 'o':
		return appendNumber(text, n, 8, t.digits, '0')
	case 'x':
		return appendNumber(text, n, 16, t.digits, '0')
	default:
		return appendFloat(text, n, t.size)
	}
}

// appendFloat uses the fewest digits that tell the number apart, but lays them out as %g would with its usual count.
func appendFloat(text []byte, n uint64, size int) []byte {
	value, usual := math.Float64frombits(n), 15
	if size == 4 {
		value, usual = float64(math.Float32frombits(uint32(n))), 6
	}
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'e', -1, 8*size), "e")
	precision := len(strings.Replace(mantissa, ".", "", 1))
	if rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', usual-1, 64), 64); precision < usual &&
		strconv.FormatFloat(rounded, 'e', -1, 64) == strconv.FormatFloat(value, 'e', -1, 8*size) {
		precision = usual
	}
	return numfmt.Spec{Verb: 'g', Precision: precision}.AppendFloat(text, value)
}
