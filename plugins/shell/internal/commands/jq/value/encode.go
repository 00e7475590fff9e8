package value

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The errors of a value that passes a limit.
var (
	ErrTooDeep = fmt.Errorf("value nests more than %d levels deep", MaxDepth)
	ErrTooLong = errors.New("string is longer than 1 GiB")
)

// Style says how to write JSON. The zero value is compact.
type Style struct {
	Indent                 string
	SortKeys, ASCII, Color bool
}

// Encoder writes values as JSON.
type Encoder struct {
	Style
	To  io.Writer
	out []byte
	err error
}

// Encode writes v, without a final newline.
func (e *Encoder) Encode(v any) error {
	e.err = nil
	e.value(v, 0)
	e.flush()
	return e.err
}

// Text is a string builder that refuses to grow past its limit.
type Text struct {
	strings.Builder
	Limit int
}

func (t *Text) Write(p []byte) (int, error) {
	if room := t.Limit - t.Len(); len(p) > room {
		t.Builder.Write(p[:room])
		return room, ErrTooLong
	}
	return t.Builder.Write(p)
}

// Format returns v as JSON.
func (s Style) Format(v any) (string, error) {
	switch v := v.(type) {
	case float64:
		return string(appendFloat(make([]byte, 0, 32), v)), nil
	case *Literal:
		return v.Text, nil
	}
	text := Text{Limit: MaxText}
	err := (&Encoder{Style: s, To: &text}).Encode(v)
	return text.String(), err
}

// ToText returns a string as it is, a number as its source spelled it, and anything else as JSON.
func ToText(v any) (string, error) {
	if s, ok := v.(string); ok {
		return s, nil
	} else if n, ok := v.(*Literal); ok && n.Spelling != "" {
		return n.Spelling, nil
	}
	return Style{}.Format(v)
}

// Abridge returns v as JSON, cut to at most limit bytes.
func Abridge(v any, limit int) string {
	text := Text{Limit: limit}
	if (&Encoder{To: &text}).Encode(v) != nil {
		return strings.ToValidUTF8(text.String()[:limit-3], "") + "..."
	}
	return text.String()
}

func (e *Encoder) flush() {
	if e.err == nil {
		_, e.err = e.To.Write(e.out)
	}
	e.out = e.out[:0]
}

const (
	resetColor     = "0"
	containerColor = "1;39"
	keyColor       = "1;34"
)

func (e *Encoder) paint(color string) {
	if e.Color {
		e.out = append(append(append(e.out, "\x1b["...), color...), 'm')
	}
}

func (e *Encoder) value(v any, depth int) {
	if e.Color {
		e.paint([...]string{"0;90", "0;39", "0;39", "0;32", containerColor, containerColor}[KindOf(v)])
	}
	switch v := v.(type) {
	case nil:
		e.out = append(e.out, "null"...)
	case bool:
		e.out = strconv.AppendBool(e.out, v)
	case float64:
		e.out = appendFloat(e.out, v)
	case *Literal:
		e.out = append(e.out, v.Text...)
	case string:
		e.text(v)
	case *Array:
		e.container("[]", nil, v.Values(), depth)
	case *Object:
		keys, values := v.Keys(), v.Values()
		if e.SortKeys {
			keys, values = v.SortedKeys(), make([]any, len(keys))
			for i, key := range keys {
				values[i] = v.Get(key)
			}
		}
		e.container("{}", keys, values, depth)
	}
	e.paint(resetColor)
}

func (e *Encoder) container(brackets string, keys []string, values []any, depth int) {
	if depth > MaxDepth {
		e.err = ErrTooDeep
	}
	e.out = append(e.out, brackets[0])
	for i, v := range values {
		if len(e.out) > 16<<10 {
			e.flush()
		}
		if e.err != nil {
			return
		}
		if i > 0 {
			e.out = append(e.out, ',')
		}
		e.newline(depth + 1)
		if keys != nil {
			e.key(keys[i])
		}
		e.value(v, depth+1)
		e.paint(containerColor)
	}
	if len(values) > 0 {
		e.newline(depth)
		e.paint(containerColor)
	}
	e.out = append(e.out, brackets[1])
}

func (e *Encoder) key(key string) {
	e.paint(resetColor)
	e.paint(keyColor)
	e.text(key)
	e.paint(resetColor)
	e.paint(containerColor)
	e.out = append(e.out, ':')
	if e.Indent != "" {
		e.out = append(e.out, ' ')
	}
	e.paint(resetColor)
}

func (e *Encoder) newline(depth int) {
	if e.Indent != "" {
		e.out = append(e.out, '\n')
		for range depth {
			e.out = append(e.out, e.Indent...)
		}
	}
}

func (e *Encoder) text(s string) {
	out, start := append(e.out, '"'), 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if plain[c] == 1 || c >= utf8.RuneSelf && !e.ASCII {
			continue
		}
		out = append(out, s[start:i]...)
		if short := strings.IndexByte(escapedBytes, c); short >= 0 {
			out = append(out, '\\', escapeLetters[short])
		} else {
			r, size := utf8.DecodeRuneInString(s[i:])
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
			i += size - 1
		}
		start = i + 1
	}
	e.out = append(append(out, s[start:]...), '"')
}

const (
	escapedBytes  = "\"\\\b\f\n\r\t"
	escapeLetters = `"\bfnrt`

	no16  = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	yes4  = "\x01\x01\x01\x01"
	yes16 = yes4 + yes4 + yes4 + yes4
	// plain holds 1 for each byte that stands for itself in a string: printable ASCII but for " and \.
	plain = no16 + no16 + "\x01\x01\x00\x01" + yes4 + yes4 + yes4 + yes16 + yes16 +
		yes4 + yes4 + yes4 + "\x00\x01\x01\x01" + yes16 + yes4 + yes4 + yes4 + "\x01\x01\x01\x00" +
		no16 + no16 + no16 + no16 + no16 + no16 + no16 + no16
)
