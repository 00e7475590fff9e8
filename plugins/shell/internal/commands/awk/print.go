package awk

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"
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

// format is a parsed format of printf.
type format struct {
	source     string
	directives []directive
	// numeric is set if it converts exactly one number, as OFMT and CONVFMT must.
	numeric bool
}

// directive is some literal text and the conversion after it. The last may have no verb.
type directive struct {
	literal string
	numfmt.Spec
	// starred is the text of a conversion that takes its width or precision from the arguments.
	starred string
}

func (m *machine) format(source string) *format {
	f := m.formats[source]
	if f == nil {
		if len(m.formats) == maxCached {
			clear(m.formats)
		}
		f = parseFormat(strings.Clone(source))
		m.formats[f.source] = f
	}
	return f
}

func parseFormat(source string) *format {
	f, conversions := &format{source: source}, 0
	for source != "" {
		literal, text, found := strings.Cut(source, "%")
		d, length := directive{literal: literal}, 0
		d.Spec, length = numfmt.Parse(text, func() int { d.starred = text; return 0 })
		switch {
		case strings.IndexByte("cdiouxXaAeEfFgGs", d.Verb) >= 0:
			conversions++
			f.numeric = conversions == 1 && d.Verb != 's' && d.starred == ""
		case d.Verb == '%':
			d = directive{literal: literal + "%"}
		case found:
			d, length = directive{literal: literal + "%"}, 0
		}
		f.directives, source = append(f.directives, d), text[length:]
	}
	return f
}

func (m *machine) appendFormat(out []byte, f *format, args []value) []byte {
	next := func() (v value) {
		if len(args) == 0 {
			m.fatalf("not enough arguments to satisfy format string `%s'", f.source)
		}
		v, args = args[0], args[1:]
		return v
	}
	for i := range f.directives {
		d := &f.directives[i]
		if out = append(out, d.literal...); d.Verb == 0 {
			continue
		}
		spec := d.Spec
		if d.starred != "" {
			spec, _ = numfmt.Parse(d.starred, func() int { return toInt(next().toNumber()) })
		}
		if m.checkSize(len(out)); !spec.Valid() {
			m.fatalf("a width or a precision is too large")
		}
		out = m.convert(out, spec, next())
	}
	return out
}

func (m *machine) convert(out []byte, spec numfmt.Spec, v value) []byte {
	var text string
	switch spec.Verb {
	case 's':
		if text = m.toText(v); spec.Precision >= 0 {
			text = text[:m.offset(text, spec.Precision)]
		}
	case 'c':
		text = m.character(v)
	default:
		n := v.toNumber()
		if isFinite(n) {
			return appendConverted(out, spec, n)
		}
		text = nonFinite(n)
	}
	if spec.Precision = -1; spec.Width > 0 {
		spec.Width += len(text) - m.length(text) // The width counts characters.
	}
	return spec.AppendString(out, text)
}

func appendConverted(out []byte, spec numfmt.Spec, n float64) []byte {
	switch signed := spec.Verb == 'd' || spec.Verb == 'i'; {
	case !signed && strings.IndexByte("ouxX", spec.Verb) < 0:
		return spec.AppendFloat(out, n)
	case math.Abs(n) < 1<<63:
		return spec.AppendInt(out, int64(n))
	case !signed && n > 0 && n < 1<<64:
		return spec.AppendInt(out, int64(uint64(n)))
	}
	spec.Verb, spec.Precision = 'f', 0
	return spec.AppendFloat(out, n)
}

func (m *machine) character(v value) string {
	n, isNumber := v.comparable()
	switch {
	case !isNumber && v.text != "":
		return v.text[:m.offset(v.text, 1)]
	case m.utf8 && n >= 0 && n <= utf8.MaxRune:
		return string(rune(n))
	}
	return string([]byte{byte(toInt(n))})
}
