package expr_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestExpr(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "arithmetic",
			Script: `expr 1 + 2 \* 3; expr \( 1 + 2 \) \* -3; expr -7 / 2; expr -7 % 2; expr 99999999999999999999 + 1; expr 1 - 1`,
			Stdout: "7\n-9\n-3\n-1\n100000000000000000000\n0\n",
			Status: 1,
		},
		{
			Name:   "comparison and logic",
			Script: `expr 10 \> 9; expr 10 \> 9a; expr a != b; expr 1 \<= 1; expr '' \| x; expr a \& 0; expr 1 \| 1 / 0`,
			Stdout: "1\n0\n1\n1\nx\n0\n1\n",
		},
		{
			Name:   "strings",
			Script: `expr length héllo; expr substr hello 2 3; expr index hello ol; expr abc.txt : '\(.*\)\.txt'; expr abc : 'a.'; expr abc : b; expr match abc 'x\(.\)'; expr + length`,
			Stdout: "5\nell\n3\nabc\n2\n0\n\nlength\n",
		},
		{
			Name:   "errors",
			Script: `expr a + 1; expr 1 / 0; expr 1 +; expr 1 2; expr \( 1; expr`,
			Stderr: `expr: non-integer argument
expr: division by zero
expr: syntax error: missing argument after ‘+’
expr: syntax error: unexpected argument ‘2’
expr: syntax error: expecting ')' after ‘1’
expr: missing operand
Try 'expr --help' for more information.
`,
			Status: 2,
		},
	})
}
