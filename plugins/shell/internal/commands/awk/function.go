package awk

import (
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

// maxDepth bounds the sum of the heights of the functions being run, and so Go's stack.
const maxDepth = 400_000

type function struct {
	*syntax.Function
	body action
}

// escape is the panic that carries next, nextfile or exit out of a function, through its caller's expression.
type escape flow

// reserve returns n empty cells, which stay where they are until the caller restores m.stack.
func (m *machine) reserve(n int) []cell {
	if len(m.stack) < n {
		m.stack = make([]cell, max(n, 64))
	}
	frame := m.stack[:n]
	m.stack = m.stack[n:]
	clear(frame)
	return frame
}

func (m *machine) call(n *syntax.Node) func() value {
	f := m.functions[n.Text]
	switch {
	case f == nil:
		m.fatalAt(n, "function `%s' not defined", n.Text)
	case len(n.Args) > len(f.Params):
		m.fatalAt(n, "function `%s' called with more arguments than declared", n.Text)
	}
	arguments := each(n.Args, m.argument)
	return func() value {
		stack := m.stack
		frame := m.reserve(len(f.Params))
		for i, pass := range arguments {
			pass(&frame[i])
		}
		result := m.enter(f, frame)
		m.stack = stack
		return result
	}
}

// argument compiles the filling of a parameter: an array by reference, anything else by value.
func (m *machine) argument(n *syntax.Node) func(parameter *cell) {
	if n.Kind != syntax.Variable && n.Kind != syntax.Element || m.isFieldCount(n) {
		get := m.value(n)
		return func(parameter *cell) { parameter.value = get() }
	}
	place := m.cell(n)
	return func(parameter *cell) {
		c := place()
		if c.kind == unset && c.array == nil {
			c.array = &array{tentative: true}
		}
		*parameter = *c
	}
}

func (m *machine) invoke(f *function, arguments ...cell) value {
	frame := make([]cell, len(f.Params))
	copy(frame, arguments)
	return m.enter(f, frame)
}

func (m *machine) enter(f *function, frame []cell) value {
	m.checkStopped()
	if m.depth += f.Height + 1; m.depth > maxDepth {
		m.fatalf("function calls nest too deeply")
	}
	caller := m.frame
	m.frame = frame
	ending := f.body()
	m.frame = caller
	m.depth -= f.Height + 1
	switch ending {
	case onward:
		return value{}
	case returned:
		return m.result
	}
	panic(escape(ending))
}

// guard runs act, and turns an escape into its result.
func (m *machine) guard(act action) (ending flow) {
	frame, depth, values := m.frame, m.depth, len(m.values)
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case escape:
			m.frame, m.depth, m.values, ending = frame, depth, m.values[:values], flow(fault)
		default:
			panic(fault)
		}
	}()
	return act()
}
