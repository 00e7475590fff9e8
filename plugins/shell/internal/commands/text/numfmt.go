package text

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

var numfmtCommand = command.Command{
	Name: "numfmt", Summary: "convert numbers to or from forms such as 1.5K", Usage: "[OPTION]... [NUMBER]...",
	Run: runNumfmt,
}

const (
	unitLetters = "KMGTPEZY"
	// maxDigits bounds a number's text and its precision, and maxPadding its width.
	maxDigits, maxPadding = 40, 1 << 20
)

type numberFormatter struct {
	call                      *command.Call
	from, to, round, invalid  string
	fromUnit, toUnit          int64
	suffix, delimiter, fields string
	// spec is the conversion of --format, and before and after the text around it.
	spec          numfmt.Spec
	before, after string
	header        int
	status        command.Exit
}

func (f *numberFormatter) declare(flags *command.Flags) {
	choice := func(p *string, name, help string, choices ...string) {
		*p = choices[0]
		flags.Choice(p, name+"=WORD", help+": "+strings.Join(choices, ", "), choices...)
	}
	unit := func(p *int64, name, help string) {
		*p = 1
		flags.Func(name+"=N", help, func(value string) error {
			spelled := value // Here K is 1000, and Ki 1024.
			if strings.ContainsAny(value, unitLetters) {
				spelled += "B"
			}
			if n, ok := size.Parse(spelled); ok && n > 0 {
				*p = n
				return nil
			}
			return fmt.Errorf("invalid unit size: %s", quote.Curly(value))
		})
	}
	choice(&f.from, "--from", "read units", "none", "auto", "si", "iec", "iec-i")
	choice(&f.to, "--to", "write units", "none", "si", "iec", "iec-i")
	choice(&f.round, "--round", "round", "from-zero", "towards-zero", "up", "down", "nearest")
	choice(&f.invalid, "--invalid", "at a bad number", "abort", "fail", "warn", "ignore")
	unit(&f.fromUnit, "--from-unit", "the input counts units of N")
	unit(&f.toUnit, "--to-unit", "the output does")
	flags.String(&f.suffix, "--suffix=TEXT", "add TEXT to each number, and allow it in the input")
	flags.String(&f.delimiter, "-d --delimiter=CHAR", "fields are parted by CHAR, not blanks")
	flags.String(&f.fields, "--field=LIST", "convert these fields, such as 2,4-, and not the first")
	flags.Func("--header[=N]", "leave the first line, or the first N, as they are", func(value string) (err error) {
		if f.header, err = strconv.Atoi(cmp.Or(value, "1")); err != nil || f.header < 1 {
			return fmt.Errorf("invalid header value %s", quote.Curly(value))
		}
		return nil
	})
	flags.Func("--padding=N", "pad to N columns; on the right if N is negative", func(value string) error {
		n, err := strconv.Atoi(value)
		f.spec.Width, f.spec.Left = max(n, -n), n < 0
		if err != nil || n == 0 || f.spec.Width > maxPadding {
			return fmt.Errorf("invalid padding value %s", quote.Curly(value))
		}
		return nil
	})
	flags.Func("--format=FORMAT", "write numbers as printf would with one %f", f.setFormat)
	flags.Accept("--grouping", "group digits as the locale does, which is not at all")
}

func (f *numberFormatter) setFormat(format string) error {
	before, rest, _ := strings.Cut(format, "%")
	rest = strings.TrimPrefix(rest, "'")
	spec, length := numfmt.Parse(rest, func() int { return maxPadding + 1 })
	if spec.Verb != 'f' || spec.Width > maxPadding || spec.Precision > maxDigits {
		return fmt.Errorf("invalid format %s, directive must be %%[0]['][-][N][.][N]f", quote.Curly(format))
	} else if spec.Width == 0 {
		spec.Width, spec.Left = f.spec.Width, f.spec.Left
	}
	f.spec, f.before, f.after = spec, before, strings.ReplaceAll(rest[length:], "%%", "%")
	return nil
}

func runNumfmt(ctx context.Context, call *command.Call) error {
	f, flags := &numberFormatter{call: call, fields: "1", spec: numfmt.Spec{Precision: -1}}, call.Flags()
	f.declare(flags)
	end := declareZero(flags)
	numbers, err := flags.Parse()
	if err != nil {
		return err
	} else if len(f.delimiter) > 1 {
		return errors.New("the delimiter must be a single character")
	}
	if f.fields == "-" {
		f.fields = "1-"
	}
	wanted, err := parseSpans(call, f.fields, true)
	if err != nil {
		return err
	}
	write := func(line []byte, terminated bool) (err error) {
		if f.header--; f.header >= 0 && numbers == nil {
			call.Stdout.Write(line)
		} else if err = f.writeLine(string(line), wanted); err != nil {
			return err
		}
		if terminated {
			call.Stdout.WriteByte(*end)
		}
		return nil
	}
	if numbers == nil {
		err = eachLine(ctx, call, nil, *end, write)
	}
	for i := 0; i < len(numbers) && err == nil; i++ {
		err = write([]byte(numbers[i]), true)
	}
	if err != nil || f.status == 0 {
		return err
	}
	return f.status
}

