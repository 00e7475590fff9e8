package bc

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

const maxNesting = 2000

type parser struct {
	*machine
	scanner
	// nesting is how deep the parser is, and height the deepest that it has been in this function.
	nesting, height, loops int
	// assigned is set if the expression just parsed is an assignment, which prints nothing.
	assigned bool
}

type flow uint8

const (
	onward flow = iota
	broke
	continued
	returned
)

type action func() flow

func nothing() flow { return onward }

func (p *parser) deeper() {
	p.nesting++
	p.height = max(p.height, p.nesting)
	if p.nesting > maxNesting {
		panic(syntaxError("program nests too deeply"))
	}
}

func (p *parser) restore(nesting int) { p.nesting = nesting }

// statements parses up to the closer, and leaves it.
func (p *parser) statements(closer string) action {
	var all []action
	for p.peek() != closer {
		p.require(!p.ended)
		if p.accept(";") || p.accept("\n") {
			continue
		}
		defines := p.peek() == "define"
		all = append(all, p.statement())
		p.require(defines || p.peek() == ";" || p.peek() == "\n" || p.peek() == closer)
	}
	return func() flow {
		for _, act := range all {
			if f := act(); f != onward {
				return f
			}
		}
		return onward
	}
}

func (p *parser) statement() action {
	defer p.restore(p.nesting)
	p.deeper()
	switch {
	case p.accept("{"):
		block := p.statements("}")
		p.take()
		return block
	case p.accept("if"):
		return p.conditional()
	case p.accept("while"):
		return p.loop(nil, p.parenthesized(), nil)
	case p.accept("for"):
		p.expect("(")
		return p.loop(p.clause(";"), p.clause(";"), p.clause(")"))
	case p.accept("define"):
		p.require(p.nesting == 1)
		p.define()
		return nothing
	case p.accept("print"):
		return p.print()
	case p.peek()[0] == '"':
		text := p.take()[1:]
		return func() flow { p.write(text); return onward }
	}
	if jump := p.jump(); jump != nil {
		return jump
	}
	return p.expressionStatement()
}

func (p *parser) jump() action {
	switch {
	case p.accept("quit"):
		panic(halt{command.Exit(0)})
	case p.accept("halt"):
		return func() flow { panic(halt{command.Exit(0)}) }
	case p.loops > 0 && p.accept("break"):
		return func() flow { return broke }
	case p.loops > 0 && p.accept("continue"):
		return func() flow { return continued }
	case p.accept("return"):
		result := func() number { return zero }
		if p.peek() == "(" && strings.HasPrefix(strings.TrimLeft(p.rest, " "), ")") {
			p.take()
			p.take()
		} else if !strings.Contains(";}\n", p.peek()) && p.peek() != "else" {
			result = p.expression()
		}
		return func() flow { p.result = result(); return returned }
	}
	return nil
}

func (p *parser) expressionStatement() action {
	called := p.functions[p.peek()]
	get := p.expression()
	if p.assigned || called != nil && called.void {
		return func() flow { get(); return onward }
	}
	return func() flow { p.show(get()); p.write("\n"); return onward }
}

func (p *parser) parenthesized() expression {
	p.expect("(")
	inner := p.expression()
	p.expect(")")
	return inner
}

func (p *parser) body() action {
	p.skipNewlines()
	if p.peek() == ";" {
		return nothing
	}
	return p.statement()
}

func (p *parser) conditional() action {
	test, then, otherwise := p.parenthesized(), p.body(), action(nothing)
	if p.accept("else") {
		otherwise = p.body()
	}
	return func() flow {
		if test().sign() != 0 {
			return then()
		}
		return otherwise()
	}
}

func (p *parser) clause(closer string) (clause expression) {
	if p.peek() != closer {
		clause = p.expression()
	}
	p.expect(closer)
	return clause
}

func (p *parser) loop(start, test, step expression) action {
	p.loops++
	body := p.body()
	p.loops--
	holds := func(clause expression) bool { return clause == nil || clause().sign() != 0 }
	return func() flow {
		for holds(start); holds(test); holds(step) {
			p.checkStopped()
			if f := body(); f == broke {
				break
			} else if f == returned {
				return f
			}
		}
		return onward
	}
}

func (p *parser) print() action {
	var items []func()
	for more := true; more; more = p.accept(",") {
		if p.peek()[0] == '"' {
			text := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\q`, `"`, `\\`, `\`, `\a`, "\a", `\b`, "\b", `\f`, "\f",
				`\r`, "\r").Replace(p.take()[1:])
			items = append(items, func() { p.write(text) })
		} else {
			get := p.expression()
			items = append(items, func() { p.show(get()) })
		}
	}
	return func() flow {
		for _, item := range items {
			item()
		}
		return onward
	}
}

type function struct {
	// params and autos are keys of variables. An array that is passed by reference starts with "*".
	params, autos []string
	body          action
	height        int
	void          bool
	native        func([]number) number
}

func (p *parser) define() {
	f := &function{void: p.accept("void")}
	name := p.name()
	p.expect("(")
	if p.peek() != ")" {
		f.params = p.declarations()
	}
	p.expect(")")
	p.skipNewlines()
	p.expect("{")
	for p.skipNewlines(); p.accept("auto"); p.skipNewlines() {
		f.autos = append(f.autos, p.declarations()...)
		p.accept(";")
	}
	p.height = 0
	f.body = p.statements("}")
	p.take()
	f.height, p.functions[name] = p.height, f
}

func (p *parser) name() string {
	switch p.peek() {
	case "if", "else", "while", "for", "break", "continue", "define", "auto", "return", "print", "quit", "halt":
		p.require(false)
	}
	p.require(isName(p.peek()))
	return p.take()
}

func (p *parser) declarations() (keys []string) {
	for more := true; more; more = p.accept(",") {
		key := ""
		if p.accept("*") {
			key = "*"
		}
		key += p.name()
		if p.accept("[") {
			p.expect("]")
			key += "["
		}
		keys = append(keys, key)
	}
	return keys
}
