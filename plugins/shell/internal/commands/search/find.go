package search

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var find = command.Command{
	Name: "find", Summary: "list the files in a tree that pass some tests",
	Usage: "[-H|-L|-P] [PATH]... [EXPRESSION]", Run: runFind,
}

const findHelp = `Operators: ( E )  ! E  -not E  E E  E -a E  E -and E  E -o E  E -or E  E , E
Options:   -maxdepth N  -mindepth N  -depth  -daystart  -follow  -xdev  -regextype TYPE
Names:     -name GLOB  -path GLOB  -lname GLOB  -regex RE, and -iname and so on to ignore case
Files:     -type fdl  -xtype fdl  -empty  -size N[cwbkMG]  -perm [-/]MODE  -readable  -writable  -executable
           -links N  -inum N  -samefile FILE  -user NAME  -group NAME  -uid N  -gid N  -true  -false
Times:     -mtime N  -mmin N  -newer FILE  -newermt DATE, and the same with a or c for m
Actions:   -print  -print0  -printf FORMAT  -fprint FILE  -fprint0 FILE  -fprintf FILE FORMAT  -ls  -delete
           -exec COMMAND ;  -exec COMMAND {} +  -execdir COMMAND ;  -execdir COMMAND {} +  -prune  -quit
A number N may be +N, for more, or -N, for fewer.`

// maxExpressionDepth bounds the nesting of parentheses and negations.
const maxExpressionDepth = 1000

// test is an expression, or a part of one.
type test func(e *walk.Entry) bool

type finder struct {
	ctx  context.Context
	call *command.Call

	// args is what is left to parse.
	args      []string
	depth     int
	regexType string
	// now is what ages are measured from.
	now      time.Time
	hasActed bool
	// changes is set if an action may change files.
	changes bool

	follow               walk.Follow
	minDepth, maxDepth   int
	childrenFirst        bool
	oneDevice, mayPrune  bool
	deletes, depthWanted bool
	outputs              map[string]*bufio.Writer
	// finishers complete what actions have left pending, and release what they hold.
	finishers []func()

	root          string
	pruned        bool
	someRunFailed bool
	// err ends the parse or the search.
	err error
}

var errQuit = errors.New("quit")

func runFind(ctx context.Context, call *command.Call) error {
	f := &finder{ctx: ctx, call: call, args: call.Args, maxDepth: math.MaxInt, now: time.Now(), regexType: "emacs"}
	f.outputs = map[string]*bufio.Writer{}
	roots := f.parseRoots()
	expression := f.parse()
	for i := 0; i < len(roots) && f.err == nil; i++ {
		f.root = roots[i]
		f.err = cmp.Or(f.search(expression), f.err)
	}
	for _, finish := range f.finishers {
		finish()
	}
	switch {
	case f.err != nil && !errors.Is(f.err, errQuit):
		return f.err
	case f.someRunFailed:
		return command.Exit(1)
	}
	return nil
}

func (f *finder) parseRoots() (roots []string) {
	for ; f.sees("-P", "-H", "-L"); f.args = f.args[1:] {
		f.follow = walk.Follow(strings.Index("PHL", f.args[0][1:]))
	}
	f.take("--")
	for len(f.args) > 0 && (len(f.args[0]) < 2 || f.args[0][0] != '-') && f.args[0] != "(" && f.args[0] != "!" {
		roots, f.args = append(roots, f.args[0]), f.args[1:]
	}
	if len(roots) == 0 {
		return []string{"."}
	}
	return roots
}

func (f *finder) search(expression test) error {
	var device uint64
	apply := func(e *walk.Entry) error {
		if e.Depth >= f.minDepth {
			expression(e)
		}
		return cmp.Or(f.err, f.call.OutputErr())
	}
	walker := walk.Walker{System: f.call, Follow: f.follow, Changes: f.changes, Fail: f.report}
	walker.Enter = func(e *walk.Entry) (bool, error) {
		descend := e.IsDir() && e.Depth < f.maxDepth
		if descend && f.oneDevice {
			if e.Depth == 0 {
				device = f.info(e).Device
			}
			descend = f.info(e).Device == device
		}
		f.pruned = false
		if descend && f.childrenFirst {
			return true, nil
		}
		err := apply(e)
		return descend && !f.pruned, err
	}
	if f.childrenFirst {
		walker.Leave = apply
	}
	return walker.Walk(f.ctx, f.root)
}

