// Package expr is the expr command.
package expr

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// Commands returns expr.
func Commands() []command.Command {
	return []command.Command{{
		Name: "expr", Summary: "evaluate an expression", Usage: "EXPRESSION", FailureStatus: 2, Run: run,
	}}
}

const (
	maxDepth  = 1000
	maxDigits = 100_000
	notes     = `Operators, from the loosest to the tightest:  |  &  < <= = != >= >  + -  * / %  TEXT : REGEX
Functions: match TEXT REGEX, substr TEXT POSITION LENGTH, index TEXT CHARACTERS, length TEXT, + WORD
The status is 1 if the result is empty or 0, and 2 if the expression is invalid.`
)

func run(ctx context.Context, call *command.Call) error {
	p := parser{ctx: ctx, words: call.Args, utf8: call.UTF8()}
	if len(p.words) == 1 && (p.words[0] == "--help" || p.words[0] == "--version") {
		flags := call.Flags()
		flags.Notes = notes
		_, err := flags.Parse()
		return err
	}
	p.accept("--")
	if len(p.words) == 0 {
		return call.UsageErrorf("missing operand")
	}
	result := p.level(0, true)
	if len(p.words) > 0 {
		p.fail("syntax error: unexpected argument %s", quote.Curly(p.words[0]))
	}
	if p.err != nil {
		return p.err
	}
	fmt.Fprintln(call.Stdout, result)
	if isNull(result) {
		return command.Exit(1)
	}
	return nil
}

// parser evaluates as it parses. Where live is false, a side that can't matter is only checked for its syntax.
type parser struct {
	ctx   context.Context
	words []string
	last  string
	depth int
	utf8  bool
	err   error
}

func (p *parser) fail(format string, args ...any) string {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.words = nil
	return ""
}

func (p *parser) accept(words ...string) bool {
	found := len(p.words) > 0 && slices.Contains(words, p.words[0])
	if found {
		p.next()
	}
	return found
}

func (p *parser) next() string {
	if len(p.words) == 0 {
		return p.fail("syntax error: missing argument after %s", quote.Curly(p.last))
	}
	p.last, p.words = p.words[0], p.words[1:]
	return p.last
}

func (p *parser) level(n int, live bool) string {
	levels := [...]string{"|", "&", "< <= = == != >= >", "+ -", "* / %", ":"}
	if n == len(levels) {
		return p.operand(live)
	}
	left := p.level(n+1, live)
	for p.accept(strings.Fields(levels[n])...) {
		operator := p.last
		right := p.level(n+1, live && (n > 1 || isNull(left) == (operator == "|")))
		if live && p.err == nil {
			left = p.apply(operator, left, right)
		}
	}
	return left
}

func (p *parser) operand(live bool) string {
	if p.depth++; p.depth > maxDepth {
		return p.fail("expression nests more than %d levels deep", maxDepth)
	}
	defer func() { p.depth-- }()
	switch word := p.next(); word {
	case "+":
		return p.next()
	case "length":
		return strconv.Itoa(len(p.characters(p.operand(live))))
	case "match":
		return p.match(p.operand(live), p.operand(live))
	case "index":
		text, set := p.characters(p.operand(live)), map[string]bool{}
		for _, c := range p.characters(p.operand(live)) {
			set[c] = true
		}
		return strconv.Itoa(slices.IndexFunc(text, func(c string) bool { return set[c] }) + 1)
	case "substr":
		text := p.characters(p.operand(live))
		start, _ := strconv.Atoi(p.operand(live))
		length, _ := strconv.Atoi(p.operand(live))
		if start < 1 || start > len(text) || length < 1 {
			return ""
		}
		return strings.Join(text[start-1:][:min(length, len(text)-start+1)], "")
	case ")":
		return p.fail("syntax error: unexpected ')'")
	case "(":
		inner := p.level(0, live)
		if len(p.words) == 0 {
			p.fail("syntax error: expecting ')' after %s", quote.Curly(p.last))
		} else if !p.accept(")") {
			p.fail("syntax error: expecting ')' instead of %s", quote.Curly(p.words[0]))
		}
		return inner
	default:
		return word
	}
}

func (p *parser) characters(text string) []string {
	if p.utf8 {
		return strings.Split(text, "")
	}
	all := make([]string, len(text))
	for i := range all {
		all[i] = text[i : i+1]
	}
	return all
}

func isNull(text string) bool {
	return text != "-" && strings.Trim(strings.TrimPrefix(text, "-"), "0") == ""
}

func integer(text string) *big.Int {
	if strings.HasPrefix(text, "+") || len(text) > maxDigits {
		return nil
	}
	n, _ := new(big.Int).SetString(text, 10)
	return n
}

func (p *parser) apply(operator, left, right string) string {
	switch {
	case operator == ":":
		return p.match(left, right)
	case operator == "|" && !isNull(left), operator == "&" && !isNull(left) && !isNull(right):
		return left
	case operator == "|" && !isNull(right):
		return right
	case operator == "|", operator == "&":
		return "0"
	}
	x, y := integer(left), integer(right)
	if strings.Contains("+-*/%", operator) {
		result, err := calculate(operator, x, y)
		if err != nil {
			return p.fail("%w", err)
		}
		return result.String()
	}
	order := strings.Compare(left, right)
	if x != nil && y != nil {
		order = x.Cmp(y)
	}
	if strings.Contains(operator, "<=>"[order+1:order+2]) != (operator == "!=") {
		return "1"
	}
	return "0"
}

func calculate(operator string, x, y *big.Int) (*big.Int, error) {
	switch {
	case x == nil || y == nil:
		return nil, errors.New("non-integer argument")
	case operator == "+":
		return x.Add(x, y), nil
	case operator == "-":
		return x.Sub(x, y), nil
	case operator == "*":
		return x.Mul(x, y), nil
	case y.Sign() == 0:
		return nil, errors.New("division by zero")
	case operator == "/":
		return x.Quo(x, y), nil
	}
	return x.Rem(x, y), nil
}

func (p *parser) match(text, pattern string) string {
	re, err := regex.Compile(p.ctx, pattern, regex.Options{Bytes: !p.utf8})
	if err != nil {
		return p.fail("%w", err)
	}
	defer re.Release()
	found := re.Submatches(regex.View(text), 0)
	switch matched := found != nil && found[0] == 0; {
	case re.Err() != nil:
		return p.fail("%w", re.Err())
	case re.Groups() > 0 && matched && found[2] >= 0:
		return text[found[2]:found[3]]
	case re.Groups() > 0:
		return ""
	case matched:
		return strconv.Itoa(len(p.characters(text[:found[1]])))
	}
	return "0"
}
