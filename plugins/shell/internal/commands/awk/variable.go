package awk

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

func (m *machine) global(name string) *cell {
	c := m.globals[name]
	if c == nil {
		c = &cell{}
		m.globals[name] = c
		m.populate(name, c)
	}
	return c
}

// local returns the position of a variable among the parameters in scope, or -1.
func (m *machine) local(n *syntax.Node) int { return slices.Index(m.scope, n.Text) }

// plainGlobal returns the cell of a global variable that nothing watches, and nil for any other node.
func (m *machine) plainGlobal(n *syntax.Node) *cell {
	if n.Kind != syntax.Variable || m.local(n) >= 0 || m.watcher(n) != nil {
		return nil
	}
	return m.global(n.Text)
}

// cell compiles the place of a variable or an element.
func (m *machine) cell(n *syntax.Node) func() *cell {
	if n.Kind == syntax.Element {
		table, subscript := m.array(n.Args[0]), m.subscript(n.Args[1:])
		return func() *cell { k := subscript(); return table().at(k) }
	}
	if i := m.local(n); i >= 0 {
		return func() *cell { return &m.frame[i] }
	}
	if m.functions[n.Text] != nil {
		m.fatalAt(n, "function `%s' called with space between name and `(', or used as a variable or an array", n.Text)
	}
	c := m.global(n.Text)
	return func() *cell { return c }
}

func nameOf(n *syntax.Node) string {
	if n.Kind == syntax.Element {
		return nameOf(n.Args[0]) + "[...]"
	}
	return n.Text
}

func (m *machine) array(n *syntax.Node) func() *array {
	if n.Kind != syntax.Variable && n.Kind != syntax.Element {
		m.fatalAt(n, "attempt to use a scalar value as array")
	}
	place := m.cell(n)
	return func() *array {
		c := place()
		if c.array == nil {
			if c.kind != unset {
				m.fatalAt(n, "attempt to use scalar `%s' as an array", nameOf(n))
			}
			c.array = &array{}
		}
		c.array.tentative = false
		return c.array
	}
}

func (c *cell) isArray() bool { return c.array != nil && !c.array.tentative }

// scalar returns c, which must not hold an array.
func (m *machine) scalar(c *cell, n *syntax.Node) *cell {
	if c.array != nil {
		m.settle(c, n)
	}
	return c
}

func (m *machine) settle(c *cell, n *syntax.Node) {
	if c.isArray() {
		m.fatalAt(n, "attempt to use array `%s' in a scalar context", nameOf(n))
	}
	c.array = nil
}

func (m *machine) isFieldCount(n *syntax.Node) bool {
	return n.Kind == syntax.Variable && n.Text == "NF" && m.local(n) < 0
}

func (m *machine) load(n *syntax.Node) func() value {
	switch c := m.plainGlobal(n); {
	case c != nil && m.functions[n.Text] == nil:
		return func() value { return m.scalar(c, n).value }
	case m.isFieldCount(n):
		return func() value { return ofInt(m.fieldCount()) }
	case n.Kind == syntax.Field && n.Args[0].Kind == syntax.Number:
		i := toInt(n.Args[0].Number)
		return func() value { return m.field(i) }
	case n.Kind == syntax.Field:
		index := m.fieldIndex(n)
		return func() value { return m.field(index()) }
	}
	place := m.cell(n)
	return func() value { return m.scalar(place(), n).value }
}

func (m *machine) fieldIndex(n *syntax.Node) func() int {
	index := m.number(n.Args[0])
	return func() int {
		i := toInt(index())
		if i < 0 {
			m.fatalAt(n, "attempt to access field %d", i)
		}
		return i
	}
}

// target is something that is assigned to. open returns a cell that holds its value. If changed is not nil, it must
// be called after a change to that cell, and before any other expression runs.
type target struct {
	open    func() *cell
	changed func(*cell)
}

func (m *machine) target(n *syntax.Node) target {
	if n.Kind == syntax.Field {
		index := m.fieldIndex(n)
		var i int
		var copied cell
		return target{
			open:    func() *cell { i = index(); copied.value = m.field(i); return &copied },
			changed: func(c *cell) { m.setField(i, c.value) },
		}
	}
	if c := m.plainGlobal(n); c != nil {
		return target{open: func() *cell { return m.scalar(c, n) }}
	}
	place := m.cell(n)
	if m.isFieldCount(n) {
		return target{func() *cell { c := place(); c.value = ofInt(m.fieldCount()); return c }, m.watcher(n)}
	}
	return target{func() *cell { return m.scalar(place(), n) }, m.watcher(n)}
}

func (t target) put(c *cell, v value) {
	c.value = v
	if t.changed != nil {
		t.changed(c)
	}
}

func (t target) putNumber(c *cell, n float64) {
	if c.kind == numeric && t.changed == nil {
		c.number = n
	} else {
		t.put(c, ofNumber(n))
	}
}

func (m *machine) assignment(n *syntax.Node) operand {
	left, right := n.Args[0], n.Args[1]
	t := m.target(left)
	if n.Text != "" {
		get := m.number(right)
		return operand{number: func() float64 {
			y, c := get(), t.open()
			result := m.calculate(n, c.toNumber(), y)
			t.putNumber(c, result)
			return result
		}}
	}
	var source operand
	if right.Kind == syntax.Concat && right.Args[0].Kind == left.Kind && right.Args[0].Text == left.Text {
		source.text = m.extension(right.Args)
	} else {
		source = m.compile(right)
	}
	if get := source.number; get != nil {
		return operand{number: func() float64 { result := get(); t.putNumber(t.open(), result); return result }}
	}
	get := source.asValue()
	if left.Kind == syntax.Element && right.Kind != syntax.Concat {
		return operand{value: func() value { v := detach(get()); t.put(t.open(), v); return v }}
	}
	return operand{value: func() value { v := get(); t.put(t.open(), v); return v }}
}

// detach copies a short text, which would otherwise keep the whole block of input that it came from in memory.
func detach(v value) value {
	if len(v.text) < 4096 {
		v.text = strings.Clone(v.text)
	}
	return v
}

// extension compiles the right side of "s = s x" so that a loop of them takes linear time.
func (m *machine) extension(parts []*syntax.Node) func() string {
	head, tail := m.text(parts[0]), m.concatenation(parts[1:])
	return func() string {
		s, more := head(), tail()
		m.checkSize(len(s) + len(more))
		return m.joiner.Join(s, more)
	}
}

func (m *machine) increment(n *syntax.Node) func() float64 {
	t, step, gain := m.target(n.Args[0]), n.Number, n.Number
	if n.Text == "post" {
		gain = 0
	}
	return func() float64 {
		c := t.open()
		old := c.toNumber()
		t.putNumber(c, old+step)
		return old + gain
	}
}
