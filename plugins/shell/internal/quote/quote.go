// Package quote writes names into messages and listings the way GNU's programs do.
package quote

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Always quotes s as one word for a shell.
func Always(s string) string {
	if strings.Contains(s, "'") && !strings.ContainsAny(s, "!\"$&()*;<=>?[\\^`|") && printable(s) {
		return `"` + s + `"`
	}
	var b strings.Builder
	b.WriteByte('\'')
	escaping := false
	for s != "" {
		size, ok := next(s)
		switch {
		case s[0] == '\'':
			b.WriteString(`'\''`)
		case !ok:
			if !escaping {
				b.WriteString(`'$'`)
			}
			escape(&b, s[:size])
		case escaping:
			b.WriteString("''" + s[:size])
		default:
			b.WriteString(s[:size])
		}
		escaping, s = !ok, s[size:]
	}
	return b.String() + "'"
}

// Word is Always, but leaves alone what a shell would read as it is.
func Word(s string) string {
	if s == "" || s[0] == '#' || s[0] == '~' || s == "{" || s == "}" ||
		strings.ContainsAny(s, " !\"$&'()*;<=>?[\\^`|") || !printable(s) {
		return Always(s)
	}
	return s
}

// IfNeeded is Word for a name that a colon will follow.
func IfNeeded(s string) string {
	if strings.Contains(s, ":") {
		return Always(s)
	}
	return Word(s)
}

// Curly puts s between typographic quotes.
func Curly(s string) string { return "‘" + Escaped(s, "") + "’" }

// C writes s as a string of the C language.
func C(s string) string { return `"` + Escaped(s, `"`) + `"` }

// Escaped writes what can't be printed as C would, and puts a backslash before backslashes and the bytes in special.
func Escaped(s, special string) string {
	var b strings.Builder
	for s != "" {
		size, ok := next(s)
		switch {
		case !ok:
			escape(&b, s[:size])
		case s[0] == '\\' || strings.IndexByte(special, s[0]) >= 0:
			b.WriteString(`\` + s[:1])
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// next returns the size of the first character, and whether it can be printed.
func next(s string) (size int, ok bool) {
	r, size := utf8.DecodeRuneInString(s)
	return size, !unicode.IsControl(r) && (r != utf8.RuneError || size > 1)
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

func escape(b *strings.Builder, character string) {
	for _, c := range []byte(character) {
		b.WriteString(Byte(c))
	}
}

// Byte returns the C escape for c, such as \n or \033.
func Byte(c byte) string {
	if '\a' <= c && c <= '\r' {
		return `\` + "abtnvfr"[c-'\a':][:1]
	}
	return fmt.Sprintf(`\%03o`, c)
}
