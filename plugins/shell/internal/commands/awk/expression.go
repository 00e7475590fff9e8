package awk

import (
	"math"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

// operand is an expression compiled to a closure of its natural type. Exactly one field is set.
type operand struct {
	number func() float64
	text   func() string
	test   func() bool
	value  func() value
}

func (m *machine) compile(n *syntax.Node) operand {
	switch n.Kind {
	case syntax.Number:
		constant := n.Number
		return operand{number: func() float64 { return constant }}
	case syntax.String:
		constant := n.Text
		return operand{text: func() string { return constant }}
	case syntax.Regex:
		pattern := m.pattern(n)
		return operand{test: func() bool { return pattern().matches(m.recordText()) }}
	case syntax.Variable, syntax.Element, syntax.Field:
		return operand{value: m.load(n)}
	case syntax.Group:
		return m.compile(n.Args[0])
	case syntax.Assign:
		return m.assignment(n)
	case syntax.Increment:
		return operand{number: m.increment(n)}
	case syntax.Conditional:
		test, then, otherwise := m.test(n.Args[0]), m.value(n.Args[1]), m.value(n.Args[2])
		return operand{value: func() value {
			if test() {
				return then()
			}
			return otherwise()
		}}
	case syntax.Sign:
		x, sign := m.number(n.Args[0]), n.Number
		return operand{number: func() float64 { return sign * x() }}
	case syntax.Arithmetic:
		return operand{number: m.arithmetic(n)}
	case syntax.Concat:
		return operand{text: m.concatenation(n.Args)}
	case syntax.Call:
		return operand{value: m.call(n)}
	case syntax.Builtin:
		return m.builtin(n)
	case syntax.Getline:
		return operand{number: m.getline(n)}
	default:
		return operand{test: m.condition(n)}
	}
}

func (m *machine) condition(n *syntax.Node) func() bool {
	switch n.Kind {
	case syntax.And:
		left, right := m.test(n.Args[0]), m.test(n.Args[1])
		return func() bool { return left() && right() }
	case syntax.Or:
		left, right := m.test(n.Args[0]), m.test(n.Args[1])
		return func() bool { return left() || right() }
	case syntax.Not:
		test := m.test(n.Args[0])
		return func() bool { return !test() }
	case syntax.In:
		table, subscript := m.array(n.Args[0]), m.subscript(n.Args[1:])
		return func() bool { k := subscript(); return table().find(k) != nil }
	case syntax.Match:
		subject, pattern := m.text(n.Args[0]), m.pattern(n.Args[1])
		return func() bool { s := subject(); return pattern().matches(s) }
	default:
		return m.compare(n)
	}
}

func (m *machine) value(n *syntax.Node) func() value { return m.compile(n).asValue() }

func (o operand) asValue() func() value {
	switch number, text, test := o.number, o.text, o.test; {
	case number != nil:
		return func() value { return ofNumber(number()) }
	case text != nil:
		return func() value { return ofText(text()) }
	case test != nil:
		return func() value { return ofNumber(truth(test())) }
	}
	return o.value
}

func (m *machine) number(n *syntax.Node) func() float64 {
	if c := m.plainGlobal(n); c != nil {
		return func() float64 {
			if c.kind == numeric {
				return c.number
			}
			return m.scalar(c, n).toNumber()
		}
	}
	o := m.compile(n)
	if o.number != nil {
		return o.number
	}
	get := o.asValue()
	return func() float64 { return get().toNumber() }
}

func (m *machine) text(n *syntax.Node) func() string {
	o := m.compile(n)
	if o.text != nil {
		return o.text
	}
	get := o.asValue()
	return func() string { return m.toText(get()) }
}

func (m *machine) test(n *syntax.Node) func() bool {
	o := m.compile(n)
	if number := o.number; number != nil {
		return func() bool { return number() != 0 }
	} else if o.test != nil {
		return o.test
	}
	get := o.asValue()
	return func() bool { return get().isTrue() }
}

func each[T any](nodes []*syntax.Node, compile func(*syntax.Node) T) []T {
	compiled := make([]T, len(nodes))
	for i, n := range nodes {
		compiled[i] = compile(n)
	}
	return compiled
}

func (m *machine) arithmetic(n *syntax.Node) func() float64 {
	x, y := m.number(n.Args[0]), m.number(n.Args[1])
	switch n.Text {
	case "+":
		return func() float64 { return x() + y() }
	case "-":
		return func() float64 { return x() - y() }
	case "*":
		return func() float64 { return x() * y() }
	}
	return func() float64 { return m.calculate(n, x(), y()) }
}

// calculate applies the operator of an arithmetic or assignment node.
func (m *machine) calculate(n *syntax.Node, x, y float64) float64 {
	switch operator := n.Text[0]; {
	case operator == '+':
		return x + y
	case operator == '-':
		return x - y
	case operator == '*':
		return x * y
	case operator == '^':
		return math.Pow(x, y)
	case y == 0 && operator == '/':
		m.fatalAt(n, "division by zero attempted")
	case y == 0:
		m.fatalAt(n, "division by zero attempted in `%%'")
	case operator == '/':
		return x / y
	}
	if a, b := int64(x), int64(y); float64(a) == x && float64(b) == y && math.Abs(x) < 1<<62 && math.Abs(y) < 1<<62 {
		return float64(a % b)
	}
	return math.Mod(x, y)
}

func (m *machine) compare(n *syntax.Node) func() bool {
	var wanted relation
	for _, c := range n.Text {
		wanted |= 1 << max(strings.IndexRune("<=>", c), 0)
	}
	if n.Text == "!=" {
		wanted = ^equal
	}
	left, right := m.compile(n.Args[0]), m.compile(n.Args[1])
	a, b := left.asValue(), right.asValue()
	switch x, y, text := left.number, right.number, right.text; {
	case x != nil && y != nil:
		return func() bool { return relate(x(), y())&wanted != 0 }
	case text != nil:
		return func() bool { return m.relateText(m.toText(a()), text())&wanted != 0 }
	}
	return func() bool {
		x, y := a(), b()
		if x.kind == numeric && y.kind == numeric {
			return relate(x.number, y.number)&wanted != 0
		}
		return m.relate(x, y)&wanted != 0
	}
}

func (m *machine) concatenation(nodes []*syntax.Node) func() string {
	parts := each(nodes, m.text)
	if len(parts) == 1 {
		return parts[0]
	}
	return func() string {
		var few [8]string
		texts, size := few[:0], 0
		for _, part := range parts {
			s := part()
			texts, size = append(texts, s), size+len(s)
		}
		m.checkSize(size)
		return strings.Join(texts, "")
	}
}

func (m *machine) subscript(nodes []*syntax.Node) func() key {
	if len(nodes) == 1 {
		get := m.value(nodes[0])
		return func() key { return m.valueKey(get()) }
	}
	var joined []*syntax.Node
	for _, n := range nodes {
		joined = append(joined, &syntax.Node{Kind: syntax.Variable, Text: "SUBSEP"}, n)
	}
	text := m.concatenation(joined[1:])
	return func() key { return textKey(text()) }
}
