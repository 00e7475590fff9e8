package syntax

import "strings"

// list reads commands until something that can't start one.
func (p *Parser) list() (list List) {
	for {
		p.skipLines()
		stmt := p.andOr()
		if stmt == nil {
			if p.peek() == '\n' { // An alias for nothing.
				continue
			}
			return list
		}
		list = append(list, stmt)
		if !p.separator(stmt) && p.peek() != '\n' {
			return list
		}
	}
}

func (p *Parser) body() List {
	list := p.list()
	if len(list) == 0 {
		p.unexpected()
	}
	return list
}

// separator reads the ';' or '&' after a command.
func (p *Parser) separator(stmt *Stmt) bool {
	p.skipBlanks()
	if p.accept("&") {
		inner := *stmt
		*stmt = Stmt{Command: &Background{&inner}, Line: inner.Line}
		return true
	}
	return !p.at(";;") && !p.at(";&") && p.accept(";")
}

// required reads what must follow an operator.
func (p *Parser) required(read func() *Stmt) *Stmt {
	p.skipLines()
	stmt := read()
	if stmt == nil {
		p.unexpected()
	}
	return stmt
}

func (p *Parser) andOr() *Stmt {
	first := p.pipeline()
	if p.skipBlanks(); first == nil || !p.at("&&") && !p.at("||") {
		return first
	}
	chain := &AndOr{Stmts: []*Stmt{first}, Or: []bool{false}}
	for ; p.at("&&") || p.at("||"); p.skipBlanks() {
		chain.Or = append(chain.Or, p.at("||"))
		p.pos += 2
		chain.Stmts = append(chain.Stmts, p.required(p.pipeline))
	}
	return &Stmt{Command: chain, Line: first.Line}
}

func (p *Parser) pipeline() *Stmt {
	var pipeline Pipeline
	line, prefixed := p.currentLine(), false
	for ; ; prefixed = true {
		p.expandAliases()
		if word := p.bareWord(); word == "!" && (!p.ExtendedGlob || !p.at("!(")) {
			p.pos++
			pipeline.Negated = !pipeline.Negated
		} else if word == "time" {
			p.pos += len(word)
			pipeline.Timed, pipeline.Portable = true, p.acceptWord("-p")
			p.acceptWord("--")
		} else {
			break
		}
	}
	stage := p.command()
	for stage != nil {
		if p.skipBlanks(); p.peek() != '|' || p.at("||") {
			break
		}
		if p.pos++; p.accept("&") {
			stage.Redirects = append(stage.Redirects, &Redirect{FD: 2, Op: ">&", Word: literalWord("1")})
		}
		pipeline.Stages = append(pipeline.Stages, stage)
		stage = p.required(p.command)
	}
	if !prefixed && pipeline.Stages == nil {
		return stage
	}
	whole := pipeline
	if stage != nil {
		whole.Stages = append(whole.Stages, stage)
	}
	return &Stmt{Command: &whole, Line: line}
}

// command returns nil if no command starts here.
func (p *Parser) command() *Stmt {
	aliased := p.expandAliases()
	p.enter()
	defer p.leave()
	word := p.bareWord()
	stmt := &Stmt{Line: p.currentLine()}
	switch word {
	case "then", "else", "elif", "fi", "do", "done", "esac", "}", "in", "]]":
		return nil
	case "function":
		p.pos += len(word)
		stmt.Command = p.function(p.requiredWord())
		return stmt
	case "coproc":
		p.pos += len(word)
		stmt.Command = p.coprocess()
		return stmt
	case "!":
		if !p.at("!(") {
			p.unexpected()
		}
	}
	if !p.compound(stmt) && !p.simple(stmt) && !aliased {
		return nil
	}
	return stmt
}

// compound reads a compound command and its redirections, if one starts here.
func (p *Parser) compound(stmt *Stmt) bool {
	word := p.bareWord()
	p.pos += len(word)
	switch word {
	case "{":
		stmt.Command = &Group{p.body()}
		p.expectWord("}")
	case "if":
		stmt.Command = p.ifCommand()
	case "while", "until":
		stmt.Command = &While{Branch{p.body(), p.doBody()}, word == "until"}
	case "for", "select":
		stmt.Command = p.forCommand(word == "select")
	case "case":
		stmt.Command = p.caseCommand()
	case "[[":
		stmt.Command = p.test()
	default:
		if p.pos -= len(word); p.peek() != '(' {
			return false
		}
		if text, ok := p.doubleParentheses(); ok {
			stmt.Command = &Arithmetic{p.arithmetic(text)}
			break
		}
		p.pos++
		stmt.Command = &Subshell{p.body()}
		p.expect(")")
	}
	for p.skipBlanks(); p.redirect(stmt); {
		p.skipBlanks()
	}
	return true
}

