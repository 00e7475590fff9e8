package syntax

import (
	"slices"
	"strings"
)

// simple reads a simple command or a name() function definition, if one starts here.
func (p *Parser) simple(stmt *Stmt) bool {
	command := &Simple{}
	stmt.Command = command
	declares, takesArrays := false, false
	for {
		if p.chainAliases(); len(command.Words) == 0 {
			p.expandAliases()
		}
		if p.redirect(stmt) {
			continue
		}
		if !p.atWord() {
			break
		}
		if len(command.Words) > 0 {
			word := p.argument(declares, takesArrays)
			word.Element = command.Words[0].Raw == "unset" && isElement(word.Raw)
			// Bash gives a command the line that it is on when it knows that this is no function's definition.
			if command.Words = append(command.Words, word); len(command.Words) == 2 && command.Assigns == nil {
				stmt.Line = p.currentLine()
			}
			continue
		}
		if assign := p.assignment(NameLength(p.src[p.pos:])); assign != nil {
			if command.Assigns = append(command.Assigns, assign); len(command.Assigns) == 1 {
				stmt.Line = p.currentLine()
			}
			continue
		}
		name := p.word()
		command.Words = append(make([]*Word, 0, 4), name)
		switch name.Raw {
		case "declare", "typeset", "local", "export", "readonly", "alias":
			declares, takesArrays = true, true
		case "eval", "let":
			takesArrays = true
		}
	}
	if p.peek() == '(' && len(command.Words) == 1 && command.Assigns == nil && stmt.Redirects == nil {
		p.pos++
		p.expect(")")
		stmt.Command = p.function(command.Words[0])
	}
	return command.Words != nil || command.Assigns != nil || stmt.Redirects != nil
}

func (p *Parser) argument(declares, takesArrays bool) *Word {
	start := p.pos
	word := p.word()
	if !takesArrays {
		return word
	}
	valueAt := assignmentLength(word.Raw, NameLength(word.Raw))
	word.Assignment = declares && valueAt > 0
	if valueAt != len(word.Raw) || p.peek() != '(' {
		return word
	}
	if !declares {
		end := Closer(p.src[p.pos:])
		if end < 0 {
			p.unclosed(")", p.currentLine())
		}
		// Each piece is read once, or nested ones would take exponential time.
		elements := p.within(p.src[p.pos:p.pos+end+1], p.line).parts(inArithmetic, nil)
		p.pos += end + 1
		parts := slices.Concat(word.Parts, elements, p.word().Parts)
		return &Word{Raw: p.src[start:p.pos], Parts: []Part{&DoubleQuoted{parts}}}
	}
	word.Array = p.array()
	word.Raw, word.Plain = word.Raw+word.Array.String(), false
	return word
}

// isElement reports whether raw has the form name[subscript], with the name and brackets unquoted.
func isElement(raw string) bool {
	n := NameLength(raw)
	return n > 0 && strings.HasPrefix(raw[n:], "[") && n+Closer(raw[n:]) == len(raw)-1
}

// AsAssign returns the assignment that a word would be in front of a command, or nil.
func (w *Word) AsAssign() (assign *Assign) {
	defer catch(new(error))
	if n := NameLength(w.Raw); n > 0 {
		return NewParser(w.Raw, 1).assignment(n)
	}
	return nil
}

// assignmentLength returns the length of the name[index]+= that text starts with, or zero.
func assignmentLength(text string, nameLength int) int {
	n := nameLength
	if n > 0 && n < len(text) && text[n] == '[' {
		n += Closer(text[n:]) + 1
	}
	return operatorEnd(text, n)
}

// operatorEnd returns the offset after the = or += at offset n, or zero.
func operatorEnd(text string, n int) int {
	switch {
	case n > 0 && strings.HasPrefix(text[n:], "="):
		return n + 1
	case n > 0 && strings.HasPrefix(text[n:], "+="):
		return n + 2
	}
	return 0
}

// assignment reads one whose name has the given length, which is zero in an array. It returns nil if there is none.
func (p *Parser) assignment(nameLength int) *Assign {
	start, text := p.pos, p.src[p.pos:]
	end := nameLength
	if p.peekAt(end) == '[' && nameLength > 0 {
		closer := Closer(text[end:])
		if closer < 0 {
			p.unclosed("]", p.currentLine())
		}
		end += closer + 1
	}
	if operatorEnd(text, end) == 0 {
		return nil
	}
	assign := p.assignmentTo(nameLength, end)
	if p.peek() == '(' && assign.Value.Raw == "" {
		head := p.src[start:p.pos]
		assign.Value, assign.Array = nil, p.array()
		assign.Raw = head + assign.Array.String()
		if p.atWord() { // Text after the ')' makes all of it a string.
			rest := p.word()
			parts := append([]Part{&Literal{Text: assign.Array.String()}}, rest.Parts...)
			assign.Value, assign.Array, assign.Raw = &Word{Parts: parts}, nil, assign.Raw+rest.Raw
		}
	}
	return assign
}

// assignmentTo reads an assignment whose name and subscript end at the given offsets from here.
func (p *Parser) assignmentTo(nameEnd, indexEnd int) *Assign {
	start, text := p.pos, p.src[p.pos:]
	assign := &Assign{Name: text[:nameEnd], Append: text[indexEnd] == '+'}
	if indexEnd > nameEnd {
		assign.Index = p.within(text[nameEnd+1:indexEnd-1], p.currentLine()).wordIn(inSubscript)
	}
	p.pos += operatorEnd(text, indexEnd)
	assign.Value = p.wordIn(inAssignment)
	assign.Raw = p.src[start:p.pos]
	return assign
}

func (p *Parser) array() *Array {
	array, line := &Array{}, p.currentLine()
	p.pos++
	for p.skipLines(); !p.accept(")"); p.skipLines() {
		if p.atEnd() {
			p.unclosed(")", line)
		}
		if p.peek() == '[' {
			end := Closer(p.src[p.pos:]) + 1
			if end == 0 {
				p.unclosed("]", line)
			}
			if operatorEnd(p.src[p.pos:], end) > 0 {
				array.Elements = append(array.Elements, p.assignmentTo(0, end))
				continue
			}
		}
		if !p.atWord() {
			mistake := p.unexpectedToken()
			mistake.Skipped, p.pos = true, p.pos+lineLength(p.src[p.pos:])
			panic(mistake)
		}
		word := p.wordIn(inElement)
		array.Elements = append(array.Elements, &Assign{Raw: word.Raw, Value: word})
	}
	return array
}

// ParseArray parses text of the form (elements).
func ParseArray(text string) (array *Array, err error) {
	defer catch(&err)
	p := NewParser(text, 1)
	if array = p.array(); !p.atEnd() {
		p.unexpected()
	}
	return array, nil
}

// String returns the array as the shell prints it.
func (a *Array) String() string {
	words := make([]string, len(a.Elements))
	for i, element := range a.Elements {
		words[i] = element.Raw
	}
	return "(" + strings.Join(words, " ") + ")"
}
