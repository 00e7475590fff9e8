package awk

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/numfmt"
)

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
		out = append(out, d.literal...)
		if d.Verb == 0 {
			continue
		}
		spec := d.Spec
		if d.starred != "" {
			spec, _ = numfmt.Parse(d.starred, func() int { return toInt(next().toNumber()) })
		}
		m.checkSize(len(out))
		if !spec.Valid() {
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
		text = m.toText(v)
		if spec.Precision >= 0 {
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
	spec.Precision = -1
	if spec.Width > 0 {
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
