package syntax

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

const specialParameters = "@*#?-$!"

// dollar reads what a '$' starts.
func (p *Parser) dollar(pl place) Part {
	p.enter()
	defer p.leave()
	start := p.pos
	p.pos++
	p.skipContinuations()
	switch c := p.peek(); {
	case c == '{':
		return p.braced(start, pl)
	case c == '(':
		if text, ok := p.doubleParentheses(); ok {
			return &Arithmetic{p.arithmetic(text)}
		}
		return &CommandSubstitution{p.substitution()}
	case c == '[':
		end := Closer(p.src[p.pos:])
		if end < 0 {
			p.unclosed("]", p.currentLine())
		}
		expression := p.arithmetic(p.src[p.pos+1 : p.pos+end])
		p.pos += end + 1
		return &Arithmetic{expression}
	case c == '\'' && pl <= inQuotedOperand && pl != inDoubleQuotes:
		return p.ansiQuoted()
	case c == '"' && pl <= inQuotedOperand && pl != inDoubleQuotes:
		return p.doubleQuoted(pl)
	case chars.IsDigit(c):
		p.pos++
		return &Parameter{Name: p.src[p.pos-1 : p.pos]}
	}
	if parameter := p.parameterName(); parameter != nil {
		return parameter
	}
	return &Literal{"$", pl.quoted()}
}

// parameterName reads a name, a number or a special parameter, or returns nil.
func (p *Parser) parameterName() *Parameter {
	text := p.src[p.pos:]
	n := max(NameLength(text), digitsLength(text))
	if n == 0 && strings.IndexByte(specialParameters, p.peek()) < 0 {
		return nil
	}
	parameter := &Parameter{Name: text[:max(n, 1)]}
	if text[0] == '@' || text[0] == '*' {
		parameter.All = text[0]
	}
	p.pos += len(parameter.Name)
	for n > 0 && p.at("\\\n") {
		p.skipContinuations()
		more := NameLength("_"+p.src[p.pos:p.pos+lineLength(p.src[p.pos:])]) - 1
		parameter.Name += p.src[p.pos : p.pos+more]
		p.pos += more
	}
	return parameter
}

// braced reads ${...}, which began at start.
func (p *Parser) braced(start int, pl place) Part {
	line := p.currentLine()
	p.pos++
	p.skipContinuations()
	parameter := p.bracedName()
	valid := parameter != nil && p.operator(parameter, pl) && p.peek() == '}'
	if !valid {
		p.parts(inOperand, nil)
	}
	if !p.accept("}") {
		p.unclosed("}", line)
	}
	if !valid {
		return &Invalid{p.src[start:p.pos] + ": bad substitution"}
	}
	return parameter
}

// bracedName reads a parameter with its prefix and subscript, or returns nil.
func (p *Parser) bracedName() *Parameter {
	prefix, next := p.peek(), p.peekAt(1)
	// In ${#-1} and ${!:-x}, the first character is the parameter.
	prefixed := (prefix == '#' || prefix == '!') && (NameLength(p.src[p.pos+1:]) > 0 || chars.IsDigit(next) ||
		strings.IndexByte(specialParameters, next) >= 0 && (p.peekAt(2) == '}' || prefix == '!' && next != '-'))
	if prefixed {
		p.pos++
	}
	parameter := p.parameterName()
	if parameter == nil {
		return nil
	}
	parameter.Length, parameter.Indirect = prefixed && prefix == '#', prefixed && prefix == '!'
	if p.peek() == '[' && IsName(parameter.Name) && !p.subscript(parameter) {
		return nil
	}
	return parameter
}

func (p *Parser) subscript(parameter *Parameter) bool {
	end := Closer(p.src[p.pos:])
	if end < 0 {
		p.unclosed("]", p.currentLine())
	}
	if end == 1 {
		return false
	}
	if text := p.src[p.pos+1 : p.pos+end]; text == "@" || text == "*" {
		parameter.All = text[0]
	} else {
		parameter.Index = p.within(text, p.currentLine()).deferredWord(inSubscript)
	}
	p.pos += end + 1
	return true
}

// ParseParameter parses the name, or name[subscript], that an indirect expansion leads to. It may return nil.
func ParseParameter(text string) *Parameter {
	if text == "" || text[0] == '!' && text != "!" || text[0] == '#' && text != "#" {
		return nil
	}
	word, err := ParseSubscript("${" + text + "}")
	if err != nil || len(word.Parts) != 1 {
		return nil
	}
	if parameter, ok := word.Parts[0].(*Parameter); ok && parameter.Op == "" {
		return parameter
	}
	return nil
}

// operator reads what follows the parameter, and reports whether it is valid.
func (p *Parser) operator(parameter *Parameter, pl place) bool {
	c := p.peek()
	if c == '}' || parameter.Length {
		return true
	}
	bare := IsName(parameter.Name) && parameter.Index == nil && parameter.All == 0
	if bare && parameter.Indirect && (p.at("*}") || p.at("@}")) {
		parameter.Op, parameter.All = "names", c
		p.pos++
		return true
	}
	if parameter.Colon = c == ':' && strings.IndexByte("-=?+", p.peekAt(1)) >= 0; parameter.Colon {
		p.pos++
		c = p.peek()
	}
	take := func(n int) { parameter.Op, p.pos = p.src[p.pos:p.pos+n], p.pos+n }
	switch c {
	case '-', '=', '?', '+':
		if take(1); pl.quoted() {
			parameter.Arg = p.wordIn(inQuotedOperand)
		} else if parameter.Arg = p.wordIn(inOperand); pl == inAssignment || c == '=' {
			parameter.Arg.markTildes(inAssignment)
			parameter.Arg.Text, parameter.Arg.Plain = plainText(parameter.Arg.Parts)
		}
	case '#', '%', '^', ',', '~':
		take(1 + count(p.peekAt(1) == c))
		parameter.Arg = p.wordIn(inOperand)
	case '/':
		take(1 + count(strings.IndexByte("/#%", p.peekAt(1)) >= 0))
		p.search(parameter)
	case ':':
		if take(1); p.peek() == '}' {
			return false
		}
		if parameter.Arg = p.wordIn(inOffset); p.accept(":") {
			parameter.Arg2 = p.wordIn(inOffset)
		}
	case '@':
		if p.peekAt(1) == '}' || p.pos+1 == len(p.src) {
			return false
		}
		take(2)
	default:
		return false
	}
	return true
}

func (p *Parser) search(parameter *Parameter) {
	start := p.pos
	slash := parameter.Op == "//" && p.accept("/")
	if parameter.Arg = p.wordIn(inSearch); slash {
		parameter.Arg = &Word{Raw: p.src[start:p.pos], Parts: append([]Part{&Literal{Text: "/"}}, parameter.Arg.Parts...)}
	}
	if p.accept("/") {
		parameter.Arg2 = p.wordIn(inOperand)
	}
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
