// Package arith evaluates the shell's integer arithmetic.
//
// An expression is text until it runs, since expansion may supply any part of it. It is evaluated as it is read, with
// no tree and no allocation, so whatever comes before a mistake takes effect, as in bash.
package arith

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// maxDepth bounds parentheses, operators and variables that name variables, all together.
const maxDepth = 1024

// Variables is what an expression reads and writes. Its methods fail by returning an [*Error] or by panicking.
type Variables interface {
	// Element evaluates the subscript of name[subscript].
	Element(name, subscript string) (vars.Ref, error)
	Get(ref vars.Ref) string
	Set(ref vars.Ref, value int64) error
}

// Error is a mistake in an expression.
type Error struct{ Expression, Problem, Token string }

func (e *Error) Error() string {
	return e.Expression + ": " + e.Problem + ` (error token is "` + e.Token + `")`
}

// Evaluator evaluates expressions, which may lead back to it through its Variables.
type Evaluator struct {
	Variables Variables
	depth     int
}

// Nested returns an evaluator on other variables that counts as running within this one.
func (e *Evaluator) Nested(variables Variables) Evaluator { return Evaluator{variables, e.depth} }

// failure carries an error up to Eval.
type failure struct{ err error }

// Eval returns the value of an expression. An empty one is zero.
func (e *Evaluator) Eval(text string) (value int64, err error) {
	if value, ok := Decimal(text); ok {
		return value, nil
	}
	depth, finished := e.depth, false
	defer func() {
		if e.depth = depth; finished {
			return
		}
		thrown := recover()
		failed, ok := thrown.(failure)
		if !ok {
			panic(thrown)
		}
		err = failed.err
	}()
	value = e.eval(text)
	finished = true
	return value, nil
}

func (e *Evaluator) eval(text string) int64 {
	r := reader{Evaluator: e, text: text}
	if r.skipSpace(); r.pos == len(text) {
		return 0
	}
	value := r.list()
	if r.pos < len(text) {
		if c := text[r.pos]; chars.IsWord(c) || strings.IndexByte("():!~", c) >= 0 {
			r.fail("syntax error in expression", r.pos)
		}
		if r.at("=") || r.assignmentOperator() != "" {
			r.fail("attempted assignment to non-variable", r.pos)
		}
		r.fail("syntax error: invalid arithmetic operator", r.pos)
	}
	return value
}

// reader is one pass over an expression. Between its methods, pos is never at a space.
type reader struct {
	*Evaluator
	text string
	pos  int
	// last is where the last token began.
	last int
	// skipping is above zero in a branch that is not taken.
	skipping int
}

func (r *reader) fail(problem string, at int) {
	if at == len(r.text) {
		at = r.last
	}
	panic(failure{&Error{strings.TrimLeft(r.text, " \t\n"), problem, r.text[at:]}})
}

func (r *reader) skipSpace() {
	for r.pos < len(r.text) && (r.text[r.pos] == ' ' || r.text[r.pos] == '\t' || r.text[r.pos] == '\n') {
		r.pos++
	}
}

func (r *reader) peek(offset int) byte {
	if r.pos+offset < len(r.text) {
		return r.text[r.pos+offset]
	}
	return 0
}

func (r *reader) at(token string) bool { return strings.HasPrefix(r.text[r.pos:], token) }

func (r *reader) advance(n int) {
	r.last = r.pos
	r.pos += n
	r.skipSpace()
}

func (r *reader) list() int64 {
	value := r.binary(levelAssignment)
	for r.peek(0) == ',' {
		r.advance(1)
		value = r.binary(levelAssignment)
	}
	return value
}

