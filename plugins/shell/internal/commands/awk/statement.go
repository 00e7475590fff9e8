package awk

import (
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

// flow says how a statement ended.
type flow uint8

const (
	onward flow = iota
	broke
	continued
	returned
	nextRecord
	nextFile
	exited
)

type action func() flow

func nothing() flow { return onward }

func (m *machine) statement(n *syntax.Node) action {
	if n == nil {
		return nothing
	}
	switch n.Kind {
	case syntax.Block:
		return sequence(each(n.Args, m.statement))
	case syntax.If:
		return branch(m.test(n.Args[0]), m.statement(n.Args[1]), m.statement(n.Args[2]))
	case syntax.Loop:
		return sequence([]action{m.statement(n.Args[0]), m.loop(n.Args[1], n.Args[2], n.Args[3], false)})
	case syntax.Do:
		return m.loop(n.Args[1], nil, n.Args[0], true)
	case syntax.ForIn:
		return m.forIn(n)
	case syntax.Switch:
		return m.switchStatement(n)
	case syntax.Print, syntax.Printf:
		return m.print(n)
	case syntax.Delete:
		return m.deletion(n.Args[0])
	case syntax.Jump:
		return m.jump(n)
	}
	o := m.compile(n)
	if number := o.number; number != nil {
		return func() flow { number(); return onward }
	}
	get := o.asValue()
	return func() flow { get(); return onward }
}

func sequence(actions []action) action {
	if len(actions) == 1 {
		return actions[0]
	}
	return func() flow {
		for _, act := range actions {
			if f := act(); f != onward {
				return f
			}
		}
		return onward
	}
}

func branch(test func() bool, then, otherwise action) action {
	return func() flow {
		if test() {
			return then()
		}
		return otherwise()
	}
}

func (m *machine) loop(condition, stepNode, bodyNode *syntax.Node, bodyFirst bool) action {
	test, step, body := func() bool { return true }, m.statement(stepNode), m.statement(bodyNode)
	if condition != nil {
		test = m.test(condition)
	}
	return func() flow {
		for more := bodyFirst || test(); more; more = test() {
			m.checkStopped()
			if f := body(); f == broke {
				break
			} else if f > continued {
				return f
			}
			step()
		}
		return onward
	}
}

func (m *machine) forIn(n *syntax.Node) action {
	variable, table, body := m.target(n.Args[0]), m.array(n.Args[1]), m.statement(n.Args[2])
	return func() flow {
		for _, e := range m.sorted(table(), m.loopOrder()) {
			m.checkStopped()
			variable.put(variable.open(), e.asValue())
			if f := body(); f == broke {
				break
			} else if f > continued {
				return f
			}
		}
		return onward
	}
}

func (m *machine) loopOrder() string {
	if info := m.globals["PROCINFO"]; info != nil {
		if order := info.array.find(textKey("sorted_in")); order != nil {
			return order.text
		}
	}
	return ""
}

func (m *machine) switchStatement(n *syntax.Node) action {
	subject := m.value(n.Args[0])
	var bodies []action
	var labels []func(value) bool
	fallback := len(n.Args) / 2
	for i := 1; i < len(n.Args); i += 2 {
		switch label := n.Args[i]; {
		case label == nil:
			fallback = len(labels)
			labels = append(labels, func(value) bool { return false })
		case label.Kind == syntax.Regex:
			pattern := m.pattern(label)
			labels = append(labels, func(v value) bool { return pattern().matches(m.toText(v)) })
		default:
			constant := m.value(label)
			labels = append(labels, func(v value) bool { return m.relate(v, constant()) == equal })
		}
		bodies = append(bodies, m.statement(n.Args[i+1]))
	}
	return func() flow {
		v, start := subject(), fallback
		for i, matches := range labels {
			if matches(v) {
				start = i
				break
			}
		}
		if f := sequence(bodies[start:])(); f != broke {
			return f
		}
		return onward
	}
}

func (m *machine) deletion(n *syntax.Node) action {
	if n.Kind == syntax.Variable {
		table := m.array(n)
		return func() flow { table().clear(); return onward }
	}
	table, subscript := m.array(n.Args[0]), m.subscript(n.Args[1:])
	return func() flow { k := subscript(); table().remove(k); return onward }
}

func (m *machine) jump(n *syntax.Node) action {
	var f flow
	switch n.Text {
	case "break":
		f = broke
	case "continue":
		f = continued
	case "next":
		f = nextRecord
	case "nextfile":
		f = nextFile
	case "return":
		f = returned
	default:
		f = exited
	}
	if n.Args[0] == nil {
		return func() flow { m.result = value{}; return f }
	}
	get := m.value(n.Args[0])
	if f == exited {
		return func() flow { m.status = toInt(get().toNumber()) & 0xff; return f }
	}
	return func() flow { m.result = get(); return f }
}

func (m *machine) rule(r syntax.Rule) action {
	if r.Action == nil {
		r.Action = &syntax.Node{Kind: syntax.Print, Args: []*syntax.Node{nil}}
	}
	body := m.statement(r.Action)
	if r.Pattern == nil {
		return body
	}
	test := m.test(r.Pattern)
	if r.Until == nil {
		return branch(test, body, nothing)
	}
	until, inside := m.test(r.Until), false
	return func() flow {
		if !inside && !test() {
			return onward
		}
		inside = !until()
		return body()
	}
}
