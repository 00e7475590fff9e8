package compile

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxNesting is how deeply brackets may nest in a request's source.
	MaxNesting = 1000
	// maxConstructs bounds esbuild's recursion, which has no limit of its own and would overflow Go's stack.
	maxConstructs = 10_000
	// bytesPerConstruct is how a regular expression is counted, since it may really be a division and more code.
	bytesPerConstruct = 4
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
	// operators lasts until a comma, angles until the statement seems to end, and statements until a new one has surely begun.
	operators, angles, statements int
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
	member  bool // The last token was a dot, so a word is no keyword.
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
	case spaceLength(rest) > 0:
		g.at += spaceLength(rest)
		g.ended = g.ended || c == '\n' && g.operand
	case bytes.HasPrefix(rest, []byte("//")):
		g.skipTo(bytes.IndexFunc(rest, isLineEnd), 0)
	case bytes.HasPrefix(rest, []byte("/*")):
		g.skipTo(bytes.Index(rest[2:], []byte("*/")), len("/**/"))
	case isWordByte(c):
		g.word()
	default:
		g.at++
		g.punctuator(c)
	}
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

// spaceLength returns the length of the white space character that text starts with, or zero.
func spaceLength(text []byte) int {
	if r, size := utf8.DecodeRune(text); r <= ' ' || r == '\ufeff' || r >= utf8.RuneSelf && unicode.IsSpace(r) {
		return size
	}
	return 0
}

// skipTo goes to what a search found and some way past it, or to the end if it found nothing.
func (g *gauge) skipTo(found, past int) {
	if g.at += found + past; found < 0 {
		g.at = len(g.text)
	}
}

func (g *gauge) word() {
	start := g.at
	for g.at < len(g.text) && isWordByte(g.text[g.at]) && spaceLength(g.text[g.at:]) == 0 {
		g.at++
	}
	word, top, ended := g.text[start:g.at], g.top(), g.ended
	if g.member {
		word = nil
	}
	g.ended, g.operand, g.member = false, false, false
	switch string(word) {
	case "else":
		g.count(&top.statements)
		return
	case "in", "instanceof", "as", "satisfies", "extends", "implements":
		g.count(&top.operators)
		return
	}
	if ended {
		g.forget(&top.operators)
		g.forget(&top.angles)
	}
	switch string(word) {
	case "if", "for", "do", "with", "case":
		if ended {
			g.forget(&top.statements)
		}
		fallthrough
	case "while": // It may be the end of a do.
		g.count(&top.statements)
		g.head = string(word) != "case"
	case "return", "typeof", "void", "delete", "new", "await", "yield", "throw", "of", "keyof", "readonly",
		"function", "class":
		g.count(&top.operators)
	default:
		g.operand = true
	}
}

func (g *gauge) punctuator(c byte) {
	top, afterOperand, head, ended := g.top(), g.operand, g.head, g.ended
	g.ended, g.operand, g.head = false, false, false
	g.member = c == '#' || c == '.' && afterOperand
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
		g.count(&top.angles) // Type arguments nest across commas.
	case '"', '\'':
		g.skipQuoted(c)
	case '`':
		g.count(&top.operators)
		g.templateText()
	case '/':
		if g.count(&top.operators); !afterOperand {
			start := g.at
			g.skipQuoted(c)
			hidden := (g.at - start) / bytesPerConstruct
			top.operators, g.open = top.operators+hidden, g.open+hidden
		}
	case '!': // After an operand it is TypeScript's assertion.
		g.count(&top.operators)
		g.operand = afterOperand && !ended
	case '+', '-':
		if g.count(&top.operators); g.at < len(g.text) && g.text[g.at] == c {
			g.at++
			g.operand = afterOperand && !ended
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
	g.open -= 1 + closed.operators + closed.angles + closed.statements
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
