package escape

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quoter writes text so that the shell reads it back as one word.
type Quoter struct {
	// Bytes says that the locale has no characters beyond ASCII.
	Bytes bool
}

// Single wraps text in single quotes, whatever it holds.
func Single(text string) string {
	if text == "'" {
		return `\'`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Always is the form of ${name@Q}.
func (q Quoter) Always(text string) string {
	if q.unprintable(text) {
		return q.ansi(text)
	}
	return Single(text)
}

// IfNeeded is the form of `set`, which leaves a harmless word bare.
func (q Quoter) IfNeeded(text string) string {
	if q.unprintable(text) || HasSpecial(text) {
		return q.Always(text)
	}
	return text
}

// IfUnprintable is the form of a name in a message.
func (q Quoter) IfUnprintable(text string) string {
	if q.unprintable(text) {
		return q.ansi(text)
	}
	return text
}

// Trace is the form of `set -x`, which prefers single quotes even around a newline.
func (q Quoter) Trace(text string) string {
	if text == "" || HasSpecial(text) {
		return Single(text)
	}
	return q.IfNeeded(text)
}

// Double is the form of `declare -p`.
func (q Quoter) Double(text string) string {
	if q.unprintable(text) {
		return q.ansi(text)
	}
	return `"` + Backslashed(text, "\"$`\\") + `"`
}

// Backslash is the form of printf's %q.
func (q Quoter) Backslash(text string) string {
	switch {
	case text == "":
		return "''"
	case q.unprintable(text):
		return q.ansi(text)
	}
	var out strings.Builder
	for i := range len(text) {
		if text[i] == ',' || special(text, i) {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// Backslashed puts a backslash before each of the ASCII characters in set.
func Backslashed(text, set string) string {
	if !strings.ContainsAny(text, set) {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte(set, text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// HasSpecial reports whether the shell would give some character of text a meaning.
func HasSpecial(text string) bool {
	for i := range len(text) {
		if special(text, i) {
			return true
		}
	}
	return false
}

func special(text string, i int) bool {
	switch text[i] {
	case '~':
		return i == 0 || text[i-1] == '=' || text[i-1] == ':'
	case '#':
		return i == 0
	}
	return strings.IndexByte(" \t\n'\"\\|&;()<>!{}*[?]^$`", text[i]) >= 0
}

// next returns the length of the first character of text, and whether it can be shown.
func (q Quoter) next(text string) (size int, printable bool) {
	if c := text[0]; c < utf8.RuneSelf || q.Bytes {
		return 1, c >= ' ' && c < 0x7f
	}
	r, size := utf8.DecodeRuneInString(text)
	return size, size > 1 && (unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co))
}

func (q Quoter) unprintable(text string) bool {
	for text != "" {
		size, printable := q.next(text)
		if !printable {
			return true
		}
		text = text[size:]
	}
	return false
}

func (q Quoter) ansi(text string) string {
	out := []byte("$'")
	for text != "" {
		size, printable := q.next(text)
		if i := strings.IndexByte("\a\b\x1b\f\n\r\t\v\\'", text[0]); i >= 0 {
			out = append(out, '\\', `abEfnrtv\'`[i])
		} else if printable {
			out = append(out, text[:size]...)
		} else {
			out, size = fmt.Appendf(out, `\%03o`, text[0]), 1
		}
		text = text[size:]
	}
	return string(out) + "'"
}
