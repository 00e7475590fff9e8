package syntax

import (
	"strconv"
	"strings"
)

// printer lays commands out as `declare -f` does.
type printer struct {
	strings.Builder
	indent int
	// multiline puts each command of a list on a line of its own.
	multiline     bool
	hereDocuments []*Redirect
	// afterHereDocument says that the last command needs no ';'.
	afterHereDocument bool
}

// String returns the command as `jobs` shows it.
func (s *Stmt) String() string {
	var p printer
	p.stmt(s)
	p.flushHereDocuments()
	return p.String()
}

// String returns the definition as `declare -f` shows it.
func (f *Function) String() string {
	var p printer
	p.function(f)
	p.flushHereDocuments()
	return p.String()
}

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		p.WriteString(text)
	}
	p.afterHereDocument = false
}

func (p *printer) newline() { p.write("\n", strings.Repeat("    ", p.indent)) }

func (p *printer) words(words []*Word, separator string) {
	for i, word := range words {
		if i > 0 {
			p.write(separator)
		}
		p.write(word.Raw)
	}
}

func (p *printer) flushHereDocuments() {
	for _, redirect := range p.hereDocuments {
		delimiter, _ := redirect.delimiter()
		p.write("\n", redirect.Body.Raw, delimiter)
	}
	if p.hereDocuments != nil {
		p.write("\n")
		p.hereDocuments, p.afterHereDocument = nil, true
	}
}

// terminate ends a list with the ';' that it may need.
func (p *printer) terminate() {
	if p.flushHereDocuments(); !p.afterHereDocument && !strings.HasSuffix(p.String(), " &") {
		p.write(";")
	}
}

func (p *printer) list(list List) {
	for i, stmt := range list {
		if i > 0 {
			_, background := list[i-1].Command.(*Background)
			if p.terminate(); p.multiline && !background {
				p.newline()
			} else {
				p.write(" ")
			}
		}
		p.stmt(stmt)
	}
	p.flushHereDocuments()
}

// block prints a list one level in, and starts the line after it.
func (p *printer) block(list List, terminated bool) {
	p.indent++
	p.newline()
	if p.list(list); terminated {
		p.terminate()
	}
	p.indent--
	p.newline()
}

func (p *printer) stmt(stmt *Stmt) {
	start := p.Len()
	stmt.Command.print(p)
	for _, redirect := range stmt.Redirects {
		if p.Len() > start {
			p.write(" ")
		}
		p.redirect(redirect)
	}
}

func (p *printer) redirect(r *Redirect) {
	usual := count(r.Op[0] != '<')
	duplicates := r.Op == ">&" || r.Op == "<&"
	switch {
	case r.Variable != "":
		p.write("{", r.Variable, "}")
	case r.FD >= 0 && (r.FD != usual || duplicates):
		p.write(strconv.Itoa(r.FD))
	case duplicates && (r.Word.Raw == "-" || digitsLength(r.Word.Raw) > 0):
		p.write(strconv.Itoa(usual))
	}
	switch {
	case r.Body != nil:
		delimiter, quoted := r.delimiter()
		if quoted {
			delimiter = "'" + strings.ReplaceAll(delimiter, "'", `'\''`) + "'"
		}
		p.write(r.Op, delimiter)
		p.hereDocuments = append(p.hereDocuments, r)
	case duplicates:
		p.write(r.Op, r.Word.Raw)
	default:
		p.write(r.Op, " ", r.Word.Raw)
	}
}

func (p *printer) function(f *Function) {
	p.write(f.Name.Raw, " () ")
	p.newline()
	outer, body := p.multiline, f.Body
	if _, ok := body.Command.(*Group); !ok {
		body = &Stmt{Command: &Group{List{body}}}
	}
	p.multiline = true
	p.stmt(body)
	p.multiline = outer
}

func (f *Function) print(p *printer) {
	p.write("function ")
	p.function(f)
}

func (c *Simple) print(p *printer) {
	for i, assign := range c.Assigns {
		if p.write(assign.Raw); i < len(c.Assigns)-1 || len(c.Words) > 0 {
			p.write(" ")
		}
	}
	p.words(c.Words, " ")
}

// operator joins two commands, around any here-document of the first.
func (p *printer) operator(op string) {
	p.write(" ", op)
	p.flushHereDocuments()
	p.write(" ")
}

