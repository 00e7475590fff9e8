package filter

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

func (p *parser) program() *node {
	for p.peek() == "def" {
		p.define()
	}
	if p.peek() == "" {
		return newIdentity()
	}
	n := p.pipe()
	if p.peek() != "" {
		p.unexpected("end of file")
	}
	return n
}

// pipe parses a whole expression. In jq a pipe binds more loosely than a comma, and in yq more tightly.
func (p *parser) pipe() *node {
	if p.yq {
		return p.commas(func() *node { return p.pipes(p.alternative) })
	}
	return p.pipes(func() *node { return p.commas(p.alternative) })
}

func (p *parser) pipes(operand func() *node) *node {
	defer p.mark()()
	left := operand()
	if p.accept("|") {
		return newNode(pipe, left, p.pipes(operand))
	}
	return left
}

func (p *parser) commas(operand func() *node) *node {
	parts := []*node{operand()}
	for p.accept(",") {
		parts = append(parts, operand())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return newNode(comma, parts...)
}

func (p *parser) alternative() *node { return p.operators(0) }

func (p *parser) precedence(operator string) int {
	switch operator {
	case "//":
		if p.yq {
			return 6
		}
		return 1
	case "=", "|=", "+=", "-=", "*=", "/=", "%=", "//=":
		return 2
	case "or":
		return 3
	case "and":
		return 4
	case "==", "!=", "<", "<=", ">", ">=":
		return 5
	case "+", "-":
		return 7
	case "*", "/", "%":
		return 8
	}
	return 0
}

// operators parses a chain of the operators that bind more tightly than floor.
func (p *parser) operators(floor int) *node {
	defer p.mark()()
	left := p.unary()
	for ; p.precedence(p.peek()) > floor; p.deeper() {
		operator := p.peek()
		precedence := p.precedence(operator)
		p.at += len(operator)
		if p.yq && operator[0] == '*' {
			operator += p.mergeFlags()
		}
		left = p.combine(operator, left, p.operators(precedence))
	}
	return left
}

func (p *parser) combine(operator string, left, right *node) *node {
	yes, no := newConstant(true), newConstant(false)
	switch operator {
	case "or":
		return newNode(conditional, left, yes, newNode(conditional, right, yes, no))
	case "and":
		return newNode(conditional, left, newNode(conditional, right, yes, no), no)
	case "//":
		n := newSpecial(alternative, left, right)
		n.single = left.single && right.single
		return n
	case "|=":
		return newUpdate(left, right)
	case "==", "!=", "<=", ">=":
	default:
		if before, flags, assigns := strings.Cut(operator, "="); assigns {
			operand := &name{}
			result := newVariable(operand)
			if before != "" {
				result = p.combine(before+flags, newIdentity(), result)
			}
			return newBind(right, &pattern{whole: operand}, newUpdate(left, result))
		}
	}
	if p.yq {
		return newOperate(yqOperator(operator), left, right)
	}
	return newOperate(jqOperator(operator), left, right)
}

func newUpdate(paths, change *node) *node {
	n := newSpecial(update, paths, change)
	n.single = true
	return n
}

func (p *parser) unary() *node {
	defer p.mark()()
	switch {
	case p.accept("-"):
		return newApply(negate, p.operators(p.precedence("-")))
	case p.peek() == "def":
		p.define()
		return p.pipe()
	case p.accept("label"):
		p.expect("$")
		n := newSpecial(label)
		n.name = p.declare("*" + p.word())
		p.expect("|")
		n.args = []*node{p.pipe()}
		return n
	}
	term := p.postfix()
	if !p.accept("as") {
		return p.attribute(term)
	}
	outside := p.visible
	pattern := p.pattern()
	if p.yq && p.accept("ireduce") {
		return p.loop(reduce, term, pattern, outside)
	}
	p.expect("|")
	return newBind(term, pattern, p.pipe())
}

func (p *parser) postfix() *node {
	defer p.mark()()
	for n, stepped := p.term(), false; ; p.deeper() {
		switch token := p.peek(); {
		case token == "?" && !strings.HasPrefix(p.source[p.at:], "?//"):
			p.at++
			if stepped {
				n.optional, n.single = true, false
			} else {
				n = newSpecial(try, n, newEmpty())
			}
			stepped = false
			continue
		case token == "." && p.startsField(p.byteAt(1)):
			p.at++
			n = p.field(n)
		case token == "." && p.byteAt(1) == '[':
			p.at++
		case p.accept("["):
			n = p.brackets(n)
		default:
			return n
		}
		stepped = true
	}
}

func (p *parser) startsField(c byte) bool { return isLetter(c) || c == '"' || p.yq && isYqKey(c) }

func (p *parser) field(target *node) *node {
	switch {
	case p.byteAt(0) == '"':
		return newNode(index, target, p.text("text"))
	case !p.yq:
		return newField(target, p.word())
	}
	key := p.take(isYqKey)
	if key == "*" {
		return newNode(iterate, target)
	}
	return newField(target, key)
}

func (p *parser) brackets(target *node) *node {
	if p.accept("]") {
		return newNode(iterate, target)
	}
	key, end := newConstant(nil), newConstant(nil)
	if p.peek() != ":" {
		key = p.pipe()
	}
	if p.accept(":") {
		if p.peek() != "]" {
			end = p.pipe()
		}
		key = newObject([]*node{newConstant("start"), key, newConstant("end"), end})
	}
	p.expect("]")
	return newNode(index, target, key)
}

func (p *parser) term() *node {
	switch token := p.peek(); {
	case chars.IsDigit(p.byteAt(0)), token == "." && chars.IsDigit(p.byteAt(1)) && !p.yq:
		return p.number()
	case token == ".":
		if !p.startsField(p.byteAt(1)) {
			p.at++
		}
		return newIdentity()
	case p.accept(".."):
		if p.yq && p.byteAt(0) == '.' {
			p.at++
			return p.call("_everything")
		}
		return p.call("recurse")
	case token == `"`:
		return p.text("text")
	case p.accept("@"):
		format := p.word()
		if p.peek() == `"` {
			return p.text(format)
		}
		return p.format(format)
	case p.accept("$"):
		return p.variable(p.word())
	case p.accept("("):
		n := p.pipe()
		p.expect(")")
		return n
	case p.accept("["):
		body := newEmpty()
		if p.peek() != "]" {
			body = p.pipe()
		}
		p.expect("]")
		return newNode(collect, body)
	case p.accept("{"):
		return p.object()
	}
	return p.wordTerm()
}

func (p *parser) wordTerm() *node {
	switch {
	case p.accept("if"):
		return p.conditional()
	case p.accept("try"):
		body, handler := p.postfix(), newEmpty()
		if p.accept("catch") {
			handler = p.postfix()
		}
		return newSpecial(try, body, handler)
	case p.accept("reduce"):
		return p.loopOver(reduce)
	case p.accept("foreach"):
		return p.loopOver(foreach)
	case p.accept("break"):
		p.expect("$")
		word := p.word()
		target := p.lookup("*" + word)
		if target == nil {
			p.fail("$*label-%s is not defined", word)
		}
		return &node{kind: special, form: leave, name: target.name}
	case p.peek() == "import", p.peek() == "include", p.peek() == "module":
		p.fail("modules (%s) are not supported", p.peek())
	case isKeyword(p.peek()):
		p.unexpected("")
	}
	word := p.word()
	if !p.accept("(") {
		return p.call(word)
	}
	if p.yq {
		return p.yqCall(word)
	}
	return p.call(word, p.arguments()...)
}

func (p *parser) arguments() []*node {
	args := []*node{p.pipe()}
	for p.accept(";") {
		args = append(args, p.pipe())
	}
	p.expect(")")
	return args
}

func (p *parser) conditional() *node {
	defer p.mark()()
	condition := p.pipe()
	p.expect("then")
	then, otherwise := p.pipe(), newIdentity()
	if p.accept("elif") {
		return newNode(conditional, condition, then, p.conditional())
	}
	if p.accept("else") {
		otherwise = p.pipe()
	}
	p.expect("end")
	return newNode(conditional, condition, then, otherwise)
}

func (p *parser) object() *node {
	var pairs []*node
	for !p.accept("}") {
		var key, implied *node
		switch token := p.peek(); {
		case p.atWord():
			key = newConstant(p.word())
		case p.accept("$"):
			word := p.word()
			key, implied = newConstant(word), p.variable(word)
			if p.peek() == ":" {
				key = implied
			}
		case p.yq:
			key = p.postfix()
		case token == `"`, token == "@", token == "(":
			key = p.term()
		default:
			p.unexpected("")
		}
		switch {
		case p.accept(":"):
			implied = p.pipes(p.alternative)
		case implied == nil:
			implied = newNode(index, newIdentity(), key)
		}
		pairs = append(pairs, key, implied)
		if !p.accept(",") && p.peek() != "}" {
			p.unexpected("'}'")
		}
	}
	if pairs == nil {
		return newConstant(&value.Object{})
	}
	return newObject(pairs)
}

// newObject returns the construction of an object from alternating keys and values. The first varies slowest.
func newObject(pairs []*node) *node {
	slices.Reverse(pairs)
	var shape *value.Shape
	return newApply(func(_ any, args []any) (any, error) {
		o := value.NewObject(len(args)/2, shape)
		for i := len(args) - 1; i > 0; i -= 2 {
			key, ok := args[i].(string)
			if !ok {
				return nil, Errorf("Cannot use %s as object key", describe(args[i]))
			}
			o.Put(key, args[i-1])
		}
		shape = o.Shape()
		return o, nil
	}, pairs...)
}

func signature(word string, arity int) string { return word + "/" + strconv.Itoa(arity) }
