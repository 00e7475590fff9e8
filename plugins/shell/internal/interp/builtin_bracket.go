package interp

import (
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

func builtinTest(sh *shell, argv []string) int {
	args := argv[1:]
	if argv[0] == "[" {
		if len(args) == 0 || args[len(args)-1] != "]" {
			return sh.failf(statusUsage, "[: missing `]'")
		}
		args = args[:len(args)-1]
	}
	t := tester{sh: sh}
	result := t.counted(args)
	if t.problem != "" {
		return sh.failf(statusUsage, "%s: %s", argv[0], t.problem)
	}
	return statusOf(result)
}

// tester evaluates the arguments of test. After the first problem its results mean nothing.
type tester struct {
	sh      *shell
	rest    []string
	depth   int
	problem string
}

func (t *tester) fail(format string, args ...any) bool {
	if t.problem == "" {
		t.problem = fmt.Sprintf(format, args...)
	}
	t.rest = nil
	return false
}

// counted applies POSIX's rules for up to four arguments, which go by their number.
func (t *tester) counted(args []string) bool {
	switch n := len(args); {
	case n <= 1:
		return n == 1 && args[0] != ""
	case n == 3 && syntax.IsBinaryTest(args[1]):
		return t.binary(args[0], args[1], args[2])
	case n == 3 && args[1] == "-a":
		return args[0] != "" && args[2] != ""
	case n == 3 && args[1] == "-o":
		return args[0] != "" || args[2] != ""
	case n <= 4 && args[0] == "!":
		return !t.counted(args[1:])
	case n == 2 && syntax.IsUnaryTest(args[0]):
		return t.sh.unaryTest(args[0], args[1])
	case n == 2:
		return t.fail("%s: unary operator expected", args[0])
	case n <= 4 && args[0] == "(" && args[n-1] == ")":
		return t.counted(args[1 : n-1])
	case n == 3:
		return t.fail("%s: binary operator expected", args[1])
	}
	t.rest = args
	result := t.or()
	if len(t.rest) > 0 {
		t.fail("too many arguments")
	}
	return result
}

func (t *tester) accept(word string) bool {
	if len(t.rest) == 0 || t.rest[0] != word {
		return false
	}
	t.rest = t.rest[1:]
	return true
}

func (t *tester) or() (result bool) {
	for more := true; more; more = t.accept("-o") {
		all := t.term()
		for t.accept("-a") {
			all = t.term() && all
		}
		result = result || all
	}
	return result
}

func (t *tester) term() bool {
	t.depth++
	defer func() { t.depth-- }()
	switch args := t.rest; {
	case len(args) == 0:
		return t.fail("argument expected")
	case t.depth > syntax.MaxDepth:
		return t.fail("expression nests too deeply")
	case t.accept("!"):
		return !t.term()
	case t.accept("("):
		result := t.or()
		if !t.accept(")") {
			t.fail("`)' expected")
		}
		return result
	case len(args) >= 3 && syntax.IsBinaryTest(args[1]):
		t.rest = args[3:]
		return t.binary(args[0], args[1], args[2])
	case len(args) >= 2 && syntax.IsUnaryTest(args[0]):
		t.rest = args[2:]
		return t.sh.unaryTest(args[0], args[1])
	default:
		t.rest = args[1:]
		return args[0] != ""
	}
}

func (t *tester) binary(left, op, right string) bool {
	if !comparesNumbers(op) {
		return t.sh.binaryTest(op, left, right)
	}
	return compareNumbers(op, t.integer(left), t.integer(right))
}

func (t *tester) integer(text string) int64 {
	n, ok := parseInteger(text)
	if !ok {
		t.fail("%s: integer expression expected", text)
	}
	return n
}
