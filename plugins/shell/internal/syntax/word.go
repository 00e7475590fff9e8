package syntax

import (
	"errors"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
)

// place is where a word stands, which decides what ends it and how its quotes read.
type place int

const (
	inCommand    place = iota // Ends at a metacharacter, as do the next two.
	inElement                 // An element of an array.
	inAssignment              // The value of an assignment.
	inRegex                   // After =~, where '|' and anything in parentheses belong to the word.
	inSubscript               // All of the text.
	inOperand                 // In ${name#...}, up to '}'.
	inSearch                  // In ${name/...}, up to '/' or '}'.

	// The rest read as if in double quotes.
	inDoubleQuotes
	inQuotedOperand // In "${name:-...}", up to '}'.
	inInnerQuotes   // In "${name:-"..."}", where a backslash quotes anything.
	inOffset        // In ${name:...}, up to ':' or '}'.
	inArithmetic    // All of the text.
	inHereDocument  // All of the text, in which '"' means nothing.
)

func (pl place) quoted() bool { return pl >= inDoubleQuotes }

// escapable reports whether a backslash quotes c.
func (pl place) escapable(c byte) bool {
	return !pl.quoted() || pl == inInnerQuotes || c == '$' || c == '`' || c == '\\' ||
		c == '"' && pl != inHereDocument || c == '}' && pl == inQuotedOperand
}

func literalWord(text string) *Word {
	return &Word{Raw: text, Parts: []Part{&Literal{text, true}}, Plain: true, Text: text}
}

func (p *Parser) atWord() bool {
	return !p.atEnd() && (!isMeta(p.peek()) || p.at("<(") || p.at(">("))
}

func (p *Parser) word() *Word { return p.wordIn(inCommand) }

func (p *Parser) requiredWord() *Word {
	if p.skipBlanks(); !p.atWord() {
		p.unexpected()
	}
	return p.word()
}

func (p *Parser) arithmetic(text string) *Word {
	return p.within(text, p.currentLine()).deferredWord(inArithmetic)
}

func (p *Parser) wordIn(pl place) *Word {
	word, start := &Word{}, p.pos
	if pl <= inElement {
		word.Parts = p.parts(pl, &word.Braces)
	} else {
		word.Parts = p.parts(pl, nil)
	}
	word.Raw = p.src[start:p.pos]
	if len(word.Braces) < 3 && (len(word.Braces) < 2 || !strings.Contains(word.Raw, "..")) {
		word.Braces = nil
	}
	if !pl.quoted() && pl != inSubscript && strings.Contains(word.Raw, "~") {
		word.markTildes(pl)
	}
	word.Text, word.Plain = plainText(word.Parts)
	word.Plain = word.Plain && word.Braces == nil
	return word
}

// deferredWord reads all of the text. Its mistakes count only if it is expanded.
func (p *Parser) deferredWord(pl place) *Word {
	word, err := p.tryWord(pl)
	if mistake := (*Error)(nil); errors.As(err, &mistake) {
		if mistake.TooDeep {
			panic(mistake)
		}
		return &Word{Raw: p.src, Parts: []Part{&Invalid{mistake.Message}}}
	}
	return word
}

func (p *Parser) tryWord(pl place) (word *Word, err error) {
	defer catch(&err)
	return p.wordIn(pl), nil
}

// ParseWord parses what a brace expansion made of a word.
func ParseWord(text string) (*Word, error) {
	p := &Parser{Options: Options{ExtendedGlob: true}, src: text}
	word, err := p.tryWord(inElement)
	if err == nil {
		word.Braces = nil
	}
	return word, err
}

// ParseSubscript parses what stands between the brackets of name[...].
func ParseSubscript(text string) (*Word, error) { return NewParser(text, 1).tryWord(inSubscript) }

// ParseText parses text that expands as a here-document does, such as a prompt.
func ParseText(text string) (*Word, error) { return NewParser(text, 1).tryWord(inHereDocument) }

