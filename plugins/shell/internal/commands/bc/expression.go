package bc

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	maxDepth = 200_000
	maxIndex = 1<<24 - 1
)

type expression func() number

// variable holds the scalar or the array of one name. A function's locals change places with it during a call.
type variable struct {
	scalar   number
	elements map[int]number
}

func newVariable() *variable { return &variable{zero, map[int]number{}} }

func (m *machine) variable(key string) *variable {
	if m.variables[key] == nil {
		m.variables[key] = newVariable()
	}
	return m.variables[key]
}

func truth(b bool) number {
	if b {
		return one
	}
	return zero
}

func precedence(operator string) int {
	switch operator {
	case "||":
		return 1
	case "&&":
		return 2
	case "<", "<=", "==", "!=", ">=", ">":
		return 4
	case "+", "-":
		return 6
	case "*", "/", "%":
		return 7
	case "^":
		return 8
	}
	return 0
}

// The precedences of what is not in the table above.
const notLevel, assignmentLevel = 3, 5

func (p *parser) expression() expression { return p.operators(0) }

// operators parses a chain of the operators that bind more tightly than floor.
func (p *parser) operators(floor int) expression {
	defer p.restore(p.nesting)
	left := p.unary()
	for ; precedence(p.peek()) > floor; p.assigned = false {
		p.deeper()
		operator, x := p.take(), left
		y := p.operators(min(precedence(operator), precedence("^")-1))
		switch operator {
		case "||":
			left = func() number { return truth(x().sign() != 0 || y().sign() != 0) }
		case "&&":
			left = func() number { return truth(x().sign() != 0 && y().sign() != 0) }
		default:
			left = func() number { return p.calculate(operator, x(), y()) }
		}
	}
	return left
}

func (m *machine) calculate(operator string, x, y number) number {
	if x.digits.BitLen()+y.digits.BitLen()+m.scale > 1000 || operator == "^" {
		m.checkStopped()
	}
	switch operator {
	case "+":
		return x.plus(y)
	case "-":
		return x.minus(y)
	case "*":
		return x.times(y, m.scale)
	case "/":
		return x.over(y, m.scale)
	case "%":
		return x.modulo(y, m.scale)
	case "^":
		if y.scale > 0 {
			m.report("Runtime warning (func=%s, adr=0): non-zero scale in exponent", m.running)
		}
		return x.power(y.toInt(), m.scale)
	}
	return truth(strings.IndexByte(operator, "<=>"[x.compare(y)+1]) >= 0 != (operator == "!="))
}

func (p *parser) unary() (get expression) {
	p.deeper()
	assigned := false
	defer func() { p.assigned = assigned }()
	switch token := p.peek(); {
	case p.accept("-"):
		x := p.unary()
		return func() number { return x().negated() }
	case p.accept("!"):
		x := p.operators(notLevel)
		return func() number { return truth(x().sign() == 0) }
	case token == "(":
		return p.parenthesized()
	case p.accept("++"), p.accept("--"):
		return p.change(p.place(p.name()), token[:1], func() number { return one }, false)
	case token != "." && numberLength(token) > 0:
		return p.constant(p.take())
	}
	name := "last"
	if !p.accept(".") {
		name = p.name()
	}
	if p.accept("(") {
		return p.invocation(name)
	}
	place := p.place(name)
	switch token := p.peek(); {
	case p.accept("++"), p.accept("--"):
		return p.change(place, token[:1], func() number { return one }, true)
	case slices.Contains([]string{"=", "+=", "-=", "*=", "/=", "%=", "^="}, token):
		assigned = true
		return p.change(place, strings.TrimSuffix(p.take(), "="), p.operators(assignmentLevel), false)
	}
	return func() number { n, _ := place(); return n }
}

func (p *parser) constant(text string) expression {
	var n number
	var base int
	return func() number {
		if base != p.inputBase {
			n, base = parseNumber(text, p.inputBase), p.inputBase
		}
		return n
	}
}

// place gives a value and the way to replace it.
type place func() (number, func(number))

