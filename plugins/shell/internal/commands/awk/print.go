package awk

import (
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

func (m *machine) print(n *syntax.Node) action {
	var render func() []byte
	if n.Kind == syntax.Printf {
		render = m.printf(n.Args[1:])
	} else if len(n.Args) > 1 {
		render = m.items(n.Args[1:])
	} else {
		render = m.items([]*syntax.Node{argumentOrRecord(n, 1)})
	}
	if n.Args[0] == nil {
		return func() flow {
			_, err := m.stdout.Write(render())
			check(err)
			return onward
		}
	}
	destination := m.text(n.Args[0])
	return func() flow {
		name, text := destination(), render()
		out := m.output(name, n.Text)
		if _, err := out.Write(text); err != nil || out.immediate {
			check(m.shell.Stdout.Flush())
			check(out.Flush())
		}
		return onward
	}
}

func (m *machine) items(nodes []*syntax.Node) func() []byte {
	evaluate := m.arguments(nodes)
	return func() []byte {
		values := evaluate()
		out := m.scratch[:0]
		for i := range values {
			if i > 0 {
				out = append(out, m.outputSeparator...)
			}
			if v := &values[i]; v.kind == numeric {
				out = m.appendNumber(out, v.number, m.outputFormat)
			} else {
				out = append(out, v.text...)
			}
		}
		m.scratch = append(out, m.outputTerminator...)
		return m.scratch
	}
}

func (m *machine) printf(nodes []*syntax.Node) func() []byte {
	evaluate := m.arguments(nodes)
	last := &format{}
	return func() []byte {
		values := evaluate()
		if text := m.toText(values[0]); text != last.source {
			last = m.format(text)
		}
		m.scratch = m.appendFormat(m.scratch[:0], last, values[1:])
		return m.scratch
	}
}