func plainText(parts []Part) (string, bool) {
	if len(parts) != 1 {
		return "", false
	}
	switch part := parts[0].(type) {
	case *Literal:
		return part.Text, part.Quoted || part.Text == "[" || !strings.ContainsAny(part.Text, "*?[(")
	case *DoubleQuoted:
		if len(part.Parts) == 0 {
			return "", true
		}
		return plainText(part.Parts)
	}
	return "", false
}

// wordState is what is open at some point of a word.
type wordState struct {
	// parentheses counts those of an extended glob, a regular expression or an offset.
	parentheses int
	// conditionals counts the '?' of an offset that still lack their ':'.
	conditionals int
	// singleQuoted says that a '}' is hidden by single quotes, which are themselves text.
	singleQuoted bool
}

// parts reads up to the end of the word, and adds the offsets of any brace expansion to braces.
func (p *Parser) parts(pl place, braces *[]int) (parts []Part) {
	var state wordState
	start, run := p.pos, p.pos
	flush := func(end int) {
		if end > run {
			parts = append(parts, &Literal{p.src[run:end], pl.quoted()})
		}
	}
	for !p.atEnd() {
		c, here := p.src[p.pos], p.pos
		if c|0x20 >= 'a' && c|0x20 <= 'z' {
			p.pos++
			continue
		}
		if part, ok := p.specialPart(pl); ok {
			if flush(here); part != nil {
				parts = append(parts, part)
			}
			run = p.pos
			continue
		}
		if p.endsWord(pl, &state, run) {
			break
		}
		if braces != nil && (c == '{' || len(*braces) > 0 && (c == ',' || c == '}')) {
			*braces = append(*braces, here-start)
		}
		p.pos++
	}
	if state.parentheses > 0 && pl != inOffset {
		p.unclosed(")", p.currentLine())
	}
	flush(p.pos)
	return parts
}

// endsWord decides on the next character, which is no quote or expansion. Literal text began at run.
func (p *Parser) endsWord(pl place, state *wordState, run int) bool {
	c := p.src[p.pos]
	switch pl {
	case inCommand, inElement, inAssignment, inRegex:
		afterGlob := p.ExtendedGlob && p.pos > run && strings.IndexByte("?*+@!", p.src[p.pos-1]) >= 0
		switch {
		case c == '(' && (pl == inRegex || state.parentheses > 0 || afterGlob):
			state.parentheses++
		case c == ')' && state.parentheses > 0:
			state.parentheses--
		default:
			return state.parentheses == 0 && isMeta(c) && (c != '|' || pl != inRegex)
		}
	case inOperand:
		return c == '}'
	case inSearch:
		return c == '}' || c == '/'
	case inDoubleQuotes, inInnerQuotes:
		return c == '"'
	case inQuotedOperand:
		state.singleQuoted = state.singleQuoted != (c == '\'')
		return c == '}' && !state.singleQuoted
	case inOffset:
		switch {
		case c == '?':
			state.conditionals++
		case c == ':' && state.conditionals > 0:
			state.conditionals--
		default:
			return c == ':' || c == '}'
		}
	}
	return false
}

// specialPart reads the quote or expansion that starts here, if one does. A line continuation gives a nil part.
func (p *Parser) specialPart(pl place) (part Part, ok bool) {
	switch c := p.src[p.pos]; {
	case c == '\\' && p.peekAt(1) == '\n':
		p.pos += 2
		return nil, true
	case c == '\\' && p.pos+1 < len(p.src) && pl.escapable(p.peekAt(1)):
		p.pos += 2
		return &Literal{p.src[p.pos-1 : p.pos], true}, true
	case pl == inQuotedOperand && p.accept(`\'`):
		return &Literal{`\'`, true}, true
	case c == '\'' && !pl.quoted():
		text, _, closed := strings.Cut(p.src[p.pos+1:], "'")
		if !closed {
			p.unclosed("'", p.currentLine())
		}
		p.pos += len(text) + 2
		return &Literal{text, true}, true
	case c == '"' && pl != inDoubleQuotes && pl != inInnerQuotes && pl != inHereDocument:
		return p.doubleQuoted(pl), true
	case c == '`':
		return p.backquoted(pl), true
	case c == '$':
		return p.dollar(pl), true
	case (c == '<' || c == '>') && p.peekAt(1) == '(' && (pl <= inAssignment || pl == inOperand):
		p.pos++
		return &ProcessSubstitution{p.substitution(), c == '>'}, true
	}
	return nil, false
}

