package awk

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/extend"
)

// maxText bounds the length of a string.
const maxText = 1 << 30

// machine compiles and runs one program.
type machine struct {
	ctx     context.Context
	shell   *command.Call
	stopped atomic.Bool
	origin  string // names the program in messages
	utf8    bool
	inPlace bool
	status  int

	globals   map[string]*cell
	functions map[string]*function
	scope     []string // the parameters of the function being compiled

	frame, stack []cell
	depth        int
	result       value

	settings
	record
	mainInput
	streams

	patterns map[string]*pattern
	formats  map[string]*format
	joiner   extend.Joiner
	values   []value // the arguments of the prints and sprintfs under way
	scratch  []byte
	ascii    string // the last long string that was found to be ASCII
	bounds   [2]int
	random   rand.PCG
	seed     float64
}

// fatal is the panic that ends the program.
type fatal struct{ error }

func (m *machine) fatalf(format string, args ...any) { m.fatalAt(nil, format, args...) }

func (m *machine) fatalAt(n *syntax.Node, format string, args ...any) {
	place := ""
	if n != nil {
		place = fmt.Sprintf("%s:%d: ", m.origin, n.Line)
	}
	if m.fileRecords.toNumber() > 0 && n != nil {
		place += fmt.Sprintf("(FILENAME=%s FNR=%s) ", m.global("FILENAME").text, m.toText(m.fileRecords.value))
	}
	panic(fatal{fmt.Errorf("%sfatal: %s", place, fmt.Sprintf(format, args...))})
}

func check(err error) {
	if err != nil {
		panic(fatal{err})
	}
}

func (m *machine) checkStopped() {
	if m.stopped.Load() {
		panic(fatal{context.Canceled})
	}
}

func (m *machine) checkSize(size int) {
	if size > maxText {
		m.fatalf("string is longer than 1 GiB")
	}
}

func (m *machine) run(program *syntax.Program, assignments, operands []string) (err error) {
	defer context.AfterFunc(m.ctx, func() { m.stopped.Store(true) })()
	defer func() {
		fault := recover()
		closeErr := m.release()
		switch fault := fault.(type) {
		case nil:
			if closeErr != nil {
				err = closeErr
			}
		case fatal:
			err = fault.error
		default:
			panic(fault)
		}
	}()
	m.initialize(operands)
	for _, assignment := range assignments {
		if !m.assign(assignment) {
			return m.shell.UsageErrorf("`%s' argument to `-v' not in `var=value' form", assignment)
		}
	}
	m.compileFunctions(program.Functions)
	begin, end := sequence(each(program.Begin, m.statement)), sequence(each(program.End, m.statement))
	m.beginFile, m.endFile = sequence(each(program.BeginFile, m.statement)), sequence(each(program.EndFile, m.statement))
	rules := make([]action, len(program.Rules))
	for i, r := range program.Rules {
		rules[i] = m.rule(r)
	}

	if m.guard(begin) != exited && len(rules)+len(program.End)+len(program.BeginFile)+len(program.EndFile) > 0 {
		m.processInput(sequence(rules))
	}
	m.finishEdit()
	m.guard(end)
	return command.Exit(m.status)
}

func (m *machine) compileFunctions(functions map[string]*syntax.Function) {
	m.functions = make(map[string]*function, len(functions))
	for name, f := range functions {
		m.functions[name] = &function{Function: f}
	}
	for _, f := range m.functions {
		m.scope = f.Params
		f.body = m.statement(f.Body)
	}
	m.scope = nil
}

func (m *machine) processInput(rules action) {
	records := func() flow {
		for text, ok := m.nextRecord(); ok; text, ok = m.nextRecord() {
			m.setRecord(text)
			if f := rules(); f > nextRecord {
				return f
			}
		}
		return exited
	}
	for f := m.guard(records); f != exited; f = m.guard(records) {
		if f == nextFile {
			m.skipFile = true
		}
	}
}

// assign carries out an argument of the form NAME=VALUE, and reports whether it is one.
func (m *machine) assign(argument string) bool {
	name, text, found := strings.Cut(argument, "=")
	if !found || !syntax.IsName(name) {
		return false
	}
	t := m.target(&syntax.Node{Kind: syntax.Variable, Text: name})
	t.put(t.open(), ofInput(syntax.Unescape(text)))
	return true
}
