package filter

import (
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// This file holds where yq's grammar and operators part from jq's. Its functions come from the Host.

func isYqKey(c byte) bool { return chars.IsWord(c) || c >= 0x80 || strings.IndexByte("-/*@$~", c) >= 0 }

func (p *parser) mergeFlags() string {
	start := p.at
	flags := p.take(func(c byte) bool { return strings.IndexByte("+?dnc", c) >= 0 })
	if chars.IsWord(p.byteAt(0)) {
		p.at = start
		return ""
	}
	return flags
}

// yqCall parses a call after its opening parenthesis.
func (p *parser) yqCall(word string) *node {
	if word == "env" || word == "strenv" {
		variable := newConstant(p.word())
		p.expect(")")
		return p.call(word, variable)
	}
	args := p.arguments()
	if len(args) == 1 && args[0].kind == comma && (word == "sub" || word == "setpath") {
		args = args[0].args
	}
	return p.call(word, args...)
}

// attribute parses the rest of `.a style = "double"`, if it is there.
func (p *parser) attribute(target *node) *node {
	if !p.yq || !p.atWord() {
		return target
	}
	setter := "_set_" + p.peek()
	if findDefinition(p.machine.Library, signature(setter, 1)) == "" {
		return target
	}
	p.word()
	if p.accept("|=") {
		return newUpdate(target, p.call(setter, p.operators(p.precedence("="))))
	}
	p.expect("=")
	operand := &name{}
	change := newUpdate(target, p.call(setter, newVariable(operand)))
	return newBind(p.operators(p.precedence("=")), &pattern{whole: operand}, change)
}

// yqKey fits a key to its container, and reports whether there is anything to step into.
func yqKey(container, key any) (any, bool) {
	switch container.(type) {
	case nil:
	case *value.Object:
		if kind := value.KindOf(key); kind < value.StringKind {
			key, _ = value.ToText(key)
		}
	case *value.Array:
		if text, ok := key.(string); ok {
			if i, err := strconv.Atoi(text); err == nil {
				key = float64(i)
			}
		}
	default:
		return key, value.KindOf(key) == value.ObjectKind
	}
	return key, true
}

func yqOperator(symbol string) operator {
	switch {
	case symbol == "==", symbol == "!=":
		return func(m *machine, a, b any) (any, error) { return m.looselyEqual(a, b) == (symbol == "=="), nil }
	case symbol == "+":
		return yqAdd
	case symbol[0] != '*':
		return jqOperator(symbol)
	}
	return func(m *machine, a, b any) (any, error) {
		if b == nil {
			return a, nil
		} else if value.IsScalar(a) && value.IsScalar(b) && a != nil {
			return multiply(m, a, b)
		}
		return m.merge(a, b, symbol[1:]), nil
	}
}

func yqAdd(m *machine, a, b any) (any, error) {
	switch x, y := value.KindOf(a), value.KindOf(b); {
	case a == nil, b == nil:
	case x == value.ArrayKind && y != value.ArrayKind:
		b = value.ArrayOf(b)
	case value.IsScalar(a) && value.IsScalar(b) && (x == value.StringKind || y == value.StringKind):
		a, _ = value.ToText(a)
		b, _ = value.ToText(b)
	}
	return add(m, a, b)
}

// looselyEqual compares scalars by their text, in which the right side may have the wildcard "*".
func (m *machine) looselyEqual(a, b any) bool {
	if a == nil || b == nil || !value.IsScalar(a) || !value.IsScalar(b) {
		return m.equal(a, b)
	}
	text, _ := value.ToText(a)
	glob, _ := value.ToText(b)
	parts := strings.Split(glob, "*")
	if len(parts) == 1 {
		return text == glob
	}
	text, ok := strings.CutPrefix(text, parts[0])
	for i := 1; ok && i < len(parts)-1; i++ {
		_, text, ok = strings.Cut(text, parts[i])
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

// takesAll reports whether a node sees the documents of a [Together] at once, rather than one after another.
func (n *node) takesAll() bool {
	switch n.kind {
	case constant, variable, collect, operate, pipe, bind:
		return true
	}
	return n.pattern != nil
}

func location(_ *machine, _ *node, _ *scope, in item, emit consumer) error {
	if keys := in.path.from(top); keys != nil {
		return emit(computed(in, keys))
	}
	return emit(computed(in, nil))
}

func parent(_ *machine, _ *node, _ *scope, in item, emit consumer) error {
	if in.path == nil || in.path.parent == nil {
		return nil
	}
	return emit(item{in.path.container, in.path.parent})
}
