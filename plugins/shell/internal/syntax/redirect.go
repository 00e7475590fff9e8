package syntax

import (
	"fmt"
	"strconv"
	"strings"
)

// redirect adds the redirection that starts here, if one does.
func (p *Parser) redirect(stmt *Stmt) bool {
	fd, variable, text := -1, "", p.src[p.pos:]
	if n := digitsLength(text); n > 0 {
		number, err := strconv.ParseInt(text[:n], 10, 32)
		if err != nil {
			return false
		}
		fd, text = int(number), text[n:]
	} else if strings.HasPrefix(text, "{") {
		variable, text = descriptorVariable(text)
	}
	op := redirectOperator(text)
	if op == "" || op[0] == '&' && len(text) < len(p.src)-p.pos {
		return false
	}
	p.pos = len(p.src) - len(text) + len(op)
	redirect := &Redirect{FD: fd, Variable: variable, Op: op}
	if p.skipBlanks(); op[len(op)-1] == '&' && p.accept("-") {
		redirect.Word = literalWord("-")
	} else {
		redirect.Word = p.requiredWord()
	}
	if op == "<<" || op == "<<-" {
		p.hereDocuments = append(p.hereDocuments, redirect)
	}
	stmt.Redirects = append(stmt.Redirects, redirect)
	return true
}

// descriptorVariable cuts {name} or {name[index]} from the start of text.
func descriptorVariable(text string) (variable, rest string) {
	end := 1 + NameLength(text[1:])
	if end > 1 && strings.HasPrefix(text[end:], "[") {
		end += max(strings.IndexAny(text[end:], "] \t\n;&|()<>"), 0) + 1
	}
	if end == 1 || !strings.HasPrefix(text[end:], "}") {
		return "", text
	}
	return text[1:end], text[end+1:]
}

func redirectOperator(text string) string {
	if text == "" || text[0] != '<' && text[0] != '>' && text[0] != '&' || strings.HasPrefix(text[1:], "(") {
		return ""
	}
	for _, op := range [...]string{"<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>"} {
		if strings.HasPrefix(text, op) {
			return op
		}
	}
	return ""
}

// delimiter returns the line that ends a here-document, and whether its text is literal.
func (r *Redirect) delimiter() (line string, quoted bool) {
	raw := strings.ReplaceAll(r.Word.Raw, "\\\n", "")
	var out []byte
	var quote byte
	for i := 0; i < len(raw); i++ {
		switch c, rest := raw[i], raw[i+1:]; {
		case c == quote:
			quote = 0
		case quote == 0 && c == '$' && (strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, `"`)):
		case quote == 0 && (c == '\'' || c == '"'):
			quote, quoted = c, true
		case c == '\\' && rest != "" && (quote == 0 || quote == '"' && strings.ContainsAny(rest[:1], "\"$`\\")):
			i++
			out, quoted = append(out, raw[i]), true
		default:
			out = append(out, c)
		}
	}
	return string(out), quoted
}

func (p *Parser) hereDocument(redirect *Redirect) {
	delimiter, quoted := redirect.delimiter()
	first := p.currentLine()
	var body strings.Builder
	for {
		if p.atEnd() {
			p.warn("here-document at line %d delimited by end-of-file (wanted `%s')", max(first-1, 1), delimiter)
			break
		}
		for redirect.Op == "<<-" && p.peek() == '\t' {
			p.pos++
		}
		if p.substitutions > 0 && p.at(delimiter) && p.peekAt(len(delimiter)) == ')' {
			p.pos += len(delimiter)
			break
		}
		line := p.hereLine(!quoted)
		if line == delimiter {
			break
		}
		body.WriteString(line)
		body.WriteByte('\n')
	}
	if quoted {
		redirect.Body = literalWord(body.String())
	} else {
		redirect.Body = p.within(body.String(), first).deferredWord(inHereDocument)
	}
}

// hereLine reads a line, and if joins is set, those that a final backslash continues it on.
func (p *Parser) hereLine(joins bool) string {
	var joined []byte
	for {
		line := p.src[p.pos : p.pos+lineLength(p.src[p.pos:])]
		p.pos += len(line)
		if !p.accept("\n") || !joins || (len(line)-len(strings.TrimRight(line, `\`)))%2 == 0 {
			return string(joined) + line
		}
		joined = append(joined, line[:len(line)-1]...)
	}
}

func (p *Parser) warn(format string, args ...any) {
	if p.Warn != nil {
		p.Warn(p.currentLine(), fmt.Sprintf(format, args...))
	}
}