func (f *numberFormatter) writeLine(line string, wanted []span) error {
	for field := 1; ; field++ {
		start := 0
		if f.delimiter == "" {
			start = len(line) - len(strings.TrimLeft(line, " \t"))
		}
		end := len(line)
		if i := strings.IndexAny(line[start:], cmp.Or(f.delimiter, " \t")); i >= 0 {
			end = start + i
		}
		text := line[:end]
		if slices.ContainsFunc(wanted, func(s span) bool { return s.start < field && field <= s.end }) {
			converted, err := f.convert(strings.TrimLeft(text, " \t"))
			if err != nil && f.complain(err) {
				return f.status
			} else if spec := f.spec; err == nil {
				if spec.Width == 0 && f.delimiter == "" && (start > 0 || field > 1) { // Columns stay where they were.
					spec.Width = len(text)
				}
				spec.Precision, spec.Zero = -1, false
				text = f.before + string(spec.AppendString(nil, converted)) + f.after
			}
		}
		f.call.Stdout.WriteString(text)
		if end == len(line) {
			return nil
		}
		f.call.Stdout.WriteString(cmp.Or(f.delimiter, " "))
		line = line[end+1:]
	}
}

// complain reports a bad number as --invalid says, and whether to stop.
func (f *numberFormatter) complain(err error) (stop bool) {
	if f.invalid != "ignore" {
		f.call.Warnf("%v", err)
	}
	if f.invalid == "abort" || f.invalid == "fail" {
		f.status = 2
	}
	return f.invalid == "abort"
}

func powerOf(base int64, exponent int) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(exponent)), nil))
}

// read returns a number, and how many digits it had after its point if it had no unit.
func (f *numberFormatter) read(text string) (value *big.Rat, decimals int, err error) {
	unit := strings.TrimLeft(strings.TrimPrefix(text, "-"), "0123456789.")
	digits := text[:len(text)-len(unit)]
	value, ok := new(big.Rat).SetString(digits[:min(len(digits), maxDigits)])
	if !ok || len(digits) > maxDigits || strings.HasSuffix(digits, ".") {
		return nil, 0, fmt.Errorf("invalid number: %s", quote.Curly(text))
	} else if _, fraction, _ := strings.Cut(digits, "."); unit == "" {
		return value, len(fraction), nil
	}
	power, binary := strings.IndexByte(unitLetters, unit[0])+1, unit[1:] == "i"
	switch {
	case power > 0 && f.from == "none":
		return nil, 0, fmt.Errorf("rejecting suffix in input: %s (consider using --from)", quote.Curly(text))
	case power == 0, len(unit) > 1 && (!binary || f.from == "si" || f.from == "iec"):
		return nil, 0, fmt.Errorf("invalid suffix in input: %s", quote.Curly(text))
	case f.from == "iec-i" && !binary:
		return nil, 0, fmt.Errorf("missing 'i' suffix in input: %s (e.g Ki/Mi/Gi)", quote.Curly(text))
	case f.from == "iec" || binary:
		return value.Mul(value, powerOf(1024, power)), 0, nil
	}
	return value.Mul(value, powerOf(1000, power)), 0, nil
}

func (f *numberFormatter) rounded(value *big.Rat, decimals int) *big.Rat {
	scale := powerOf(10, decimals)
	scaled := new(big.Rat).Mul(value, scale)
	whole, rest := new(big.Int).QuoRem(scaled.Num(), scaled.Denom(), new(big.Int))
	sign := rest.Sign()
	half := rest.Abs(rest).Lsh(rest, 1).Cmp(scaled.Denom()) >= 0
	if f.round == "from-zero" || f.round == "up" && sign > 0 || f.round == "down" && sign < 0 ||
		f.round == "nearest" && half {
		whole.Add(whole, big.NewInt(int64(sign)))
	}
	return scaled.Quo(scaled.SetInt(whole), scale)
}

func (f *numberFormatter) convert(text string) (string, error) {
	value, decimals, err := f.read(strings.TrimSuffix(text, f.suffix))
	if err != nil {
		return "", err
	}
	unit := ""
	value.Mul(value, big.NewRat(f.fromUnit, f.toUnit))
	if f.to != "none" {
		if value, decimals, unit = f.scaled(value); value == nil {
			return "", fmt.Errorf("value too large to be printed: %s", quote.Curly(text))
		}
	}
	if f.spec.Precision >= 0 {
		decimals = f.spec.Precision
	}
	digits := f.rounded(value, decimals).FloatString(decimals)
	if f.spec.Zero {
		digits = padNumber(digits, f.spec.Width)
	}
	return digits + unit + f.suffix, nil
}

// scaled returns a number in the largest unit that suits it, or nil if none does.
func (f *numberFormatter) scaled(value *big.Rat) (_ *big.Rat, decimals int, unit string) {
	base, power := big.NewRat(1024, 1), 0
	if f.to == "si" {
		base.SetInt64(1000)
	}
	below := func(limit *big.Rat) bool { return new(big.Rat).Abs(value).Cmp(limit) < 0 }
	for ; !below(base); power++ {
		value.Quo(value, base)
	}
	if f.spec.Precision >= 0 {
		decimals = min(3*power, f.spec.Precision)
	} else if below(big.NewRat(10, 1)) && power > 0 {
		decimals = 1
	}
	value = f.rounded(value, decimals)
	if !below(base) {
		value.Quo(value, base)
		power++
	}
	if power == 0 {
		return value, 0, ""
	} else if power > len(unitLetters) {
		return nil, 0, ""
	}
	decimals = 0
	if below(big.NewRat(10, 1)) {
		decimals = 1
	}
	unit = unitLetters[power-1 : power]
	if f.to == "iec-i" {
		unit += "i"
	}
	return value, decimals, unit
}
