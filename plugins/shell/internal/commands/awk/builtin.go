package awk

import (
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

func (m *machine) builtin(n *syntax.Node) operand {
	switch n.Text {
	case "length":
		return operand{number: m.lengthCall(argumentOrRecord(n, 0))}
	case "substr":
		return operand{text: m.substring(n)}
	case "index":
		return operand{number: m.index(m.text(n.Args[0]), m.text(n.Args[1]))}
	case "tolower":
		return operand{text: m.recase(m.text(n.Args[0]), strings.ToLower, unicode.ToLower)}
	case "toupper":
		return operand{text: m.recase(m.text(n.Args[0]), strings.ToUpper, unicode.ToUpper)}
	case "sprintf":
		render := m.printf(n.Args)
		return operand{text: func() string { return string(render()) }}
	case "split", "patsplit":
		return operand{number: m.splitCall(n)}
	case "sub", "gsub":
		return operand{number: m.substitution(n)}
	case "gensub":
		return operand{text: m.gensub(n)}
	case "match":
		return operand{number: m.match(n)}
	case "asort", "asorti":
		return operand{number: m.sortCall(n)}
	case "typeof":
		return operand{text: m.typeOf(n.Args[0])}
	case "isarray":
		name := m.typeOf(n.Args[0])
		return operand{test: func() bool { return name() == "array" }}
	case "int":
		x := m.number(n.Args[0])
		return operand{number: func() float64 { return math.Trunc(x()) }}
	}
	evaluate, apply := m.arguments(n.Args), m.simpleFunction(n)
	return operand{value: func() value { return apply(evaluate()) }}
}

// arguments compiles a list whose values are valid until the next expression runs.
func (m *machine) arguments(nodes []*syntax.Node) func() []value {
	getters := each(nodes, m.value)
	return func() []value {
		start := len(m.values)
		for _, get := range getters {
			v := get()
			m.values = append(m.values, v)
		}
		all := m.values[start:]
		m.values = m.values[:start]
		return all
	}
}

// simpleFunction returns a built-in that needs only the values of its arguments.
func (m *machine) simpleFunction(n *syntax.Node) func(args []value) value {
	if f := mathFunction(n.Text); f != nil {
		return func(args []value) value { return ofNumber(f(args[0].toNumber())) }
	}
	switch n.Text {
	case "atan2":
		return func(args []value) value { return ofNumber(math.Atan2(args[0].toNumber(), args[1].toNumber())) }
	case "rand":
		return func([]value) value { return ofNumber(float64(m.random.Uint64()>>11) / (1 << 53)) }
	case "srand":
		return m.reseed
	case "strtonum":
		return func(args []value) value {
			if text := trimSpace(args[0].text); strings.HasPrefix(text, "0") {
				return ofNumber(syntax.Constant(text))
			}
			return ofNumber(args[0].toNumber())
		}
	case "systime":
		return func([]value) value { return ofNumber(float64(time.Now().Unix())) }
	case "strftime":
		return m.formatTime
	case "mktime":
		return m.makeTime
	case "system":
		return func(args []value) value { return ofInt(m.system(m.toText(args[0]))) }
	case "close":
		return func(args []value) value { return ofInt(m.closeStream(m.toText(args[0]))) }
	case "fflush":
		return func([]value) value { m.flushAll(); return ofInt(0) }
	}
	return func(args []value) value { return ofNumber(float64(m.bitwise(n, args))) }
}

func mathFunction(name string) func(float64) float64 {
	switch name {
	case "sqrt":
		return math.Sqrt
	case "exp":
		return math.Exp
	case "log":
		return math.Log
	case "sin":
		return math.Sin
	case "cos":
		return math.Cos
	}
	return nil
}

func (m *machine) bitwise(n *syntax.Node, args []value) (result uint64) {
	for i, arg := range args {
		if arg.toNumber() < 0 {
			m.fatalAt(n, "%s: argument %d negative value %s is not allowed", n.Text, i+1, m.toText(arg))
		}
		switch x := uint64(arg.toNumber()); {
		case n.Text == "compl":
			result = ^x & (1<<53 - 1)
		case i == 0, n.Text == "or":
			result |= x
		case n.Text == "and":
			result &= x
		case n.Text == "xor":
			result ^= x
		case n.Text == "lshift":
			result <<= x
		default:
			result >>= x
		}
	}
	return result
}

func (m *machine) reseed(args []value) value {
	previous := m.seed
	m.seed = float64(time.Now().Unix())
	if len(args) > 0 {
		m.seed = math.Trunc(args[0].toNumber())
	}
	m.random.Seed(math.Float64bits(m.seed), 0)
	return ofNumber(previous)
}

func (m *machine) zone(utc []value) *time.Location {
	if len(utc) > 0 && utc[0].isTrue() {
		return time.UTC
	}
	return dates.Zone(m.shell)
}

func (m *machine) formatTime(args []value) value {
	layout, when := "%a %b %e %H:%M:%S %Z %Y", time.Now()
	if len(args) > 0 {
		layout = m.toText(args[0])
	}
	if len(args) > 1 {
		when = time.Unix(int64(args[1].toNumber()), 0)
	}
	return ofText(timefmt.Format(layout, when.In(m.zone(args[min(2, len(args)):]))))
}

func (m *machine) makeTime(args []value) value {
	var parts []int
	for word := range strings.FieldsSeq(m.toText(args[0])) {
		if syntax.NumberLength(strings.TrimLeft(word, "+-")) == 0 {
			break
		}
		parts = append(parts, toInt(leadingNumber(word)))
	}
	if len(parts) < 6 {
		return ofInt(-1)
	}
	when := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, m.zone(args[1:]))
	return ofNumber(float64(when.Unix()))
}

