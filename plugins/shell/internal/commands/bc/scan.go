package bc

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

// scanner reads a line only when it needs one, so that a program can be fed as it runs.
type scanner struct {
	reader *lines.Reader
	rest   string
	// token is the next one, or "" if it has not been scanned. The end of the input looks like a newline.
	token string
	line  int
	ended bool
}

func (s *scanner) nextLine() bool {
	var joined strings.Builder
	for {
		line, ok := s.reader.Next()
		s.ended = !ok
		if !ok {
			return false
		}
		s.line++
		text, continued := strings.CutSuffix(strings.TrimSuffix(string(line), "\r"), `\`)
		joined.WriteString(text)
		if !continued {
			s.rest = joined.String() + "\n"
			return true
		}
	}
}

// through returns the text up to a closer, which may be on a later line.
func (s *scanner) through(closer string) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(s.rest, closer)
		text.WriteString(before)
		if found {
			s.rest = after
			return text.String()
		} else if !s.nextLine() {
			panic(syntaxError("end of file inside a string or a comment"))
		}
	}
}

func (s *scanner) peek() string {
	for s.token == "" {
		s.rest = strings.TrimLeft(s.rest, " \t")
		switch {
		case s.rest == "":
			if !s.nextLine() {
				s.token = "\n"
			}
		case s.rest[0] == '#':
			s.rest = "\n"
		case strings.HasPrefix(s.rest, "/*"):
			s.rest = s.rest[2:]
			s.through("*/")
		case s.rest[0] == '"':
			s.rest = s.rest[1:]
			s.token = `"` + s.through(`"`)
		default:
			n := tokenLength(s.rest)
			s.token, s.rest = s.rest[:n], s.rest[n:]
		}
	}
	return s.token
}

func tokenLength(text string) int {
	switch c := text[0]; {
	case isName(text):
		return len(text) - len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz0123456789_"))
	case numberLength(text) > 0:
		return numberLength(text)
	case strings.IndexByte("+-*/%^=<>!", c) >= 0 && text[1] == '=', strings.IndexByte("+-&|", c) >= 0 && text[1] == c:
		return 2
	case strings.IndexByte("+-*/%^=<>!(){}[],;\n", c) < 0:
		panic(syntaxError("illegal character: " + text[:1]))
	}
	return 1
}

func isName(token string) bool { return token[0]-'a' < 26 }

func numberLength(text string) int {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return len(text) - len(strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text, digits), "."), digits))
}

func (s *scanner) take() string {
	token := s.peek()
	s.token = ""
	return token
}

func (s *scanner) accept(token string) bool {
	found := s.peek() == token
	if found {
		s.token = ""
	}
	return found
}

func (s *scanner) expect(token string) {
	s.require(s.accept(token))
}

func (s *scanner) require(ok bool) {
	if !ok {
		panic(syntaxError("syntax error"))
	}
}

func (s *scanner) skipNewlines() {
	for s.accept("\n") {
		s.require(!s.ended)
	}
}
