package syntax

import "strings"

func (p *parser) list() []*Node {
	items := []*Node{p.expression()}
	for p.accept(",") {
		p.skipNewlines()
		items = append(items, p.expression())
	}
	return items
}

// enclosed parses a list and the bracket that closes it.
func (p *parser) enclosed(closer string) []*Node {
	printing := p.printing
	p.printing = false
	items := p.list()
	p.printing = printing
	p.expect(closer)
	return items
}

func (p *parser) expression() *Node {
	defer p.restore(p.deeper())
	condition := p.logical(Or)
	if !p.accept("?") {
		return condition
	}
	p.skipNewlines()
	then := p.expression()
	p.skipNewlines()
	p.expect(":")
	p.skipNewlines()
	return p.node(Conditional, "", condition, then, p.expression())
}

func (p *parser) logical(kind Kind) *Node {
	defer p.restore(p.depth)
	operator, operand := "&&", p.relation
	if kind == Or {
		operator, operand = "||", func() *Node { return p.logical(And) }
	}
	left := operand()
	for p.accept(operator) {
		p.deeper()
		p.skipNewlines()
		left = p.node(kind, "", left, operand())
	}
	return left
}

func (p *parser) relation() *Node {
	defer p.restore(p.depth)
	for left := p.comparison(); ; p.deeper() {
		switch {
		case p.accept("in"):
			left = p.node(In, "", p.subscripted(p.variable()), left)
		case p.accept("~"):
			left = p.node(Match, "", left, p.comparison())
		case p.accept("!~"):
			left = p.node(Not, "", p.node(Match, "", left, p.comparison()))
		case p.isComparison(): // as in "k in a == 0"
			left = p.node(Compare, p.take().text, left, p.concatenation())
		default:
			return left
		}
	}
}

func (p *parser) isComparison() bool {
	return p.is("<", "<=", "==", "!=", ">=") || p.is(">") && !p.printing
}

func (p *parser) comparison() *Node {
	defer p.restore(p.depth)
	left := p.concatenation()
	for !p.printing && p.accept("|") {
		p.deeper()
		p.expect("getline")
		left = p.node(Getline, "|", p.getlineTarget(), left)
	}
	if p.isComparison() {
		return p.node(Compare, p.take().text, left, p.concatenation())
	}
	return left
}

func (p *parser) concatenation() *Node {
	parts := []*Node{p.sum()}
	for p.peek().class != symbol && p.peek().class != end || p.is("$", "(", "!", "++", "--") {
		parts = append(parts, p.sum())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return p.node(Concat, "", parts...)
}

func (p *parser) sum() *Node     { return p.chain(p.product, "+", "-") }
func (p *parser) product() *Node { return p.chain(p.unary, "*", "/", "%") }

func (p *parser) chain(operand func() *Node, operators ...string) *Node {
	defer p.restore(p.depth)
	left := operand()
	for p.is(operators...) {
		p.deeper()
		left = p.node(Arithmetic, p.take().text, left, operand())
	}
	return left
}

func (p *parser) unary() *Node {
	defer p.restore(p.deeper())
	if p.is("!", "-", "+") {
		return p.prefixed(p.unary)
	}
	base := p.primary()
	switch {
	case !base.Assignable():
	case p.is("++", "--"):
		base = p.increment(p.take().text, "post", base)
	case p.is("=", "+=", "-=", "*=", "/=", "%=", "^="):
		operator := strings.TrimSuffix(p.take().text, "=")
		return p.node(Assign, operator, base, p.expression())
	}
	if p.accept("^") {
		return p.node(Arithmetic, "^", base, p.unary())
	}
	return base
}

func (p *parser) prefixed(operand func() *Node) *Node {
	operator := p.take().text
	n := p.node(Sign, "", operand())
	switch operator {
	case "!":
		n.Kind = Not
	case "-":
		n.Number = -1
	default:
		n.Number = 1
	}
	return n
}

func (p *parser) increment(operator, when string, target *Node) *Node {
	if !target.Assignable() {
		p.fail("syntax error: %s needs a variable", operator)
	}
	n := p.node(Increment, when, target)
	n.Number = 1
	if operator == "--" {
		n.Number = -1
	}
	return n
}

func (p *parser) primary() *Node {
	defer p.restore(p.deeper())
	switch t := p.peek(); {
	case t.class == number:
		return &Node{Kind: Number, Number: Constant(p.take().text), Line: t.line}
	case t.class == text:
		return p.node(String, p.take().text)
	case t.class == regex:
		return p.node(Regex, p.take().text)
	case t.class == name:
		return p.subscripted(p.variable())
	case t.class == callee:
		return p.node(Call, p.take().text, p.arguments()...)
	case t.class == builtin:
		return p.builtinCall()
	case p.accept("$"):
		return p.node(Field, "", p.primary())
	case p.is("!", "-", "+"):
		return p.prefixed(p.primary)
	case p.accept("++", "--"):
		return p.increment(t.text, "", p.primary())
	case p.accept("getline"):
		target := p.getlineTarget()
		if p.accept("<") {
			return p.node(Getline, "<", target, p.primary())
		}
		return p.node(Getline, "", target, nil)
	}
	p.expect("(")
	items := p.enclosed(")")
	if len(items) == 1 {
		return p.node(Group, "", items[0])
	}
	p.expect("in")
	return p.node(In, "", append([]*Node{p.subscripted(p.variable())}, items...)...)
}

func (p *parser) variable() *Node {
	if p.peek().class != name {
		p.unexpected()
	}
	return p.node(Variable, p.take().text)
}

func (p *parser) subscripted(n *Node) *Node {
	defer p.restore(p.depth)
	for p.accept("[") {
		p.deeper()
		n = p.node(Element, "", append([]*Node{n}, p.enclosed("]")...)...)
	}
	return n
}

func (p *parser) getlineTarget() *Node {
	if p.peek().class == name || p.is("$") {
		return p.primary()
	}
	return nil
}

func (p *parser) arguments() []*Node {
	p.expect("(")
	if p.accept(")") {
		return nil
	}
	return p.enclosed(")")
}

func (p *parser) builtinCall() *Node {
	call := p.node(Builtin, p.take().text)
	if call.Text != "length" || p.is("(") {
		call.Args = p.arguments()
	}
	if least, most, _ := arity(call.Text); len(call.Args) < least || len(call.Args) > most {
		p.fail("%d is invalid as number of arguments for %s", len(call.Args), call.Text)
	}
	return call
}