// length counts characters.
func (m *machine) length(s string) int {
	if m.utf8 && !chars.IsASCII(s) {
		return utf8.RuneCountInString(s)
	}
	return len(s)
}

// offset returns how many bytes the first count characters take.
func (m *machine) offset(s string, count int) int {
	if count >= len(s) {
		return len(s)
	} else if !m.utf8 || m.knownASCII(s, count) {
		return count
	}
	for i := range s {
		if count--; count < 0 {
			return i
		}
	}
	return len(s)
}

// knownASCII reports whether s starts with count ASCII characters. It remembers one long string, so that a loop over
// its characters takes linear time.
func (m *machine) knownASCII(s string, count int) bool {
	if count > 256 && m.ascii != s && chars.IsASCII(s) {
		m.ascii = s
	}
	return count > 256 && m.ascii == s || chars.IsASCII(s[:count])
}

// cellOf compiles an argument that may be an array.
func (m *machine) cellOf(n *syntax.Node) func() cell {
	if (n.Kind == syntax.Variable || n.Kind == syntax.Element) && !m.isFieldCount(n) {
		place := m.cell(n)
		return func() cell { return *place() }
	}
	get := m.value(n)
	return func() cell { return cell{value: get()} }
}

func (m *machine) lengthCall(n *syntax.Node) func() float64 {
	get := m.cellOf(n)
	return func() float64 {
		c := get()
		if c.array != nil {
			return float64(c.array.count)
		}
		s := m.toText(c.value)
		if len(s) > 256 && m.knownASCII(s, len(s)) {
			return float64(len(s))
		}
		return float64(m.length(s))
	}
}

func (m *machine) typeOf(n *syntax.Node) func() string {
	get := m.cellOf(n)
	return func() string {
		c := get()
		switch _, isNumber := c.comparable(); {
		case c.isArray():
			return "array"
		case c.kind == unset:
			return "untyped"
		case c.kind == numeric:
			return "number"
		case isNumber:
			return "strnum"
		}
		return "string"
	}
}

func (m *machine) substring(n *syntax.Node) func() string {
	subject, from, count := m.text(n.Args[0]), m.number(n.Args[1]), func() float64 { return maxText }
	if len(n.Args) > 2 {
		count = m.number(n.Args[2])
	}
	return func() string {
		s, start, length := subject(), max(toInt(from()), 1), max(toInt(count()), 0)
		s = s[m.offset(s, start-1):]
		return s[:m.offset(s, length)]
	}
}

func (m *machine) index(subject, sought func() string) func() float64 {
	return func() float64 {
		s, part := subject(), sought()
		if m.ignoreCase {
			s, part = strings.ToLower(s), strings.ToLower(part)
		}
		if i := strings.Index(s, part); i >= 0 {
			return float64(m.length(s[:i]) + 1)
		}
		return 0
	}
}

// recase changes the case of text, and leaves alone the bytes that are not characters.
func (m *machine) recase(subject func() string, whole func(string) string, each func(rune) rune) func() string {
	return func() string {
		s := subject()
		if chars.IsASCII(s) || m.utf8 && utf8.ValidString(s) {
			return whole(s)
		}
		out := []byte(s)
		for i, c := range out {
			if c < utf8.RuneSelf {
				out[i] = byte(each(rune(c)))
			}
		}
		return string(out)
	}
}

// sortCall compiles asort and asorti.
func (m *machine) sortCall(n *syntax.Node) func() float64 {
	source, destination := m.array(n.Args[0]), m.array(n.Args[min(1, len(n.Args)-1)])
	indexes, order := n.Text == "asorti", func() string { return "@val_type_asc" }
	if len(n.Args) > 2 {
		order = m.text(n.Args[2])
	} else if indexes {
		order = func() string { return "@ind_str_asc" }
	}
	return func() float64 {
		entries, into := m.sorted(source(), order()), destination()
		into.clear()
		for i, e := range into.reset(len(entries)) {
			e.cell = entries[i].cell
			if indexes {
				e.cell = cell{value: entries[i].asValue()}
			}
		}
		return float64(len(entries))
	}
}
