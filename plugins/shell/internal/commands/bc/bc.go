// Package bc is the bc calculator, with GNU's extensions. Each statement is compiled into closures and run as soon as
// its line has been read.
package bc

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// Commands returns bc.
func Commands() []command.Command {
	return []command.Command{{
		Name: "bc", Summary: "calculate to any precision", Usage: "[OPTION]... [FILE]...", Run: run,
	}}
}

type machine struct {
	ctx  context.Context
	call *command.Call

	scale, inputBase, outputBase int
	last, result                 number
	// variables holds scalars by their names, and arrays by their names and "[".
	variables map[string]*variable
	functions map[string]*function
	// running names the function being run, and depth bounds Go's stack.
	running            string
	depth              int
	column, lineLength int
	stdin              *lines.Reader
}

// The panics that end a statement: the first two are reported, and the last ends the program.
type (
	runtimeError string
	syntaxError  string
	halt         struct{ error }
)

func fail(format string, args ...any) { panic(runtimeError(fmt.Sprintf(format, args...))) }

func (m *machine) checkStopped() {
	if err := m.call.Stopped(m.ctx); err != nil {
		panic(halt{err})
	}
}

func run(ctx context.Context, call *command.Call) error {
	m := &machine{
		ctx: ctx, call: call, inputBase: 10, outputBase: 10, last: zero, lineLength: 70,
		variables: map[string]*variable{}, functions: map[string]*function{},
	}
	flags := call.Flags()
	flags.On("-l --mathlib", "define s, c, a, l, e and j, and set the scale to 20", m.loadLibrary)
	flags.Accept("-q --quiet", "print no greeting")
	files, err := flags.Parse()
	if err != nil {
		return err
	}
	if length, err := strconv.Atoi(call.Getenv("BC_LINE_LENGTH")); err == nil && (length == 0 || length > 2) {
		m.lineLength = length
	}
	stdin, _ := call.Open(ctx, "-") // Standard input is always open.
	m.stdin = lines.NewReader(stdin, '\n')
	defer m.stdin.Release()
	for _, name := range files {
		if err := m.runFile(name); err != nil {
			return err
		}
	}
	return m.runAll("(standard_in)", m.stdin)
}

func (m *machine) runFile(name string) error {
	file, err := m.call.Open(m.ctx, name)
	if err != nil {
		fmt.Fprintf(m.call.Stderr, "File %s is unavailable.\n", name)
		return command.Exit(1)
	}
	defer file.Close()
	reader := lines.NewReader(file, '\n')
	defer reader.Release()
	return m.runAll(name, reader)
}

func (m *machine) runAll(name string, reader *lines.Reader) error {
	p := &parser{machine: m, scanner: scanner{reader: reader}}
	for !p.ended {
		if err := p.runLine(name); err != nil {
			return err
		}
	}
	return reader.Err()
}

func (p *parser) runLine(name string) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case halt:
			err = fault.error
		case runtimeError:
			p.report("Runtime error (func=%s, adr=0): %s", p.running, fault)
		case syntaxError:
			p.report("%s %d: %s", name, p.line, fault)
			p.rest, p.token = "", ""
		default:
			panic(fault)
		}
	}()
	p.running, p.depth, p.nesting, p.loops = "(main)", 0, 0, 0
	p.statements("\n")()
	p.token = ""
	return nil
}

func (m *machine) report(format string, args ...any) {
	m.call.Tellf(format+"\n", args...)
}

// write breaks long lines with a backslash.
func (m *machine) write(text string) {
	for i := range len(text) {
		m.column++
		if text[i] == '\n' {
			m.column = 0
		} else if m.column == m.lineLength-1 {
			m.call.Stdout.WriteString("\\\n")
			m.column = 1
		}
		m.call.Stdout.WriteByte(text[i])
	}
}

func (m *machine) show(n number) {
	m.last = n
	m.write(n.format(m.outputBase))
}

func (m *machine) read() number {
	line, ok := m.stdin.Next()
	if !ok {
		panic(halt{errors.New("read(): no more input")})
	}
	text, negative := strings.CutPrefix(strings.TrimSpace(string(line)), "-")
	if numberLength(text) != len(text) {
		fail("read(): %q is not a number", text)
	}
	if negative {
		return parseNumber(text, m.inputBase).negated()
	}
	return parseNumber(text, m.inputBase)
}
