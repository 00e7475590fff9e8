package syntax

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// MaxDepth is how deeply commands, expansions and tests may nest.
const MaxDepth = 400

// Error is a mistake in the source.
type Error struct {
	Line    int
	Message string
	// Context is the line that holds an unexpected token.
	Context string
	// TooDeep says that the source nests past MaxDepth.
	TooDeep bool

	// Skipped says that the parser has gone on to the end of the line, and later commands may run. Bash allows that
	// after a mistake in an array.
	Skipped bool

	unfinished bool
}

func (e *Error) Error() string { return e.Message }

// Options are the parts of a shell's state that change how it reads. They may change between commands.
type Options struct {
	ExtendedGlob bool
	// Alias returns the text that an alias stands for. It may be nil.
	Alias func(name string) (string, bool)
	// Warn receives what is odd but no error. It may be nil.
	Warn func(line int, message string)
}

// Parser reads commands from source.
type Parser struct {
	Options

	src string
	pos int
	// line is the number of the line that holds the offset counted.
	line, counted int
	// begin is where the command being read started.
	begin int

	depth         int
	substitutions int
	vainSearches  int
	hereDocuments []*Redirect
	aliases       aliasState
}

// NewParser returns a parser for source whose first line has the given number.
func NewParser(source string, line int) *Parser { return &Parser{src: source, line: line} }

// Next returns the commands up to the end of the next complete line. The error is io.EOF or an [*Error].
func (p *Parser) Next() (list List, err error) {
	defer catch(&err)
	p.startCommand()
	p.depth, p.substitutions, p.hereDocuments = 0, 0, nil
	p.skipLines()
	for !p.atEnd() {
		stmt := p.andOr()
		if stmt == nil {
			if len(list) == 0 && p.peek() == '\n' { // An alias for nothing.
				p.skipLines()
				continue
			}
			break
		}
		list = append(list, stmt)
		if !p.separator(stmt) {
			break
		}
	}
	if p.skipBlanks(); !p.atEnd() && p.peek() != '\n' {
		p.unexpected()
	}
	p.newline()
	if len(list) == 0 {
		return nil, io.EOF
	}
	return list, nil
}

// Consumed returns the text that the last call of Next read.
func (p *Parser) Consumed() string { return p.src[p.begin:p.pos] }

func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		*err = failure
	default:
		panic(failure)
	}
}

// within returns a parser for a piece of text that was cut out of the source.
func (p *Parser) within(text string, line int) *Parser {
	return &Parser{Options: p.Options, src: text, line: line, depth: p.depth}
}

func (p *Parser) currentLine() int {
	if p.pos > p.counted {
		p.line += strings.Count(p.src[p.counted:p.pos], "\n")
		p.counted = p.pos
	}
	return p.line
}

func (p *Parser) fail(format string, args ...any) {
	panic(&Error{Line: p.currentLine(), Message: fmt.Sprintf(format, args...)})
}

func (p *Parser) unclosed(closer string, line int) {
	panic(&Error{Line: line, Message: "unexpected EOF while looking for matching `" + closer + "'", unfinished: true})
}

func (p *Parser) unexpected() {
	if p.skipBlanks(); p.atEnd() {
		panic(&Error{Line: p.currentLine(), Message: "syntax error: unexpected end of file", unfinished: true})
	}
	panic(p.unexpectedToken())
}

func (p *Parser) unexpectedToken() *Error {
	line, _, _ := strings.Cut(p.src[strings.LastIndexByte(p.src[:p.pos], '\n')+1:], "\n")
	return &Error{Line: p.currentLine(), Message: "syntax error near unexpected token `" + p.token() + "'", Context: line}
}

// token names what comes next, for a message.
func (p *Parser) token() string {
	if p.peek() == '\n' {
		return "newline"
	}
	for _, op := range [...]string{";;&", ";;", ";&", "&&", "||", "|&", "<<<", "<<", ">>", ">&", "<&"} {
		if p.at(op) {
			return op
		}
	}
	end := p.pos + 1
	for end < len(p.src) && !isMeta(p.src[p.pos]) && !isMeta(p.src[end]) {
		end++
	}
	return p.src[p.pos:min(end, len(p.src))]
}

func (p *Parser) enter() {
	if p.depth++; p.depth > MaxDepth {
		p.tooDeep()
	}
}

func (p *Parser) tooDeep() {
	message := fmt.Sprintf("the source nests more than %d levels deep", MaxDepth)
	panic(&Error{Line: p.currentLine(), Message: message, TooDeep: true})
}

func (p *Parser) leave() { p.depth-- }

func (p *Parser) atEnd() bool { return p.pos >= len(p.src) }

