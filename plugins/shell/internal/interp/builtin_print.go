package interp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/arith"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

func builtinEcho(sh *shell, argv []string) int {
	args, newline, escapes := argv[1:], true, sh.option(optXpgEcho)
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == ""; args = args[1:] {
		for _, letter := range args[0][1:] {
			if letter == 'n' {
				newline = false
			} else {
				escapes = letter == 'e'
			}
		}
	}
	out, stop := sh.output[:0], false
	for i, arg := range args {
		if i > 0 {
			out = append(out, ' ')
		}
		if !escapes {
			out = append(out, arg...)
		} else if out, stop = escape.Echo.Append(out, arg); stop {
			return sh.write("echo", out)
		}
	}
	if newline {
		out = append(out, '\n')
	}
	return sh.write("echo", out)
}

// printer is one call of printf.
type printer struct {
	*shell
	args   []string
	out    []byte
	failed bool
}

func builtinPrintf(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "v:")
	if !ok {
		return statusUsage
	}
	name, toVariable := flags.value('v')
	if toVariable && !isAssignable(name) {
		return sh.failf(statusUsage, "printf: `%s': not a valid identifier", name)
	}
	if len(args) == 0 {
		return sh.usage("printf")
	}
	p := printer{shell: sh, args: args[1:], out: sh.output[:0]}
	for before := len(p.args); p.format(args[0]) && len(p.args) > 0 && len(p.args) < before; before = len(p.args) {
		if sh.poll(); !toVariable && len(p.out) > 32<<10 {
			if sh.write("printf", p.out) != 0 {
				return 1
			}
			p.out = p.out[:0]
		}
	}
	if toVariable {
		return statusOf(sh.setText("printf", name, beforeNUL(string(p.out))) && !p.failed)
	}
	return sh.write("printf", p.out) | statusOf(!p.failed)
}

func (p *printer) fail(format string, args ...any) bool {
	p.errorf("printf: %s", fmt.Sprintf(format, args...))
	p.failed = true
	return false
}

func (p *printer) next() (arg string) {
	if len(p.args) > 0 {
		arg, p.args = p.args[0], p.args[1:]
	}
	return arg
}

// format goes through the format once, and reports whether printf may go on.
func (p *printer) format(format string) bool {
	for format != "" {
		length := 1
		switch {
		case format[0] == '\\':
			p.out, length, _ = escape.Format.Next(p.out, format)
		case strings.HasPrefix(format, "%%"):
			p.out, length = append(p.out, '%'), 2
		case format[0] == '%':
			var more bool
			if length, more = p.conversion(format); !more {
				return false
			}
		default:
			p.out = append(p.out, format[0])
		}
		format = format[length:]
	}
	return true
}

func (p *printer) conversion(format string) (length int, more bool) {
	spec, length := numfmt.Parse(format[1:], func() int { return int(p.integer(false)) })
	if length++; !spec.Valid() {
		return 0, p.fail("%s: field is too wide", format[:length])
	}
	switch spec.Verb {
	case 's':
		p.out = spec.AppendString(p.out, p.next())
	case 'c':
		spec.Precision = 1
		p.out = spec.AppendString(p.out, cmp.Or(p.next(), "\x00"))
	case 'b':
		text, stop := escape.Argument.Append(nil, p.next())
		p.out = spec.AppendString(p.out, string(text))
		return length, !stop
	case 'q':
		p.out = spec.AppendString(p.out, p.quoter().Backslash(p.next()))
	case 'Q':
		text := numfmt.Spec{Precision: spec.Precision}.AppendString(nil, p.next())
		spec.Precision = -1
		p.out = spec.AppendString(p.out, p.quoter().Backslash(string(text)))
	case 'd', 'i', 'o', 'u', 'x', 'X':
		p.out = spec.AppendInt(p.out, p.integer(spec.Verb != 'd' && spec.Verb != 'i'))
	case 'a', 'A', 'e', 'E', 'f', 'F', 'g', 'G':
		p.float(spec)
	case 'n':
		if name := p.next(); name != "" && !p.setText("printf", name, strconv.Itoa(len(p.out))) {
			p.failed = true
		}
	case '(':
		layout, _, closed := strings.Cut(format[length:], ")T")
		if !closed {
			return 0, p.fail("`(': invalid time format specification")
		}
		p.out = spec.AppendString(p.out, p.formatTime(layout, p.moment()))
		length += len(layout) + 2
	case 0:
		return 0, p.fail("`%s': missing format character", format)
	default:
		return 0, p.fail("`%c': invalid format character", spec.Verb)
	}
	return length, true
}

