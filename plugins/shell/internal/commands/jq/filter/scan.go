package filter

import (
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// maxNesting bounds how deeply a filter nests. Each operator of a chain counts as a level.
const maxNesting = 5000

// parser scans, parses and resolves names in one pass.
type parser struct {
	machine *machine
	source  string
	at      int
	depth   int
	visible *symbol
	// yq is set for yq's grammar, and builtin for source that sees only jq's own built-ins.
	yq, builtin bool
	// replaces is set if the next definition is not recursive, so that its name means the built-in that it replaces.
	replaces bool
}

// symbol is a link in the chain of what is in scope: "$x", "*label" or "f/arity".
type symbol struct {
	parent     *symbol
	text       string
	name       *name
	definition *definition
}

func (p *parser) lookup(text string) *symbol {
	for s := p.visible; s != nil; s = s.parent {
		if s.text == text {
			return s
		}
	}
	return nil
}

func (p *parser) declare(text string) *name {
	p.visible = &symbol{parent: p.visible, text: text, name: &name{text}}
	return p.visible.name
}

// mark returns a function that restores the present scope and nesting.
func (p *parser) mark() func() {
	visible, depth := p.visible, p.depth
	p.deeper()
	return func() { p.visible, p.depth = visible, depth }
}

func (p *parser) deeper() {
	if p.depth++; p.depth > maxNesting {
		p.fail("filter nests more than %d levels deep", maxNesting)
	}
}

func (p *parser) fail(format string, args ...any) {
	panic(abort{&CompileError{fmt.Sprintf(format, args...), p.at}})
}

func (p *parser) unexpected(expecting string) {
	found := "'" + p.peek() + "'"
	switch token := p.peek(); {
	case token == "":
		found = "end of file"
	case isKeyword(token):
		found = token
	case isLetter(token[0]):
		found = "IDENT"
	}
	if expecting != "" {
		found += ", expecting " + expecting
	}
	p.fail("syntax error, unexpected %s (Unix shell quoting issues?)", found)
}

// peek skips space and comments, and returns the next word or operator.
func (p *parser) peek() string {
	rest := strings.TrimLeft(p.source[p.at:], " \t\r\n")
	for strings.HasPrefix(rest, "#") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeft(rest, " \t\r\n")
	}
	p.at = len(p.source) - len(rest)
	if rest == "" {
		return ""
	}
	if isLetter(rest[0]) {
		return rest[:chars.Span(rest, chars.IsWord)]
	}
	for _, operator := range [...]string{"//=", "|=", "+=", "-=", "*=", "/=", "%=", "==", "!=", "<=", ">=", "//", ".."} {
		if strings.HasPrefix(rest, operator) {
			return operator
		}
	}
	return rest[:1]
}

func (p *parser) accept(token string) bool {
	found := p.peek() == token
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.unexpected("'" + token + "'")
	}
}

func (p *parser) atWord() bool { return p.peek() != "" && isLetter(p.peek()[0]) }

func (p *parser) word() string {
	if !p.atWord() {
		p.unexpected("")
	}
	return p.take(chars.IsWord)
}

func (p *parser) take(in func(byte) bool) string {
	rest := p.source[p.at:]
	n := chars.Span(rest, in)
	p.at += n
	return rest[:n]
}

// byteAt returns the byte that is offset bytes ahead, or 0.
func (p *parser) byteAt(offset int) byte {
	if p.at+offset < len(p.source) {
		return p.source[p.at+offset]
	}
	return 0
}

func (p *parser) number() *node {
	start := p.at
	p.take(func(c byte) bool { return chars.IsDigit(c) || c == '.' })
	if sign := p.byteAt(1); p.byteAt(0)|0x20 == 'e' && (chars.IsDigit(sign) || sign == '+' || sign == '-') {
		p.at += 2
		p.take(chars.IsDigit)
	}
	n, ok := value.ParseNumber(p.source[start:p.at])
	if !ok {
		p.fail("Invalid numeric literal %s", p.source[start:p.at])
	}
	return newConstant(n)
}

// text parses a string, whose interpolations pass through the named format.
func (p *parser) text(format string) *node {
	p.expect(`"`)
	var parts []*node
	for start := p.at; ; p.at++ {
		interpolated := p.byteAt(0) == '\\' && p.byteAt(1) == '('
		switch {
		case p.at >= len(p.source):
			p.at = len(p.source)
			p.unexpected(`'"'`)
		case interpolated:
			parts = append(parts, p.literalText(start))
			p.at += 2
			parts = append(parts, newNode(pipe, p.pipe(), p.format(format)))
			p.expect(")")
			start = p.at
			p.at--
		case p.byteAt(0) == '\\':
			p.at++
		case p.byteAt(0) == '"':
			parts = append(parts, p.literalText(start))
			p.at++
			if len(parts) == 1 {
				return parts[0]
			}
			return newApply(concatenate, parts...)
		}
	}
}

func (p *parser) literalText(start int) *node {
	raw := p.source[start:p.at]
	text, err := value.Unescape(raw)
	if err != nil && p.yq { // There a backslash that starts no escape stands for itself, as in "\d+".
		text = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `\r`, "\r").Replace(raw)
	} else if err != nil {
		p.fail("%s (while parsing '\"%s\"')", err, raw)
	}
	return newConstant(value.Repair(text))
}

func isKeyword(word string) bool {
	switch word {
	case "def", "if", "then", "elif", "else", "end", "as", "reduce", "foreach", "try", "catch", "label", "and", "or",
		"import", "include", "module":
		return true
	}
	return false
}

func isLetter(c byte) bool { return chars.IsLetter(c) || c == '_' }
