package syntax

import "strings"

// IsUnaryTest reports whether op is an operator of test and [[ that takes one word.
func IsUnaryTest(op string) bool {
	return len(op) == 2 && op[0] == '-' && strings.IndexByte("abcdefghknoprstuvwxzGLNORS", op[1]) >= 0
}

// IsBinaryTest reports whether op is an operator of test and [[ that compares two words.
func IsBinaryTest(op string) bool {
	switch op {
	case "=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef":
		return true
	}
	return false
}

// test reads what follows [[.
func (p *Parser) test() *Test {
	test := p.testChain("||")
	if !p.acceptWord("]]") {
		p.badTest("syntax error in conditional expression")
	}
	return test
}

func (p *Parser) badTest(problem string) {
	if p.skipBlanks(); p.atEnd() {
		p.unclosed("]]", p.currentLine())
	}
	p.fail("%s: unexpected token `%s'", problem, p.token())
}

// testChain reads terms joined by op.
func (p *Parser) testChain(op string) *Test {
	chain := &Test{Op: op}
	for more := true; more; more = p.accept(op) {
		if op == "||" {
			chain.Terms = append(chain.Terms, p.testChain("&&"))
		} else {
			chain.Terms = append(chain.Terms, p.testTerm())
		}
		p.skipLines()
	}
	if len(chain.Terms) == 1 {
		return chain.Terms[0]
	}
	return chain
}

func (p *Parser) testTerm() *Test {
	p.enter()
	defer p.leave()
	p.skipLines()
	switch {
	case (!p.ExtendedGlob || !p.at("!(")) && p.acceptWord("!"):
		return &Test{Op: "!", Terms: []*Test{p.testTerm()}}
	case p.accept("("):
		inner := p.testChain("||")
		if !p.accept(")") {
			p.badTest("expected `)'")
		}
		return &Test{Op: "(", Terms: []*Test{inner}}
	}
	left := p.testWord("syntax error in conditional expression")
	if IsUnaryTest(left.Raw) {
		operand := p.testWord("conditional unary operator needs an argument")
		operand.Element = left.Raw == "-v" && isElement(operand.Raw)
		return &Test{Op: left.Raw, Words: []*Word{operand}}
	}
	op := p.bareWord()
	if c := p.peek(); c == '<' || c == '>' {
		op = string(c)
	}
	if op == "]]" || p.at("&&") || p.at("||") || p.at(")") {
		return &Test{Op: "-n", Words: []*Word{left}}
	}
	if op != "=~" && !IsBinaryTest(op) {
		p.badTest("conditional binary operator expected")
	}
	p.pos += len(op)
	if op == "=~" && p.bareWord() != "]]" && (p.atWord() || p.at("(") || p.at("|")) {
		return &Test{Op: op, Words: []*Word{left, p.wordIn(inRegex)}}
	}
	extended := p.ExtendedGlob
	p.ExtendedGlob = true
	right := p.testWord("conditional binary operator needs an argument")
	p.ExtendedGlob = extended
	return &Test{Op: op, Words: []*Word{left, right}}
}

func (p *Parser) testWord(problem string) *Word {
	if p.bareWord() == "]]" || !p.atWord() {
		p.badTest(problem)
	}
	return p.wordIn(inElement)
}