func (p *printer) moment() time.Time {
	if len(p.args) == 0 {
		return time.Now()
	}
	switch seconds := p.integer(false); seconds {
	case -1:
		return time.Now()
	case -2:
		return p.started
	default:
		return time.Unix(seconds, 0)
	}
}

func (sh *shell) formatTime(layout string, moment time.Time) string {
	zone, _ := sh.system().LookupEnv("TZ")
	return timefmt.Format(cmp.Or(layout, "%X"), moment.In(timefmt.Zone(zone)))
}

// characterCode reads 'c or "c, which stands for the number of c.
func (p *printer) characterCode(arg string) (int64, bool) {
	if arg == "" || arg[0] != '\'' && arg[0] != '"' {
		return 0, arg == ""
	}
	if r, size := utf8.DecodeRuneInString(arg[1:]); size > 1 && !p.bytesLocale() {
		return int64(r), true
	}
	return int64((arg + "\x00")[1]), true
}

// integer reads the next argument as C's strtol does.
func (p *printer) integer(unsigned bool) int64 {
	arg := p.next()
	if n, ok := arith.Decimal(arg); ok && len(arg) < 18 {
		return n
	}
	if n, ok := p.characterCode(arg); ok {
		return n
	}
	digits, negative := strings.CutPrefix(strings.TrimLeft(arg, " \t\n"), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	base, valid := 10, "0123456789"
	if strings.HasPrefix(digits, "0x") || strings.HasPrefix(digits, "0X") {
		base, valid, digits = 16, "0123456789abcdefABCDEF", digits[2:]
	} else if strings.HasPrefix(digits, "0") {
		base, valid = 8, "01234567"
	}
	rest := strings.TrimLeft(digits, valid)
	if rest != "" || digits == "" {
		p.fail("%s: invalid %snumber", arg, map[int]string{8: "octal ", 16: "hex "}[base])
	}
	magnitude, err := strconv.ParseUint(digits[:len(digits)-len(rest)], base, 64) // Too much gives the most there is.
	if most := math.MaxInt64 + uint64(oneIf(negative)); !unsigned && magnitude > most {
		p.errorf("printf: warning: %s: Numerical result out of range", arg)
		magnitude = most
	}
	if negative && (!unsigned || !errors.Is(err, strconv.ErrRange)) {
		return -int64(magnitude)
	}
	return int64(magnitude)
}

// float formats the next argument with the 64 bits of precision that bash has on x86, which decide how it rounds.
func (p *printer) float(spec numfmt.Spec) {
	arg := p.next()
	text := strings.TrimLeft(arg, " \t\n")
	if n, ok := p.characterCode(arg); ok {
		text = strconv.FormatInt(n, 10)
	} else if n, err := strconv.ParseInt(text, 0, 64); err == nil && strings.ContainsAny(text, "xX") {
		text = strconv.FormatInt(n, 10)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && value == 0 || strings.Contains(text, "_") {
		p.fail("%s: invalid number", arg)
		for text = text[:min(len(text), 64)]; text != "" && (err != nil || strings.Contains(text, "_")); {
			text = text[:len(text)-1]
			value, err = strconv.ParseFloat(text, 64)
		}
	}
	if value != 0 && err == nil && spec.Verb|0x20 != 'a' {
		if precise, _, err := big.ParseFloat(text, 10, 64, big.ToNearestEven); err == nil && !precise.IsInf() {
			p.out = spec.AppendDecimal(p.out, value < 0, precise.Abs(precise).Text)
			return
		}
	}
	p.out = spec.AppendFloat(p.out, value)
}
