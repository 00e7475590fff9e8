package syntax

import (
	"fmt"
	"slices"
	"strconv"
)

// maxHeight bounds how deeply a program nests. Each operator of a chain counts as a level.
const maxHeight = 2000

type parser struct {
	tokens []token
	at     int
	// depth is the present nesting, and height the greatest within the present function.
	depth, height int
	// printing is set where ">" and "|" redirect.
	printing bool
	// section is "function", "rule", or the keyword of the block being parsed.
	section         string
	loops, switches int
}

// Parse returns the program in source, or an [*Error].
func Parse(source string) (program *Program, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			program, err = nil, fault
		default:
			panic(fault)
		}
	}()
	p := parser{tokens: scan(source)}
	program = &Program{Functions: map[string]*Function{}}
	for p.skipTerminators(); p.peek().class != end; p.skipTerminators() {
		p.item(program)
	}
	return program, nil
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) take() token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

func (p *parser) is(symbols ...string) bool {
	return p.peek().class == symbol && slices.Contains(symbols, p.peek().text)
}

func (p *parser) accept(symbols ...string) bool {
	found := p.is(symbols...)
	if found {
		p.at++
	}
	return found
}

func (p *parser) expect(s string) {
	if !p.accept(s) {
		p.unexpected()
	}
}

func (p *parser) unexpected() {
	switch t := p.peek(); {
	case t.class == end, p.is("\n"):
		p.fail("syntax error: unexpected newline or end of string")
	default:
		p.fail("syntax error at %s", strconv.Quote(t.text))
	}
}

func (p *parser) fail(format string, args ...any) {
	panic(&Error{p.peek().line, fmt.Sprintf(format, args...)})
}

func (p *parser) skipNewlines() {
	for p.accept("\n") {
		continue
	}
}

func (p *parser) skipTerminators() {
	for p.accept("\n", ";") {
		continue
	}
}

// deeper adds a level of nesting, and returns the depth to restore.
func (p *parser) deeper() int {
	p.depth++
	p.height = max(p.height, p.depth)
	if p.depth > maxHeight {
		p.fail("program nests more than %d levels deep", maxHeight)
	}
	return p.depth - 1
}

func (p *parser) restore(depth int) { p.depth = depth }

func (p *parser) node(kind Kind, text string, args ...*Node) *Node {
	return &Node{Kind: kind, Text: text, Args: args, Line: p.tokens[max(p.at-1, 0)].line}
}

func (p *parser) item(program *Program) {
	p.section = p.peek().text
	switch {
	case p.accept("BEGIN"):
		program.Begin = append(program.Begin, p.block())
	case p.accept("END"):
		program.End = append(program.End, p.block())
	case p.accept("BEGINFILE"):
		program.BeginFile = append(program.BeginFile, p.block())
	case p.accept("ENDFILE"):
		program.EndFile = append(program.EndFile, p.block())
	case p.accept("function", "func"):
		p.section = "function"
		p.function(program)
	default:
		p.section = "rule"
		program.Rules = append(program.Rules, p.rule())
	}
}

func (p *parser) rule() (rule Rule) {
	if !p.is("{") {
		rule.Pattern = p.expression()
		if p.accept(",") {
			p.skipNewlines()
			rule.Until = p.expression()
		}
	}
	if p.is("{") {
		rule.Action = p.block()
	} else if !p.is("\n", ";") && p.peek().class != end {
		p.unexpected()
	}
	return rule
}

func (p *parser) function(program *Program) {
	title := p.take()
	switch {
	case title.class == builtin:
		p.fail("`%s' is a built-in function, it cannot be redefined", title.text)
	case title.class != name && title.class != callee:
		p.unexpected()
	case program.Functions[title.text] != nil:
		p.fail("function name `%s' previously defined", title.text)
	}
	function := &Function{}
	for p.expect("("); !p.accept(")"); p.skipNewlines() {
		if len(function.Params) > 0 {
			p.expect(",")
			p.skipNewlines()
		}
		function.Params = append(function.Params, p.variable().Text)
	}
	p.skipNewlines()
	p.height = 0
	function.Body = p.block()
	function.Height = p.height
	program.Functions[title.text] = function
}

func (p *parser) block() *Node {
	p.expect("{")
	block := p.statementsUntil("}")
	p.expect("}")
	return block
}

func (p *parser) statementsUntil(stops ...string) *Node {
	block := p.node(Block, "")
	for p.skipTerminators(); !p.is(stops...); p.skipTerminators() {
		block.Args = append(block.Args, p.statement())
	}
	return block
}