// binary reads operators of at least the given level.
func (r *reader) binary(least level) int64 {
	if r.depth++; r.depth > maxDepth {
		r.fail("expression recursion level exceeded", r.pos)
	}
	left := r.operand(least == levelAssignment)
	for {
		op, level := r.operator()
		if level < least {
			r.depth--
			return left
		}
		r.advance(len(op))
		switch level {
		case levelConditional:
			left = r.conditional(left != 0)
		case levelOr, levelAnd:
			decided := (left != 0) == (level == levelOr)
			if right := r.unless(decided, level+1); !decided {
				left = right
			}
			left = truth(left != 0)
		case levelPower:
			at := r.pos
			left = r.apply(op, left, r.binary(level), at)
		default:
			at := r.pos
			left = r.apply(op, left, r.binary(level+1), at)
		}
	}
}

// unless reads an expression that has no effect if skip is set.
func (r *reader) unless(skip bool, least level) int64 {
	r.skipping += int(truth(skip))
	value := r.binary(least)
	r.skipping -= int(truth(skip))
	return value
}

func (r *reader) conditional(condition bool) int64 {
	r.skipping += int(truth(!condition))
	value := r.list()
	r.skipping -= int(truth(!condition))
	if r.peek(0) != ':' {
		r.fail("`:' expected for conditional expression", r.pos)
	}
	r.advance(1)
	if other := r.unless(condition, levelConditional); !condition {
		return other
	}
	return value
}

func (r *reader) operand(assignable bool) int64 {
	switch c := r.peek(0); {
	case c >= '0' && c <= '9':
		return r.number()
	case chars.IsWord(c):
		return r.variable(assignable)
	case c == '(':
		r.advance(1)
		value := r.list()
		if r.peek(0) != ')' {
			r.fail("missing `)'", r.pos)
		}
		r.advance(1)
		return value
	case (c == '+' || c == '-') && r.peek(1) == c && syntax.NameLength(strings.TrimLeft(r.text[r.pos+2:], " \t\n")) > 0:
		r.advance(2)
		ref := r.reference()
		return r.set(ref, r.get(ref)+step(c))
	case c == '+' || c == '-' || c == '!' || c == '~':
		r.advance(1)
		return unary(c, r.binary(levelUnary))
	}
	r.fail("syntax error: operand expected", r.pos)
	return 0
}

func (r *reader) variable(assignable bool) int64 {
	ref := r.reference()
	c := r.peek(0)
	if (c == '+' || c == '-') && r.peek(1) == c {
		r.advance(2)
		value := r.get(ref)
		r.set(ref, value+step(c))
		return value
	}
	if !assignable {
		return r.get(ref)
	}
	if c == '=' && r.peek(1) != '=' {
		r.advance(1)
		return r.set(ref, r.binary(levelAssignment))
	}
	value := r.get(ref)
	if op := r.assignmentOperator(); op != "" {
		r.advance(len(op) + 1)
		at := r.pos
		return r.set(ref, r.apply(op, value, r.binary(levelAssignment), at))
	}
	return value
}

func (r *reader) reference() vars.Ref {
	text := r.text[r.pos:]
	n := syntax.NameLength(text)
	ref := vars.Ref{Name: text[:n]}
	if r.peek(n) == '[' {
		end := syntax.Closer(text[n:])
		if end < 0 {
			r.fail("bad array subscript", r.pos)
		}
		if r.skipping == 0 {
			var err error
			if ref, err = r.Variables.Element(ref.Name, text[n+1:n+end]); err != nil {
				panic(failure{err})
			}
		}
		n += end + 1
	}
	r.advance(n)
	return ref
}

func (r *reader) get(ref vars.Ref) int64 {
	if r.skipping > 0 {
		return 0
	}
	text := r.Variables.Get(ref)
	if value, ok := Decimal(text); ok {
		return value
	}
	return r.eval(text)
}

func (r *reader) set(ref vars.Ref, value int64) int64 {
	// Bash looks one token ahead, so it assigns nothing if that is no token at all.
	if c := r.peek(0); c != 0 && !chars.IsWord(c) && strings.IndexByte("+-*/%<>=!&|^~?:,()", c) < 0 {
		r.fail("syntax error: invalid arithmetic operator", r.pos)
	}
	if r.skipping == 0 {
		if err := r.Variables.Set(ref, value); err != nil {
			panic(failure{err})
		}
	}
	return value
}
