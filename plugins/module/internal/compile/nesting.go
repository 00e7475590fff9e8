package compile

import "bytes"

const (
	// MaxNesting is how deeply brackets may nest in a request's source.
	MaxNesting = 1000
	// maxConstructs bounds esbuild's recursion, which has no limit of its own and would overflow Go's stack.
	maxConstructs = 10_000
)

// Nesting returns how deeply a source's brackets nest.
func Nesting(text []byte) int { return measure(text).brackets }

// depth holds the greatest depths in a source.
type depth struct {
	brackets int
	// constructs counts all that may be unfinished at one point, since a parser also recurses on "!!!x", "a=>a=>a"
	// and "if(a)if(a)". It errs on the high side.
	constructs int
}

// level counts what is unfinished inside one pair of brackets.
type level struct {
	template bool
	head     bool // It follows if, for, while or with, so a statement comes after it.
	// operators lasts until a comma, and statements until the statement ends.
	operators, statements int
}

// gauge measures source with as little lexing as it takes to skip strings and comments.
type gauge struct {
	text    []byte
	at      int
	levels  []level
	open    int  // The sum over levels, and one for each.
	operand bool // The last token may end an expression.
	ended   bool // The statement has ended, unless the next token carries it on.
	head    bool // The last token opened an if or a loop.
	deepest depth
}

func measure(text []byte) depth {
	g := gauge{text: text, levels: make([]level, 1, 32)}
	for g.at < len(text) && g.deepest.constructs <= 10*maxConstructs {
		g.token()
		g.deepest = depth{max(g.deepest.brackets, len(g.levels)-1), max(g.deepest.constructs, g.open)}
	}
	return g.deepest
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

func (g *gauge) top() *level { return &g.levels[len(g.levels)-1] }

func (g *gauge) count(counter *int) {
	*counter++
	g.open++
}

func (g *gauge) forget(counter *int) {
	g.open -= *counter
	*counter = 0
}

func (g *gauge) token() {
	c := g.text[g.at]
	switch rest := g.text[g.at:]; {
	case c <= ' ':
		g.at++
		g.ended = g.ended || c == '\n' && g.operand
	case bytes.HasPrefix(rest, []byte("//")):
		g.skipTo("\n", 0)
	case bytes.HasPrefix(rest, []byte("/*")):
		g.at += 2
		g.skipTo("*/", 2)
	case isWordByte(c):
		g.word()
	default:
		g.at++
		g.punctuator(c)
	}
}

func (g *gauge) skipTo(end string, past int) {
	if i := bytes.Index(g.text[g.at:], []byte(end)); i >= 0 {
		g.at += i + past
	} else {
		g.at = len(g.text)
	}
}

func (g *gauge) word() {
	start := g.at
	for g.at < len(g.text) && isWordByte(g.text[g.at]) {
		g.at++
	}
	word, top, ended := g.text[start:g.at], g.top(), g.ended
	g.ended, g.operand = false, false
	switch string(word) {
	case "else":
		g.count(&top.statements)
		return
	case "in", "instanceof", "as", "satisfies", "extends":
		g.count(&top.operators)
		return
	}
	if ended {
		g.forget(&top.operators)
		g.forget(&top.statements)
	}
	switch string(word) {
	case "if", "for", "while", "do", "with":
		g.count(&top.statements)
		g.head = true
	case "return", "typeof", "void", "delete", "new", "await", "yield", "case", "throw", "of", "keyof", "readonly":
		g.count(&top.operators)
	default:
		g.operand = true
	}
}

func (g *gauge) punctuator(c byte) {
	top, afterOperand, head := g.top(), g.operand, g.head
	g.ended, g.operand, g.head = false, false, false
	switch c {
	case '(', '[', '{':
		g.count(&top.operators)
		g.push(level{head: head && c == '('})
	case ')', ']', '}':
		g.close(c)
	case ',':
		g.forget(&top.operators)
	case ';':
		g.forget(&top.operators)
		g.ended = true
	case '<':
		g.count(&top.statements) // Type arguments nest across commas.
	case '"', '\'':
		g.skipQuoted(c)
	case '`':
		g.count(&top.operators)
		g.templateText()
	case '/':
		if g.count(&top.operators); !afterOperand {
			g.skipQuoted(c)
		}
	default:
		g.count(&top.operators)
	}
}

func (g *gauge) push(l level) {
	g.levels = append(g.levels, l)
	g.open++
}

func (g *gauge) close(bracket byte) {
	g.operand = true
	if len(g.levels) == 1 {
		return
	}
	closed := *g.top()
	g.levels = g.levels[:len(g.levels)-1]
	g.open -= 1 + closed.operators + closed.statements
	switch {
	case closed.template:
		g.templateText()
	case bracket == '}':
		g.ended = true
	case closed.head:
		g.operand = false
	}
}

// skipQuoted passes a string or a regular expression. Neither spans lines, which limits the harm of a wrong guess.
func (g *gauge) skipQuoted(quote byte) {
	g.operand = true
	for inClass := false; g.at < len(g.text) && g.text[g.at] != '\n'; {
		c := g.text[g.at]
		switch g.at++; {
		case c == '\\':
			g.at = min(g.at+1, len(g.text))
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			return
		}
	}
}

func (g *gauge) templateText() {
	for g.at < len(g.text) {
		c := g.text[g.at]
		switch g.at++; {
		case c == '\\':
			g.at = min(g.at+1, len(g.text))
		case c == '`':
			g.operand = true
			return
		case c == '$' && g.at < len(g.text) && g.text[g.at] == '{':
			g.at++
			g.operand = false
			g.push(level{template: true})
			return
		}
	}
}