func (p *Parser) doubleQuoted(outer place) Part {
	line, inner := p.currentLine(), inDoubleQuotes
	if p.pos++; outer == inQuotedOperand {
		inner = inInnerQuotes
	}
	parts := p.parts(inner, nil)
	if !p.accept(`"`) {
		p.unclosed(`"`, line)
	}
	return &DoubleQuoted{parts}
}

// quotedUntil reads from an opening quote to the next that has no backslash, and returns what is between them.
func (p *Parser) quotedUntil() string {
	quote := p.src[p.pos]
	for end := p.pos + 1; end < len(p.src); end++ {
		switch p.src[end] {
		case '\\':
			end++
		case quote:
			text := p.src[p.pos+1 : end]
			p.pos = end + 1
			return text
		}
	}
	p.unclosed(string(quote), p.currentLine())
	return ""
}

func (p *Parser) backquoted(pl place) Part {
	text := p.quotedUntil()
	source := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && (strings.IndexByte("$`\\", text[i+1]) >= 0 || text[i+1] == '"' && pl == inDoubleQuotes) {
			i++
		}
		source = append(source, text[i])
	}
	return &Backquoted{string(source)}
}

func (p *Parser) ansiQuoted() Part {
	decoded, _ := escape.ANSIC.Append(nil, p.quotedUntil())
	text, _, _ := strings.Cut(string(decoded), "\x00")
	return &Literal{text, true}
}

// substitution reads (commands).
func (p *Parser) substitution() List {
	line, outer := p.currentLine(), p.hereDocuments
	p.pos++
	p.hereDocuments = nil
	p.substitutions++
	body := p.list()
	if p.atEnd() {
		p.unclosed(")", line)
	}
	p.expect(")")
	p.substitutions--
	p.hereDocuments = append(outer, p.hereDocuments...)
	return body
}

// markTildes turns each ~user that bash expands into a Tilde: at the start, and in an assignment after '=' or ':'.
func (w *Word) markTildes(pl place) {
	assigns := pl == inAssignment
	needsEquals := pl == inCommand && assignmentLength(w.Raw, NameLength(w.Raw)) > 0
	var parts []Part
	for i, part := range w.Parts {
		literal, ok := part.(*Literal)
		if !ok || literal.Quoted {
			parts = append(parts, part)
			continue
		}
		text, run, allowed := literal.Text, 0, i == 0
		for at := range len(text) {
			if allowed && text[at] == '~' {
				length := strings.IndexAny(text[at:], "/:")
				if length < 0 && i == len(w.Parts)-1 {
					length = len(text) - at
				}
				if length > 0 {
					parts = append(appendLiteral(parts, text[run:at]), &Tilde{text[at+1 : at+length]})
					run = at + length
				}
			}
			if allowed = assigns && text[at] == ':'; needsEquals && text[at] == '=' {
				allowed, assigns, needsEquals = true, true, false
			}
		}
		parts = appendLiteral(parts, text[run:])
	}
	w.Parts = parts
}

func appendLiteral(parts []Part, text string) []Part {
	if text == "" {
		return parts
	}
	return append(parts, &Literal{Text: text})
}

// Fields splits text at blanks and removes its quotes. An expansion in it is an error.
func Fields(text string) (fields []string, err error) {
	defer catch(&err)
	p := NewParser(text, 1)
	var literal func(parts []Part) string
	literal = func(parts []Part) (text string) {
		for _, part := range parts {
			switch part := part.(type) {
			case *Literal:
				text += part.Text
			case *DoubleQuoted:
				text += literal(part.Parts)
			default:
				p.fail("expansions are not supported here")
			}
		}
		return text
	}
	for p.skipLines(); !p.atEnd(); p.skipLines() {
		fields = append(fields, literal(p.requiredWord().Parts))
	}
	return fields, nil
}