func (p *Parser) peek() byte { return p.peekAt(0) }

func (p *Parser) peekAt(offset int) byte {
	if p.pos+offset < len(p.src) {
		return p.src[p.pos+offset]
	}
	return 0
}

func (p *Parser) at(text string) bool { return strings.HasPrefix(p.src[p.pos:], text) }

func (p *Parser) accept(text string) bool {
	if !p.at(text) {
		return false
	}
	p.pos += len(text)
	return true
}

func (p *Parser) expect(text string) {
	if p.skipBlanks(); !p.accept(text) {
		p.unexpected()
	}
}

func (p *Parser) skipContinuations() {
	for p.at("\\\n") {
		p.pos += 2
	}
}

// skipBlanks skips spaces, line continuations and a comment.
func (p *Parser) skipBlanks() {
	for {
		switch c := p.peek(); {
		case c == ' ' || c == '\t':
			p.pos++
		case c == '\\' && p.peekAt(1) == '\n':
			p.pos += 2
		case c == '#':
			p.pos += lineLength(p.src[p.pos:])
		case p.peekAt(1) == '\\' && p.peekAt(2) == '\n' && isOperator(c) && isOperator(p.peekAt(3)):
			p.replace(p.pos+1, 2, "")
		default:
			return
		}
	}
}

func lineLength(text string) int {
	if i := strings.IndexByte(text, '\n'); i >= 0 {
		return i
	}
	return len(text)
}

// skipLines skips blanks and newlines.
func (p *Parser) skipLines() {
	for p.skipBlanks(); p.peek() == '\n'; p.skipBlanks() {
		p.newline()
	}
}

// newline passes the end of a line, and the here-documents that follow it.
func (p *Parser) newline() {
	p.accept("\n")
	for _, redirect := range p.hereDocuments {
		p.hereDocument(redirect)
	}
	p.hereDocuments = nil
}

// bareWord returns the next word if it has no quotes or expansions, as reserved words and aliases must not.
func (p *Parser) bareWord() string {
	p.skipBlanks()
	end := p.pos
	for ; end < len(p.src) && !isMeta(p.src[end]); end++ {
		switch p.src[end] {
		case '\\':
			rest, continued := strings.CutPrefix(p.src[end+1:], "\n")
			if !continued {
				return ""
			}
			if rest == "" || isMeta(rest[0]) {
				return p.src[p.pos:end]
			}
			p.replace(end, 2, "")
			end--
		case '\'', '"', '`', '$':
			return ""
		}
	}
	return p.src[p.pos:end]
}

func (p *Parser) acceptWord(word string) bool {
	return p.bareWord() == word && p.accept(word)
}

func (p *Parser) expectWord(word string) {
	if !p.acceptWord(word) {
		p.unexpected()
	}
}

func isMeta(c byte) bool {
	switch c {
	case ' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>':
		return true
	}
	return false
}

func isOperator(c byte) bool { return strings.IndexByte(";&|<>", c) >= 0 }

func digitsLength(text string) (n int) {
	for n < len(text) && chars.IsDigit(text[n]) {
		n++
	}
	return n
}

// NameLength returns the length of the variable name that text starts with.
func NameLength(text string) int {
	for i := range len(text) {
		if c := text[i]; !chars.IsWord(c) || i == 0 && chars.IsDigit(c) {
			return i
		}
	}
	return len(text)
}

// IsName reports whether text can name a variable.
func IsName(text string) bool { return text != "" && NameLength(text) == len(text) }

// Keywords returns the reserved words.
func Keywords() []string {
	return strings.Fields("if then else elif fi case esac for select while until do done in function time { } ! [[ ]] coproc")
}

// Closer returns the offset of the ')', ']' or '}' that matches the bracket at the start of text, or -1. It passes
// over quotes and backslashes.
func Closer(text string) int {
	opener, depth := text[0], 0
	closer := ")]}"[strings.IndexByte("([{", opener)]
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return i
			}
		case '\\':
			i++
		case '\'', '"', '`':
			for i++; i < len(text) && text[i] != c; i++ {
				if text[i] == '\\' && c != '\'' {
					i++
				}
			}
		}
	}
	return -1
}

// Complete reports whether source ends between commands, or has a mistake that no further line could mend.
func Complete(source string) bool {
	unfinished := strings.HasSuffix(source, "\\\n")
	p := NewParser(source, 1)
	p.ExtendedGlob, p.Warn = true, func(int, string) { unfinished = true }
	for {
		_, err := p.Next()
		if mistake, ok := errors.AsType[*Error](err); ok {
			return !mistake.unfinished
		}
		if err != nil {
			return !unfinished
		}
	}
}
