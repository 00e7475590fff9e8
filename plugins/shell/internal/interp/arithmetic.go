package interp

import (
	"errors"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/arith"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// evaluate returns the value of an arithmetic expression, and aborts on a mistake.
func (sh *shell) evaluate(text string) int64 {
	value, err := sh.arith.Eval(text)
	if err != nil {
		sh.abortf("%v", err)
	}
	return value
}

// arithmeticCommand evaluates ((expression)), where a mistake is no more than a failure.
func (sh *shell) arithmeticCommand(expression *syntax.Word) (value int64, ok bool) {
	text := sh.expandAs(asArithmetic, expression)
	if sh.option(optXtrace) {
		sh.trace("(( " + strings.TrimSuffix(text, "\n") + " ))")
	}
	value, err := sh.arith.Eval(text)
	if err != nil {
		sh.reportArithmetic("((", err)
	}
	return value, err == nil
}

func (sh *shell) reportArithmetic(command string, err error) {
	if _, inExpression := errors.AsType[*arith.Error](err); !inExpression {
		command = ""
	}
	sh.succeeded(command, err)
}

// arithVariables is a shell's variables as arithmetic sees them.
type arithVariables struct{ *shell }

func (a arithVariables) Element(name, subscript string) (vars.Ref, error) {
	ref, err := a.elementOfText(name, subscript)
	if _, bad := errors.AsType[badSubscript](err); bad || subscript == "" {
		a.errorf("%v", badSubscript(name))
		ref.Index, ref.Key = -1, ""
		return ref, nil
	}
	return ref, err
}

func (a arithVariables) Get(ref vars.Ref) string {
	a.poll()
	var v *vars.Variable
	if ref.Element {
		v = a.variable(ref)
	} else {
		ref, v = a.follow(ref.Name)
	}
	value, set := v.At(ref)
	if !set && a.option(optNounset) && (v == nil || !v.Assigned) {
		a.fatalf("%s: unbound variable", ref.Name)
	}
	return value
}

func (a arithVariables) Set(ref vars.Ref, value int64) error {
	switch {
	case ref.Index < 0:
		return nil // Element has reported it.
	case !ref.Element:
		ref, _ = a.follow(ref.Name)
	}
	return a.assign(ref, strconv.FormatInt(value, 10), false)
}