func (f *finder) report(e *walk.Entry, err error) {
	if errors.Is(err, walk.ErrLoop) {
		f.call.Failf("File system loop detected; %s is part of the same file system loop as %s.",
			quote.Curly(e.Path), quote.Curly(e.Repeats().Path))
	} else {
		f.call.Failf("%s: %s", quote.Curly(e.Path), command.Reason(err))
	}
}

// info describes a file. One that has gone is reported, and described as nothing.
func (f *finder) info(e *walk.Entry) *confined.Info {
	info, err := e.Info()
	if err != nil {
		f.report(e, err)
		return confined.NewInfo(e.Name, e.Type)
	}
	return info
}

func always(*walk.Entry) bool { return true }
func never(*walk.Entry) bool  { return false }

// fail keeps the first error and ends the input, which unwinds the parser.
func (f *finder) fail(format string, args ...any) test {
	f.err, f.args = cmp.Or(f.err, fmt.Errorf(format, args...)), nil
	return never
}

func (f *finder) sees(words ...string) bool {
	return len(f.args) > 0 && slices.Contains(words, f.args[0])
}

func (f *finder) take(words ...string) bool {
	if !f.sees(words...) {
		return false
	}
	f.args = f.args[1:]
	return true
}

func (f *finder) parse() test {
	expression := test(always)
	if len(f.args) > 0 {
		expression = f.list()
	}
	switch {
	case len(f.args) > 0:
		return f.fail("invalid expression; you have too many ')'")
	case f.deletes && f.mayPrune && !f.depthWanted:
		return f.fail("-delete implies -depth, under which -prune does nothing; add -depth if that is meant")
	case f.hasActed:
		return expression
	}
	show := f.printer("", "\n")
	return func(e *walk.Entry) bool { return expression(e) && show(e) }
}

// chain parses operands for as long as more says so. Its test stops at the first whose result is in stops.
func chain(operand func() test, more func() bool, stops func(result bool) bool) test {
	operands := []test{operand()}
	for more() {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return func(e *walk.Entry) (result bool) {
		for _, operand := range operands {
			if result = operand(e); stops(result) {
				break
			}
		}
		return result
	}
}

func (f *finder) list() test {
	return chain(f.alternatives, func() bool { return f.take(",") }, func(bool) bool { return f.err != nil })
}

func (f *finder) alternatives() test {
	return chain(f.conjunction, func() bool { return f.take("-o", "-or") }, func(ok bool) bool {
		return ok || f.err != nil
	})
}

func (f *finder) conjunction() test {
	more := func() bool { return f.take("-a", "-and") || len(f.args) > 0 && !f.sees("-o", "-or", ",", ")") }
	return chain(f.unary, more, func(ok bool) bool { return !ok || f.err != nil })
}

func (f *finder) unary() test {
	f.depth++
	defer func() { f.depth-- }()
	switch {
	case f.depth > maxExpressionDepth:
		return f.fail("the expression is nested too deeply")
	case len(f.args) == 0 || f.sees(")"):
		return f.fail("invalid expression; an operand is missing")
	case f.sees("-o", "-or", "-a", "-and", ","):
		return f.fail("invalid expression; you have used a binary operator '%s' with nothing before it.", f.args[0])
	case f.take("!", "-not"):
		operand := f.unary()
		return func(e *walk.Entry) bool { return !operand(e) }
	case f.take("("):
		inner := f.list()
		if !f.take(")") {
			return f.fail("invalid expression; I was expecting to find a ')' somewhere but did not see one.")
		}
		return inner
	}
	name := f.args[0]
	f.args = f.args[1:]
	for _, parse := range []func(string) test{f.option, f.nameTest, f.fileTest, f.timeTest, f.action} {
		if t := parse(name); t != nil {
			return t
		}
	}
	if !strings.HasPrefix(name, "-") {
		return f.fail("paths must precede expression: `%s'", name)
	}
	return f.fail("unknown predicate `%s'", name)
}

func (f *finder) operand(name string) (value string) {
	if len(f.args) == 0 {
		f.fail("missing argument to `%s'", name)
		return ""
	}
	value, f.args = f.args[0], f.args[1:]
	return value
}