func (p *parser) statement() *Node {
	defer p.restore(p.deeper())
	switch {
	case p.is("{"):
		return p.block()
	case p.accept(";"):
		return p.node(Block, "")
	case p.accept("if"):
		return p.conditionalStatement()
	case p.accept("while"):
		return p.node(Loop, "", nil, p.condition(), nil, p.loopBody())
	case p.accept("for"):
		return p.forStatement()
	case p.accept("switch"):
		return p.switchStatement()
	case p.accept("do"):
		body := p.loopBody()
		p.skipTerminators()
		p.expect("while")
		return p.node(Do, "", body, p.condition())
	}
	statement := p.simpleStatement()
	if !p.accept(";", "\n") && !p.is("}") {
		p.unexpected()
	}
	return statement
}

func (p *parser) condition() *Node {
	p.expect("(")
	condition := p.expression()
	p.expect(")")
	return condition
}

func (p *parser) body() *Node {
	p.skipNewlines()
	return p.statement()
}

func (p *parser) loopBody() *Node {
	p.loops++
	defer func() { p.loops-- }()
	return p.body()
}

func (p *parser) conditionalStatement() *Node {
	statement := p.node(If, "", p.condition(), p.body(), nil)
	before := p.at
	p.skipTerminators()
	if p.accept("else") {
		statement.Args[2] = p.body()
	} else {
		p.at = before
	}
	return statement
}

func (p *parser) forStatement() *Node {
	p.expect("(")
	var clauses [3]*Node
	for i, closer := range [...]string{";", ";", ")"} {
		p.skipNewlines()
		if !p.is(closer) {
			clauses[i] = p.simpleStatement()
		}
		if in := clauses[0]; i == 0 && in != nil && in.Kind == In && in.Args[1].Kind == Variable && p.accept(")") {
			return p.node(ForIn, "", in.Args[1], in.Args[0], p.loopBody())
		}
		p.expect(closer)
	}
	if clauses[1] != nil && clauses[1].Kind >= Block {
		p.fail("syntax error: the condition of a loop must be an expression")
	}
	return p.node(Loop, "", clauses[0], clauses[1], clauses[2], p.loopBody())
}

func (p *parser) switchStatement() *Node {
	statement := p.node(Switch, "", p.condition())
	p.skipNewlines()
	p.expect("{")
	p.switches++
	for p.skipNewlines(); !p.accept("}"); {
		var label *Node
		if !p.accept("default") {
			p.expect("case")
			label = p.unary()
		}
		p.expect(":")
		statement.Args = append(statement.Args, label, p.statementsUntil("case", "default", "}"))
	}
	p.switches--
	return statement
}

func (p *parser) atStatementEnd() bool { return p.is(";", "\n", "}", ")") }

func (p *parser) simpleStatement() *Node {
	switch word := p.peek().text; {
	case p.accept("print"):
		return p.print(Print)
	case p.accept("printf"):
		return p.print(Printf)
	case p.accept("delete"):
		return p.node(Delete, "", p.subscripted(p.variable()))
	case p.accept("break", "continue", "next", "nextfile"):
		p.checkJump(word)
		return p.node(Jump, word, nil)
	case p.accept("return", "exit"):
		p.checkJump(word)
		if p.atStatementEnd() {
			return p.node(Jump, word, nil)
		}
		return p.node(Jump, word, p.expression())
	}
	return p.expression()
}

func (p *parser) checkJump(word string) {
	switch {
	case word == "break" && p.loops+p.switches == 0, word == "continue" && p.loops == 0:
		p.fail("`%s' is not allowed outside a loop", word)
	case word == "return" && p.section != "function":
		p.fail("`return' used outside function context")
	case word == "nextfile" && p.section == "BEGINFILE":
	case (word == "next" || word == "nextfile") && p.section != "function" && p.section != "rule":
		p.fail("`%s' used in %s action", word, p.section)
	}
}

func (p *parser) print(kind Kind) *Node {
	statement := p.node(kind, "", nil)
	p.printing = true
	defer func() { p.printing = false }()
	if items := p.parenthesizedItems(); items != nil {
		statement.Args = append(statement.Args, items...)
	} else if !p.atStatementEnd() && !p.is(">", ">>", "|") {
		statement.Args = append(statement.Args, p.list()...)
	}
	if kind == Printf && len(statement.Args) == 1 {
		p.fail("printf: no format")
	}
	if p.is(">", ">>", "|") {
		statement.Text = p.take().text
		statement.Args[0] = p.concatenation()
	}
	return statement
}

// parenthesizedItems parses the list of "print (a, b)". It takes nothing if the parentheses only start an item.
func (p *parser) parenthesizedItems() []*Node {
	before := p.at
	if !p.accept("(") {
		return nil
	}
	if items := p.enclosed(")"); p.atStatementEnd() || p.is(">", ">>", "|") {
		return items
	}
	p.at = before
	return nil
}
