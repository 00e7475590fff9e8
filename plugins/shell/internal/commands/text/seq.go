package text

import (
	"context"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var seq = command.Command{
	Name: "seq", Summary: "print a sequence of numbers", Usage: "[OPTION]... [FIRST [STEP]] LAST", Run: runSeq,
}

// maxExponent keeps 1e999999999 from being written out.
const maxExponent = 5000

// decimal is an exact number, and how many digits it was given after the point. A nil value is infinite.
type decimal struct {
	value  *big.Rat
	places int
}

func runSeq(ctx context.Context, call *command.Call) error {
	var format string
	var equalWidth bool
	separator := "\n"
	flags := call.Flags()
	flags.StopAtOperand = true
	flags.IsOperand = func(word string) bool { return chars.IsDigit(word[1]) || word[1] == '.' }
	flags.String(&format, "-f --format=FORMAT", "print each with a format such as %.2f or file%03g")
	flags.String(&separator, "-s --separator=TEXT", "put TEXT between the numbers (default newline)")
	flags.Bool(&equalWidth, "-w --equal-width", "pad with zeros to one width")
	operands, err := flags.ParseOperands(1, 3)
	if err != nil {
		return err
	}
	words := [3]string{"1", "1", operands[len(operands)-1]}
	copy(words[:], operands[:len(operands)-1])
	if format == "" && !equalWidth {
		if done, err := countIntegers(ctx, call, words, separator); done {
			return err
		}
	}
	var numbers [3]decimal
	for i, word := range words {
		var ok bool
		if numbers[i], ok = parseDecimal(word); !ok || numbers[i].value == nil && i < 2 {
			return call.UsageErrorf("invalid floating point argument: %s", quote.Curly(word))
		}
	}
	first, step, last := numbers[0].value, numbers[1].value, numbers[2].value
	places := max(numbers[0].places, numbers[1].places)
	spell := func(n *big.Rat) string { return n.FloatString(places) }
	switch {
	case step.Sign() == 0:
		return call.UsageErrorf("invalid Zero increment value: %s", quote.Curly(words[1]))
	case equalWidth && format != "":
		return call.UsageErrorf("format string may not be specified when printing equal width strings")
	case equalWidth && last != nil:
		width := max(len(spell(first)), len(spell(last)), paddedWidth(words[0]), paddedWidth(words[2]))
		spell = func(n *big.Rat) string { return padNumber(n.FloatString(places), width) }
	case format != "":
		if spell, err = floatFormat(format); err != nil {
			return err
		}
	}
	between, ending := "", ""
	for n := first; (last == nil || n.Cmp(last) != step.Sign()) && err == nil; n.Add(n, step) {
		call.Stdout.WriteString(between + spell(n))
		between, ending, err = separator, "\n", call.Stopped(ctx)
	}
	call.Stdout.WriteString(ending)
	return err
}

// countIntegers is the usual case, which needs no big numbers.
func countIntegers(ctx context.Context, call *command.Call, words [3]string, separator string) (done bool, err error) {
	var numbers [3]int64
	for i, word := range words {
		if numbers[i], err = strconv.ParseInt(word, 10, 62); err != nil || numbers[i] == 0 && i == 1 {
			return false, nil
		}
	}
	n, step, last := numbers[0], numbers[1], numbers[2]
	within := func() bool { return n == last || n < last == (step > 0) }
	for count := 0; within() && err == nil; count++ {
		text := strconv.AppendInt(call.Stdout.AvailableBuffer(), n, 10)
		n += step
		if !within() {
			separator = "\n"
		}
		call.Stdout.Write(append(text, separator...))
		if count%1024 == 0 {
			err = call.Stopped(ctx)
		}
	}
	return true, err
}

func parseDecimal(word string) (decimal, bool) {
	lower := strings.ToLower(word)
	if lower == "inf" || lower == "infinity" {
		return decimal{}, true
	}
	mantissa, exponentText, _ := strings.Cut(lower, "e")
	exponent, _ := strconv.Atoi(exponentText) // It saturates, and SetString judges the syntax.
	if strings.ContainsAny(lower, "/_pbo") && !strings.HasPrefix(lower, "0x") || strings.Contains(lower, "p") ||
		exponent > maxExponent || exponent < -maxExponent {
		return decimal{}, false
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	value, ok := new(big.Rat).SetString(word)
	return decimal{value, max(len(fraction)-exponent, 0)}, ok
}

// paddedWidth is the width that an operand such as 007 asks for.
func paddedWidth(word string) int {
	if strings.Trim(word, "-0123456789") != "" {
		return 0
	}
	return len(word)
}

func padNumber(number string, width int) string {
	digits := strings.TrimPrefix(number, "-")
	return number[:len(number)-len(digits)] + strings.Repeat("0", max(width-len(number), 0)) + digits
}

// floatFormat checks that a format of C's has one conversion, for a floating-point number, and returns what applies it.
func floatFormat(format string) (func(*big.Rat) string, error) {
	masked := strings.ReplaceAll(format, "%%", "  ")
	start := strings.IndexByte(masked, '%') + 1
	spec, length := numfmt.Parse(masked[start:], nil)
	switch {
	case start == 0:
		return nil, fmt.Errorf("format %s has no %% directive", quote.Curly(format))
	case spec.Verb == 0:
		return nil, fmt.Errorf("format %s ends in %%", quote.Curly(format))
	case strings.IndexByte("aAeEfFgG", spec.Verb) < 0:
		return nil, fmt.Errorf("format %s has unknown %%%c directive", quote.Curly(format), spec.Verb)
	case strings.Contains(masked[start:], "%"):
		return nil, fmt.Errorf("format %s has too many %% directives", quote.Curly(format))
	case !spec.Valid():
		return nil, fmt.Errorf("format %s is too wide", quote.Curly(format))
	}
	before := strings.ReplaceAll(format[:start-1], "%%", "%")
	after := strings.ReplaceAll(format[start+length:], "%%", "%")
	return func(n *big.Rat) string {
		value, _ := n.Float64()
		return string(spec.AppendFloat([]byte(before), value)) + after
	}, nil
}