// doubleParentheses reads ((text)), but nothing of a subshell that starts with another, such as ((a) | b).
func (p *Parser) doubleParentheses() (text string, ok bool) {
	if !p.at("((") {
		return "", false
	}
	if run := p.src[p.pos:min(p.pos+MaxDepth+1, len(p.src))]; len(run) > MaxDepth && strings.Trim(run, "(") == "" {
		p.tooDeep()
	}
	end := Closer(p.src[p.pos+1:]) + 1
	// A quote in a comment can send that search to the end of the source, which must not happen over and over.
	if p.vainSearches += count(end == 0); p.vainSearches > MaxDepth {
		p.unclosed(")", p.currentLine())
	}
	if end == 0 || p.peekAt(end+1) != ')' {
		return "", false
	}
	text = p.src[p.pos+2 : p.pos+end]
	p.pos += end + 2
	return text, true
}

func (p *Parser) ifCommand() *If {
	command := &If{}
	for more := true; more; more = p.acceptWord("elif") {
		condition := p.body()
		p.expectWord("then")
		command.Branches = append(command.Branches, Branch{condition, p.body()})
	}
	if p.acceptWord("else") {
		command.Else = p.body()
	}
	p.expectWord("fi")
	return command
}

func (p *Parser) doBody() List {
	p.expectWord("do")
	body := p.body()
	p.expectWord("done")
	return body
}

func (p *Parser) forBody() List {
	if p.skipBlanks(); !p.at(";;") {
		p.accept(";")
	}
	p.skipLines()
	p.expandAliases()
	if !p.acceptWord("{") {
		return p.doBody()
	}
	body := p.body()
	p.expectWord("}")
	return body
}

func (p *Parser) forCommand(isSelect bool) Command {
	p.skipBlanks()
	if text, ok := p.doubleParentheses(); ok {
		clauses := splitClauses(text)
		if len(clauses) != 3 {
			p.fail("syntax error: `for ((%s))' needs three expressions", text)
		}
		return &ArithmeticFor{p.arithmetic(clauses[0]), p.arithmetic(clauses[1]), p.arithmetic(clauses[2]), p.forBody()}
	}
	p.chainAliases()
	loop := &For{Name: p.requiredWord().Raw, Select: isSelect}
	p.skipLines()
	if p.chainAliases(); p.acceptWord("in") {
		for p.chainAliases(); p.atWord(); p.chainAliases() {
			loop.Words = append(loop.Words, p.word())
		}
	} else {
		loop.Words = []*Word{{Raw: `"$@"`, Parts: []Part{&DoubleQuoted{[]Part{&Parameter{Name: "@", All: '@'}}}}}}
	}
	loop.Body = p.forBody()
	return loop
}

func splitClauses(text string) (clauses []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '(', '{':
			end := Closer(text[i:])
			if end < 0 {
				return nil
			}
			i += end
		case ';':
			clauses, start = append(clauses, strings.TrimLeft(text[start:i], " \t\n")), i+1
		}
	}
	return append(clauses, strings.TrimLeft(text[start:], " \t\n"))
}

func (p *Parser) caseCommand() *Case {
	command := &Case{Word: p.requiredWord()}
	p.skipLines()
	p.expectWord("in")
	for p.skipLines(); !p.acceptWord("esac"); p.skipLines() {
		item := CaseItem{End: ";;"}
		p.accept("(")
		for more := true; more; more = p.accept("|") {
			item.Patterns = append(item.Patterns, p.requiredWord())
			p.skipBlanks()
		}
		p.expect(")")
		item.Body = p.list()
		switch {
		case p.accept(";;&"):
			item.End = ";;&"
		case p.accept(";&"):
			item.End = ";&"
		case !p.accept(";;") && p.bareWord() != "esac":
			p.unexpected()
		}
		command.Items = append(command.Items, item)
	}
	return command
}

// function reads what follows a function's name.
func (p *Parser) function(name *Word) *Function {
	p.skipBlanks()
	if start := p.pos; p.accept("(") {
		if p.skipBlanks(); !p.accept(")") {
			p.pos = start
		}
	}
	p.skipLines()
	p.expandAliases()
	body := &Stmt{Line: p.currentLine()}
	if !p.compound(body) {
		p.unexpected()
	}
	return &Function{name, body}
}

func (p *Parser) coprocess() *Coprocess {
	command := &Coprocess{Name: "COPROC", Stmt: &Stmt{Line: p.currentLine()}}
	if p.compound(command.Stmt) {
		return command
	}
	name, start := p.bareWord(), p.pos
	if p.pos += len(name); IsName(name) && p.compound(command.Stmt) {
		command.Name = name
		return command
	}
	p.pos = start
	command.Stmt = p.required(p.command)
	return command
}