func (c *Pipeline) print(p *printer) {
	if c.Timed {
		p.write("time ", strings.Repeat("-p ", count(c.Portable)))
	}
	if c.Negated {
		p.write("! ")
	}
	for i, stage := range c.Stages {
		if i > 0 {
			p.operator("|")
		}
		p.stmt(stage)
	}
}

func (c *AndOr) print(p *printer) {
	for i, stmt := range c.Stmts {
		if c.Or[i] {
			p.operator("||")
		} else if i > 0 {
			p.operator("&&")
		}
		p.stmt(stmt)
	}
}

func (c *Background) print(p *printer) {
	p.stmt(c.Stmt)
	p.write(" &")
}

func (c *Coprocess) print(p *printer) {
	if p.write("coproc "); c.Name != "COPROC" {
		p.write(c.Name, " ")
	}
	p.stmt(c.Stmt)
}

func (c *Group) print(p *printer) {
	if p.write("{ "); p.multiline {
		p.block(c.Body, false)
	} else {
		p.list(c.Body)
		p.terminate()
		p.write(" ")
	}
	p.write("}")
}

func (c *Subshell) print(p *printer) {
	p.write("( ")
	p.list(c.Body)
	p.write(" )")
}

func (p *printer) branch(keyword string, branch Branch, opener string) {
	p.write(keyword, " ")
	p.list(branch.Condition)
	p.terminate()
	p.write(" ", opener)
	p.block(branch.Body, true)
}

// print shows each elif as an if within an else, as bash does.
func (c *If) print(p *printer) {
	for i, branch := range c.Branches {
		if i > 0 {
			p.write("else")
			p.indent++
			p.newline()
		}
		p.branch("if", branch, "then")
	}
	if c.Else != nil {
		p.write("else")
		p.block(c.Else, true)
	}
	for range len(c.Branches) - 1 {
		p.write("fi;")
		p.indent--
		p.newline()
	}
	p.write("fi")
}

func (c *While) print(p *printer) {
	p.branch([...]string{"while", "until"}[count(c.Until)], c.Branch, "do")
	p.write("done")
}

// Head returns the loop up to its body.
func (c *For) Head() string {
	var p printer
	p.write([...]string{"for ", "select "}[count(c.Select)], c.Name, " in ")
	p.words(c.Words, " ")
	return p.String()
}

func (c *For) print(p *printer) {
	p.write(c.Head(), ";")
	p.loopBody(c.Body)
}

func (c *ArithmeticFor) print(p *printer) {
	clause := func(word *Word) string {
		if word.Raw == "" {
			return "1"
		}
		return word.Raw
	}
	p.write("for ((", clause(c.Init), "; ", clause(c.Condition), "; ", clause(c.Step), "))")
	p.loopBody(c.Body)
}

func (p *printer) loopBody(body List) {
	p.newline()
	p.write("do")
	p.block(body, true)
	p.write("done")
}

func (c *Case) print(p *printer) {
	p.write("case ", c.Word.Raw, " in ")
	p.indent++
	for _, item := range c.Items {
		p.newline()
		p.words(item.Patterns, " | ")
		if p.write(")"); item.Body == nil {
			p.write("\n")
			p.newline()
		} else {
			p.block(item.Body, false)
		}
		p.write(item.End)
	}
	p.indent--
	p.newline()
	p.write("esac")
}

func (c *Arithmetic) print(p *printer) { p.write("((", c.Expression.Raw, "))") }

func (c *Test) print(p *printer) {
	p.write("[[ ")
	p.test(c)
	p.write(" ]]")
}

func (p *printer) test(t *Test) {
	switch {
	case len(t.Words) == 1:
		p.write(t.Op, " ", t.Words[0].Raw)
	case len(t.Words) == 2:
		p.words(t.Words, " "+t.Op+" ")
	case len(t.Terms) == 1:
		p.write(t.Op, " ")
		if p.test(t.Terms[0]); t.Op == "(" {
			p.write(" )")
		}
	default:
		for i, term := range t.Terms {
			if i > 0 {
				p.write(" ", t.Op, " ")
			}
			p.test(term)
		}
	}
}

// Head returns the command as BASH_COMMAND shows it, which for a loop or a case is up to its body.
func (s *Stmt) Head() string {
	switch c := s.Command.(type) {
	case *For:
		return c.Head()
	case *Case:
		return "case " + c.Word.Raw + " in "
	}
	return s.String()
}
