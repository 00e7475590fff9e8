package filter

import (
	_ "embed" // for builtins.jq
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// define parses a definition and leaves it in scope.
func (p *parser) define() *definition {
	p.expect("def")
	word, d := p.word(), &definition{}
	for s := p.visible; s != nil && d.outer == nil; s = s.parent {
		d.outer = s.name
	}
	var params []string
	if p.accept("(") {
		for more := true; more; more = p.accept(";") {
			if p.accept("$") {
				params = append(params, "$"+p.word())
			} else {
				params = append(params, p.word())
			}
		}
		p.expect(")")
	}
	p.expect(":")
	if p.replaces {
		p.replaces = false
	} else {
		p.visible = &symbol{parent: p.visible, text: signature(word, len(params)), definition: d}
	}
	defer p.mark()()
	for _, param := range params {
		d.params = append(d.params, p.declare(signature(strings.TrimPrefix(param, "$"), 0)))
	}
	d.body = p.valueParams(params, d.params)
	p.expect(";")
	return d
}

// valueParams parses a function's body, after binding each parameter that is written "$x" to a variable.
func (p *parser) valueParams(params []string, names []*name) *node {
	p.deeper()
	switch {
	case len(params) == 0:
		return p.pipe()
	case params[0][0] != '$':
		return p.valueParams(params[1:], names[1:])
	}
	bound := &pattern{whole: p.declare(params[0])}
	return newBind(&node{kind: parameter, name: names[0]}, bound, p.valueParams(params[1:], names[1:]))
}

func (p *parser) variable(word string) *node {
	if s := p.lookup("$" + word); s != nil {
		return newVariable(s.name)
	}
	v, known := p.machine.Variables[word]
	switch {
	case known:
	case word == "ENV":
		env := &value.Object{}
		for _, pair := range p.machine.Environ() {
			key, text, _ := strings.Cut(value.Repair(pair), "=")
			env.Put(key, text)
		}
		v = env
	case word == "__loc__":
		v = value.ObjectOf("file", "<top-level>", "line", float64(1+strings.Count(p.source[:p.at], "\n")))
	default:
		p.fail("$%s is not defined", word)
	}
	return newConstant(v)
}

func (p *parser) call(word string, args ...*node) *node {
	n := p.tryCall(signature(word, len(args)), args)
	if n == nil {
		p.fail("%s is not defined", signature(word, len(args)))
	}
	return n
}

func (p *parser) tryCall(signature string, args []*node) *node {
	m := p.machine
	if s := p.lookup(signature); s != nil && s.definition != nil {
		return newInvoke(s.definition, args)
	} else if s != nil {
		return &node{kind: parameter, name: s.name}
	}
	if f := m.Functions[signature]; f != nil {
		return newApply(f, args...)
	}
	if source := findDefinition(m.Library, signature); source != "" && !p.builtin {
		return newInvoke(m.definition(source, true), args)
	}
	if n := m.native(signature, args); n != nil {
		return n
	}
	if source := findDefinition(builtins, signature); source != "" {
		return newInvoke(m.definition(source, false), args)
	}
	return nil
}

//go:embed builtins.jq
var builtins string

// findDefinition returns a library from where it defines a function, or "".
func findDefinition(library, wanted string) string {
	word, _, _ := strings.Cut(wanted, "/")
	for {
		start := strings.Index(library, "\ndef "+word)
		if start < 0 {
			return ""
		}
		if library = library[start+1:]; signatureOf(library) == wanted {
			return library
		}
	}
}

func signatureOf(definition string) string {
	head, _, _ := strings.Cut(definition[len("def "):], ":")
	word, params, _ := strings.Cut(head, "(")
	return signature(word, strings.Count(params, ";")+min(len(params), 1))
}

func (m *machine) definition(source string, replaces bool) *definition {
	d := m.defined[source]
	if d == nil {
		d = (&parser{machine: m, source: source, builtin: true, replaces: replaces}).define()
		if m.defined == nil {
			m.defined = map[string]*definition{}
		}
		m.defined[source] = d
	}
	return d
}

func newInvoke(d *definition, args []*node) *node {
	return &node{kind: invoke, args: args, definition: d, single: d.body != nil && d.body.single}
}

func (p *parser) format(format string) *node {
	if n := p.tryCall(signature("@"+format, 0), nil); n != nil {
		return n
	}
	return newApply(func(in any, _ []any) (any, error) { return applyFormat(format, in) })
}

// pattern parses what follows "as", and leaves its variables in scope.
func (p *parser) pattern() *pattern {
	start, outside := p.at, p.visible
	if p.accept("$") {
		if word := p.word(); p.peek() != "?" {
			return &pattern{whole: p.declare("$" + word)}
		}
		p.at = start
	}
	result := &pattern{whole: p.declare("")}
	for {
		result.alternatives = append(result.alternatives, p.destructure(newVariable(result.whole), outside))
		if !p.accept("?") {
			return result
		}
		p.expect("//")
	}
}

// destructure parses a pattern for the value of source. Variables declared since outside are shared.
func (p *parser) destructure(source *node, outside *symbol) []assignment {
	p.deeper()
	defer func() { p.depth-- }()
	if p.accept("$") {
		return []assignment{{p.patternVariable(p.word(), outside), source}}
	}
	steps := []assignment{{&name{}, source}}
	whole := newVariable(steps[0].name)
	if p.accept("[") {
		for i := 0.0; i == 0 || p.accept(","); i++ {
			steps = append(steps, p.destructure(newField(whole, i), outside)...)
		}
		p.expect("]")
		return steps
	}
	p.expect("{")
	for more := true; more; more = p.accept(",") {
		var part *node
		switch {
		case p.accept("$"):
			word := p.word()
			part = newField(whole, word)
			steps = append(steps, assignment{p.patternVariable(word, outside), part})
			if p.peek() != ":" {
				continue
			}
		case p.atWord():
			part = newField(whole, p.word())
		default:
			part = newNode(pipe, whole, newNode(index, newIdentity(), p.term()))
		}
		p.expect(":")
		steps = append(steps, p.destructure(part, outside)...)
	}
	p.expect("}")
	return steps
}

func (p *parser) patternVariable(word string, outside *symbol) *name {
	for s := p.visible; s != outside; s = s.parent {
		if s.text == "$"+word {
			return s.name
		}
	}
	return p.declare("$" + word)
}

func (p *parser) loopOver(f form) *node {
	defer p.mark()()
	source, outside := p.postfix(), p.visible
	p.expect("as")
	return p.loop(f, source, p.pattern(), outside)
}

// loop parses the parenthesis of a reduce or a foreach. The pattern's variables are not in scope for its start.
func (p *parser) loop(f form, source *node, pattern *pattern, outside *symbol) *node {
	inside := p.visible
	p.expect("(")
	p.visible = outside
	start := p.pipe()
	p.expect(";")
	p.visible = inside
	n := newSpecial(f, source, start, p.pipe(), newIdentity())
	n.pattern = pattern
	if p.accept(";") {
		n.args[3] = p.pipe()
	}
	p.expect(")")
	return n
}
