package interp

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// conditional returns the status of [[ ... ]].
func (sh *shell) conditional(t *syntax.Test) (status int) {
	sh.descend()
	defer func() { sh.depth-- }()
	switch t.Op {
	case "&&", "||", "(":
		for _, term := range t.Terms {
			if status = sh.conditional(term); (status == 0) == (t.Op == "||") {
				break
			}
		}
		return status
	case "!":
		if inner := t.Terms[0]; inner.Words != nil {
			return statusOf(sh.comparison(inner, "! ") != 0)
		}
		return statusOf(sh.conditional(t.Terms[0]) != 0)
	}
	return sh.comparison(t, "")
}

// comparison evaluates a term that has words. The prefix is for xtrace.
func (sh *shell) comparison(t *syntax.Test, prefix string) int {
	if t.Words[0].Element {
		return statusOf(sh.unaryTest(t.Op, sh.expandAs(asArithmetic, t.Words[0])))
	}
	left := sh.expandString(t.Words[0])
	if len(t.Words) == 1 {
		if sh.option(optXtrace) {
			sh.trace("[[ " + prefix + t.Op + " " + cmp.Or(left, "''") + " ]]")
		}
		return statusOf(sh.unaryTest(t.Op, left))
	}
	form := asString
	switch t.Op {
	case "=~":
		form = asRegex
	case "=", "==", "!=":
		if !sh.option(optXtrace) {
			return statusOf(sh.matchesWord(left, t.Words[1], true) != (t.Op == "!="))
		}
		form = asPattern
	}
	right := sh.expandAs(form, t.Words[1])
	if sh.option(optXtrace) {
		sh.trace("[[ " + prefix + cmp.Or(left, "''") + " " + t.Op + " " + cmp.Or(right, "''") + " ]]")
	}
	switch {
	case form == asRegex:
		return sh.matchRegex(left, right)
	case form == asPattern:
		return statusOf(sh.compile(right, true, sh.option(optNocasematch)).Match(left) != (t.Op == "!="))
	case !comparesNumbers(t.Op):
		return statusOf(sh.binaryTest(t.Op, left, right))
	}
	var numbers [2]int64
	for i, text := range [...]string{left, right} {
		var err error
		if numbers[i], err = sh.arith.Eval(text); err != nil {
			sh.reportArithmetic("[[", err)
			return 1
		}
	}
	return statusOf(compareNumbers(t.Op, numbers[0], numbers[1]))
}

func (sh *shell) matchRegex(subject, expression string) int {
	re, err := regex.Compile(sh.ctx, expression, regex.Options{
		Syntax: regex.Extended, IgnoreCase: sh.option(optNocasematch), Bytes: sh.bytesLocale(),
	})
	if err != nil || strings.IndexAny(expression, "*+?{") == 0 {
		return statusUsage
	}
	defer re.Release()
	bounds := re.Submatches(regex.View(subject), 0)
	if sh.poll(); re.Err() != nil {
		return sh.failf(statusUsage, "[[: %v", re.Err())
	}
	groups := make([]string, len(bounds)/2)
	for i := range groups {
		if bounds[2*i] >= 0 {
			groups[i] = subject[bounds[2*i]:bounds[2*i+1]]
		}
	}
	v := sh.vars.EditIn("BASH_REMATCH", 0)
	v.Clear()
	v.Attributes, v.Assigned, v.List = vars.Indexed, true, vars.NewList(groups)
	return statusOf(bounds != nil)
}

func (sh *shell) unaryTest(op, operand string) bool {
	switch op[1] {
	case 'n':
		return operand != ""
	case 'z':
		return operand == ""
	case 'o':
		return sh.option(findOption(operand, setOptions))
	case 'v':
		if name, key, _ := splitSubscript(operand); key == "@" || key == "*" {
			if _, v := sh.follow(name); v.Is(vars.Associative) {
				_, set := v.Map.Get(key)
				return set
			}
		}
		_, set := sh.valueOfText(operand)
		return set
	case 'R':
		return sh.vars.Get(operand).Is(vars.Reference)
	case 't':
		return false
	case 'r':
		return sh.system().access(operand, confined.Readable) == nil
	case 'w':
		return sh.system().access(operand, confined.Writable) == nil
	case 'x':
		return sh.system().access(operand, confined.Executable) == nil
	case 'h', 'L':
		info, err := sh.files.Lstat(operand)
		return err == nil && info.IsSymlink()
	}
	info, err := sh.system().Stat(operand)
	return err == nil && fileTest(op[1], info)
}

func fileTest(op byte, info *confined.Info) bool {
	mode := info.Mode()
	switch op {
	case 'f':
		return mode.IsRegular()
	case 's':
		return info.Size() > 0
	case 'b':
		return mode.Type() == fs.ModeDevice
	case 'N':
		return info.ModTime().After(info.AccessTime)
	case 'a', 'e', 'O', 'G':
		return true
	}
	bits := [...]fs.FileMode{
		fs.ModeDir, fs.ModeCharDevice, fs.ModeNamedPipe, fs.ModeSocket, fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky,
	}
	return mode&bits[strings.IndexByte("dcpSugk", op)] != 0
}

// binaryTest compares strings or files.
func (sh *shell) binaryTest(op, left, right string) bool {
	switch op {
	case "=", "==":
		return left == right
	case "!=":
		return left != right
	case "<":
		return left < right
	case ">":
		return left > right
	case "-ot":
		left, right = right, left
	}
	a, errA := sh.system().Stat(left)
	b, errB := sh.system().Stat(right)
	if op == "-ef" {
		return errA == nil && errB == nil && (left == right || a.SameFile(b))
	}
	return errA == nil && (errB != nil || a.ModTime().After(b.ModTime()))
}

func comparesNumbers(op string) bool {
	return op[0] == '-' && op != "-nt" && op != "-ot" && op != "-ef"
}

func compareNumbers(op string, a, b int64) bool {
	switch op {
	case "-lt":
		return a < b
	case "-le":
		return a <= b
	case "-gt":
		return a > b
	case "-ge":
		return a >= b
	}
	return (a == b) == (op == "-eq")
}
