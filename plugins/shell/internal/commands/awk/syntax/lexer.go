package syntax

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

type class uint8

const (
	symbol class = iota // an operator, a keyword or a newline
	number
	text
	regex
	name
	callee // a name directly before "("
	builtin
	end
)

type token struct {
	class class
	text  string
	line  int
}

type lexer struct {
	source string
	at     int
	line   int
	tokens []token
}

func scan(source string) []token {
	l := lexer{source: source, line: 1}
	for l.at < len(source) {
		l.step()
	}
	l.emit(end, "")
	return l.tokens
}

func (l *lexer) emit(c class, s string) { l.tokens = append(l.tokens, token{c, s, l.line}) }

func (l *lexer) fail(format string, args ...any) {
	panic(&Error{l.line, fmt.Sprintf(format, args...)})
}

func (l *lexer) step() {
	rest := l.source[l.at:]
	switch c := rest[0]; {
	case c == ' ', c == '\t', c == '\r':
		l.at++
	case strings.HasPrefix(rest, "\\\n"), strings.HasPrefix(rest, "\\\r\n"):
		l.at += strings.IndexByte(rest, '\n') + 1
		l.line++
	case c == '#':
		comment, _, _ := strings.Cut(rest, "\n")
		l.at += len(comment)
	case c == '\n':
		l.emit(symbol, "\n")
		l.at++
		l.line++
	case c == '"':
		l.emit(text, Unescape(l.quoted()))
	case c == '/' && !l.afterOperand():
		l.regex()
	case chars.IsDigit(c), c == '.' && len(rest) > 1 && chars.IsDigit(rest[1]):
		n := NumberLength(rest)
		if len(rest) > 2 && strings.EqualFold(rest[:2], "0x") && isHex(rest[2]) {
			n = 2 + chars.Span(rest[2:], isHex)
		}
		l.emit(number, rest[:n])
		l.at += n
	case chars.IsWord(c):
		l.word(rest[:chars.Span(rest, chars.IsWord)])
	default:
		l.operator(rest)
	}
}

func (l *lexer) afterOperand() bool {
	if len(l.tokens) == 0 {
		return false
	}
	last := l.tokens[len(l.tokens)-1]
	return last.class != symbol || last.text == ")" || last.text == "]" || last.text == "++" || last.text == "--"
}

func (l *lexer) word(word string) {
	l.at += len(word)
	switch word {
	case "BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "if", "else", "while", "for", "do", "break",
		"continue", "next", "nextfile", "exit", "return", "delete", "in", "getline", "print", "printf", "switch", "case",
		"default":
		l.emit(symbol, word)
		return
	}
	switch _, _, known := arity(word); {
	case known:
		l.emit(builtin, word)
	case strings.HasPrefix(l.source[l.at:], "("):
		l.emit(callee, word)
	default:
		l.emit(name, word)
	}
}

func (l *lexer) operator(rest string) {
	for n := min(3, len(rest)); n > 0; n-- {
		switch op := rest[:n]; op {
		case "|&":
			l.fail("two-way pipes (|&) are not supported")
		case "@":
			l.fail("%s is not supported", rest[:1+chars.Span(rest[1:], chars.IsWord)])
		case "**=", "**", "+=", "-=", "*=", "/=", "%=", "^=", "==", "<=", ">=", "!=", "++", "--", "&&", "||", ">>", "!~",
			"{", "}", "(", ")", "[", "]", ";", ",", "+", "-", "*", "/", "%", "^", "!", ">", "<", "|", "?", ":", "~", "$", "=":
			l.emit(symbol, strings.Replace(op, "**", "^", 1))
			l.at += n
			return
		}
	}
	l.fail("invalid char '%c' in expression", rest[0])
}

func (l *lexer) quoted() string {
	start := l.at + 1
	for i := start; i < len(l.source) && l.source[i] != '\n'; i++ {
		switch l.source[i] {
		case '\\':
			i++
		case '"':
			l.at = i + 1
			return l.source[start:i]
		}
	}
	l.fail("unterminated string")
	return ""
}

func (l *lexer) regex() {
	start := l.at + 1
	bracket := -1 // where the members of the open bracket expression start
	for i := start; i < len(l.source) && l.source[i] != '\n'; i++ {
		switch rest := l.source[i:]; {
		case rest[0] == '\\':
			i++
		case bracket < 0 && rest[0] == '/':
			l.at = i + 1
			l.emit(regex, l.source[start:i])
			return
		case bracket < 0 && strings.HasPrefix(rest, "[^"):
			bracket = i + 2
		case bracket < 0 && rest[0] == '[':
			bracket = i + 1
		case strings.HasPrefix(rest, "[:") && strings.HasPrefix(rest[2+chars.Span(rest[2:], chars.IsWord):], ":]"):
			i += strings.IndexByte(rest, ']')
		case rest[0] == ']' && i > bracket:
			bracket = -1
		}
	}
	l.fail("unterminated regexp")
}

// Unescape replaces the escapes of a string constant.
func Unescape(s string) string {
	var out []byte
	for {
		before, after, found := strings.Cut(s, `\`)
		if !found || after == "" {
			return string(out) + s
		}
		out = append(out, before...)
		used := 1
		switch c := after[0]; {
		case c == '\n':
		case isOctal(c):
			used = chars.Span(after[:min(3, len(after))], isOctal)
			code, _ := strconv.ParseUint(after[:used], 8, 16)
			out = append(out, byte(code))
		case c == 'x' && len(after) > 1 && isHex(after[1]):
			used += chars.Span(after[1:min(3, len(after))], isHex)
			code, _ := strconv.ParseUint(after[1:used], 16, 8)
			out = append(out, byte(code))
		default:
			if i := strings.IndexByte("abfnrtv", c); i >= 0 {
				c = "\a\b\f\n\r\t\v"[i]
			}
			out = append(out, c)
		}
		s = after[used:]
	}
}

// NumberLength returns the length of the unsigned decimal number that s starts with, or 0.
func NumberLength(s string) int {
	n := chars.Span(s, chars.IsDigit)
	digits := n
	if n < len(s) && s[n] == '.' {
		digits += chars.Span(s[n+1:], chars.IsDigit)
		n = digits + 1
	}
	if digits == 0 {
		return 0
	}
	if e := n + 1; e < len(s) && s[n]|0x20 == 'e' {
		if s[e] == '+' || s[e] == '-' {
			e++
		}
		if exponent := chars.Span(s[e:], chars.IsDigit); exponent > 0 {
			return e + exponent
		}
	}
	return n
}

// Constant returns the value of the number that s starts with, which may be octal or hexadecimal.
func Constant(s string) float64 {
	decimal := s[:NumberLength(s)]
	if len(s) > 2 && strings.EqualFold(s[:2], "0x") {
		decimal = "0x0" + s[2:2+chars.Span(s[2:], isHex)] + "p0"
	} else if n, err := strconv.ParseUint(decimal, 8, 64); err == nil && s[0] == '0' {
		return float64(n)
	}
	n, _ := strconv.ParseFloat(decimal, 64)
	return n
}

// IsName reports whether s can name a variable.
func IsName(s string) bool {
	return s != "" && !chars.IsDigit(s[0]) && chars.Span(s, chars.IsWord) == len(s)
}

func isOctal(c byte) bool { return c-'0' < 8 }
func isHex(c byte) bool   { return chars.IsDigit(c) || c|0x20-'a' < 6 }