func (p *parser) place(name string) place {
	setting := func(target *int, least, most int) place {
		return func() (number, func(number)) {
			return whole(*target), func(n number) {
				if *target = max(least, min(n.toInt(), most)); *target != n.toInt() {
					p.report("Runtime warning (func=%s, adr=0): %s out of range, set to %d", p.running, name, *target)
				}
			}
		}
	}
	switch name {
	case "scale":
		return setting(&p.scale, 0, maxDigits)
	case "ibase":
		return setting(&p.inputBase, 2, 36)
	case "obase":
		return setting(&p.outputBase, 2, 1<<29)
	case "last":
		return func() (number, func(number)) { return p.last, func(n number) { p.last = n } }
	}
	if !p.accept("[") {
		v := p.variable(name)
		set := func(n number) { v.scalar = n }
		return func() (number, func(number)) { return v.scalar, set }
	}
	v, index := p.variable(name+"["), p.expression()
	p.expect("]")
	return func() (number, func(number)) {
		i := index().toInt()
		if i < 0 || i > maxIndex {
			fail("Array %s subscript out of bounds.", name)
		}
		return cmp.Or(v.elements[i], zero), func(n number) { v.elements[i] = n }
	}
}

func (p *parser) change(place place, operator string, operand expression, givesOld bool) expression {
	return func() number {
		old, set := place()
		n := operand()
		if operator != "" {
			n = p.calculate(operator, old, n)
		}
		set(n)
		if givesOld {
			return old
		}
		return n
	}
}

// argument is an expression or the key of an array.
type argument struct {
	get   expression
	array string
}

func (p *parser) invocation(name string) expression {
	var args []argument
	for !p.accept(")") {
		if len(args) > 0 {
			p.expect(",")
		}
		if isName(p.peek()) && strings.HasPrefix(p.rest, "[]") {
			args, p.rest = append(args, argument{array: p.take() + "["}), p.rest[2:]
		} else {
			args = append(args, argument{get: p.expression()})
		}
	}
	if name == "read" {
		return p.read
	} else if name != "sqrt" && name != "length" && name != "scale" {
		return func() number { return p.invoke(name, args) }
	}
	p.require(len(args) == 1 && args[0].get != nil)
	return func() number {
		switch x := args[0].get(); name {
		case "sqrt":
			return x.root(p.scale)
		case "length":
			return whole(x.length())
		default:
			return whole(x.scale)
		}
	}
}

func (m *machine) invoke(name string, args []argument) number {
	f := m.functions[name]
	m.checkStopped()
	if f == nil {
		fail("Function %s not defined.", name)
	} else if len(args) != len(f.params) {
		fail("Parameter number mismatch")
	}
	var values []number
	locals := map[string]*variable{}
	for i, arg := range args {
		switch key, byReference := strings.CutPrefix(f.params[i], "*"); {
		case strings.HasSuffix(key, "[") != (arg.get == nil):
			fail("Parameter type mismatch, parameter %s.", strings.TrimSuffix(key, "["))
		case arg.get != nil:
			values = append(values, arg.get())
			locals[key] = &variable{scalar: values[len(values)-1]}
		case byReference:
			locals[key] = &variable{elements: m.variable(arg.array).elements}
		default:
			locals[key] = &variable{elements: maps.Clone(m.variable(arg.array).elements)}
		}
	}
	if f.native != nil {
		return f.native(values)
	}
	for _, key := range f.autos {
		locals[key] = newVariable()
	}
	return m.enter(name, f, locals)
}

// enter runs a function with its locals in the place of the variables that have their names.
func (m *machine) enter(name string, f *function, locals map[string]*variable) number {
	if m.depth += f.height + 4; m.depth > maxDepth {
		fail("function calls nest too deeply")
	}
	swap := func() {
		for key, local := range locals {
			global := m.variable(key)
			*local, *global = *global, *local
		}
	}
	swap()
	defer swap()
	caller, result := m.running, zero
	m.running = name
	if f.body() == returned {
		result = m.result
	}
	m.running, m.depth = caller, m.depth-f.height-4
	return result
}
