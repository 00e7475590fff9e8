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

// SyntaxError is a fault in JSON text.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

// Decoder reads a sequence of JSON values.
type Decoder struct {
	source io.Reader
	buffer []byte
	// block is the text being read. Strings are cut from it without a copy.
	block string
	at    int
	// lines and column say where the block starts.
	lines, column int
	ended         bool
	err           error
	pending       []any
	// shapes holds, for each depth, the keys of the last object, which the next one probably shares.
	shapes [8][8]*Shape
}

// NewDecoder returns a decoder that reads from source as it needs to.
func NewDecoder(source io.Reader) *Decoder { return &Decoder{source: source} }

// Parse returns the one value that text holds.
func Parse(text string) (any, error) {
	d := Decoder{block: text}
	v, err := d.Next()
	switch err {
	case io.EOF:
		err = SyntaxError("Expected JSON value")
	case nil:
		if _, err = d.Next(); err == io.EOF {
			return v, nil
		} else if err == nil {
			err = SyntaxError("Unexpected extra JSON values")
		}
	}
	return nil, fmt.Errorf("%w (while parsing '%s')", err, text)
}

// Next returns the next value, or [io.EOF].
func (d *Decoder) Next() (any, error) {
	if d.peek() == endOfInput && d.err == nil {
		return nil, io.EOF
	}
	v := d.value(0, 0)
	return v, d.err
}

// Line returns the number of the line that the last value ended on, or one less if that line has no newline yet.
func (d *Decoder) Line() int {
	lines := d.lines + strings.Count(d.block[:d.at], "\n")
	if strings.Contains(d.block[d.at:], "\n") {
		lines++
	}
	return lines
}

func (d *Decoder) position() (lines, column int) {
	read := d.block[:d.at]
	if count := strings.Count(read, "\n"); count > 0 {
		return d.lines + count, len(read) - strings.LastIndexByte(read, '\n') - 1
	}
	return d.lines, d.column + len(read)
}

func (d *Decoder) fail(message string) any {
	if d.err == nil {
		if d.ended {
			message += " at EOF"
		}
		lines, column := d.position()
		d.err = SyntaxError(fmt.Sprintf("%s at line %d, column %d", message, lines+1, column))
	}
	return nil
}

// refill replaces the block, which must have been used up.
func (d *Decoder) refill() bool {
	if d.source == nil || d.ended {
		d.ended = true
		return false
	}
	first := d.buffer == nil
	if first || len(d.block) == len(d.buffer) && len(d.buffer) < 64<<10 {
		d.buffer = make([]byte, max(4<<10, 4*len(d.buffer)))
	}
	n, err := io.ReadAtLeast(d.source, d.buffer, 1)
	d.lines, d.column = d.position()
	d.block, d.at, d.ended = string(d.buffer[:n]), 0, err != nil
	if first {
		d.block = strings.TrimPrefix(d.block, "\uFEFF")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		d.err = err
	}
	return d.block != "" || d.refill()
}

const endOfInput = -1

// peek skips white space and returns the next byte.
func (d *Decoder) peek() int {
	for {
		block, at := d.block, d.at
		for ; at < len(block); at++ {
			if c := block[at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' && c != '\x1e' {
				d.at = at
				return int(c)
			}
		}
		d.at = at
		if !d.refill() {
			return endOfInput
		}
	}
}

// value reads one value. slot tells it from its siblings under other keys.
func (d *Decoder) value(depth, slot int) any {
	switch c := d.peek(); c {
	case '"':
		return d.text()
	case '[', '{':
		d.at++
		if depth >= MaxDepth {
			return d.fail("Exceeds depth limit for parsing")
		} else if c == '[' {
			return d.array(depth, slot)
		}
		return d.object(depth, slot)
	case ']', '}':
		d.at++
		return d.fail(fmt.Sprintf("Unmatched '%c'", c))
	case ',':
		d.at++
		return d.fail("Expected value before ','")
	case ':':
		d.at++
		return d.fail("Expected string key before ':'")
	case endOfInput:
		return d.fail("Unfinished JSON term")
	}
	return d.word()
}

// misplaced reports what stands where a separator should.
func (d *Decoder) misplaced(depth int) any {
	switch d.peek() {
	case ']', '}', ',':
		d.at++
		return d.fail("Objects must consist of key:value pairs")
	case ':':
		d.at++
		return d.fail("':' not as part of an object")
	case '[', '{':
		d.at++
	case '"':
		d.text()
	default:
		d.value(depth, 0)
		d.skipDelimiter()
	}
	return d.fail("Expected separator between values")
}

func (d *Decoder) skipDelimiter() { d.at = min(d.at+1, len(d.block)) }

func (d *Decoder) array(depth, slot int) any {
	start := len(d.pending)
	for more := d.peek() != ']'; more; {
		v := d.value(depth+1, slot)
		if d.err != nil {
			return nil
		}
		d.pending = append(d.pending, v)
		c := d.peek()
		if more = c == ','; !more && c != ']' {
			return d.misplaced(depth)
		} else if more {
			d.at++
			if d.peek() == ']' {
				d.at++
				return d.fail("Expected another array element")
			}
		}
	}
	d.at++
	items := make([]any, len(d.pending)-start)
	copy(items, d.pending[start:])
	d.pending = d.pending[:start]
	return NewArray(items)
}

func (d *Decoder) object(depth, slot int) any {
	if d.peek() == '}' {
		d.at++
		return &Object{}
	}
	last, size := &d.shapes[depth%len(d.shapes)][slot%len(d.shapes[0])], 4
	if *last != nil {
		size = min(len((*last).keys), 32)
	}
	for o := NewObject(size, *last); ; d.at++ {
		switch d.peek() {
		case '"':
		case '}':
			d.at++
			return d.fail("Expected another key-value pair")
		default:
			d.value(depth+1, 0)
			d.skipDelimiter()
			return d.fail("Object keys must be strings")
		}
		key := d.text()
		if d.peek() != ':' {
			return d.misplaced(depth)
		}
		d.at++
		o.Put(key, d.value(depth+1, len(o.values)))
		if d.err != nil {
			return nil
		}
		if c := d.peek(); c == '}' {
			d.at++
			*last = o.shape
			return o
		} else if c != ',' {
			return d.misplaced(depth)
		}
	}
}

func (d *Decoder) word() any {
	word := d.wordPart()
	if d.at == len(d.block) {
		joined := []byte(word)
		for d.at == len(d.block) && d.refill() {
			joined = append(joined, d.wordPart()...)
		}
		word = string(joined)
	}
	switch word {
	case "null":
		return nil
	case "true":
		return true
	case "false":
		return false
	}
	if n, ok := ParseNumber(word); ok {
		return n
	}
	d.skipDelimiter()
	if word[0] == 't' || word[0] == 'f' || strings.HasPrefix(word, "nu") {
		return d.fail("Invalid literal")
	}
	return d.fail("Invalid numeric literal")
}

func (d *Decoder) wordPart() string {
	rest := d.block[d.at:]
	for i := range len(rest) {
		switch rest[i] {
		case ',', '}', ']', ' ', '\n', '\t', '\r', '"', ':', '[', '{':
			d.at += i
			return rest[:i]
		}
	}
	d.at += len(rest)
	return rest
}

func (d *Decoder) text() string {
	d.at++
	rest := d.block[d.at:]
	i := 0
	for i < len(rest) && plain[rest[i]] == 1 {
		i++
	}
	if i < len(rest) && rest[i] == '"' {
		d.at += i + 1
		return rest[:i]
	}
	raw := d.rawText()
	if strings.ContainsFunc(raw, func(r rune) bool { return r < ' ' }) {
		d.fail("Invalid string: control characters from U+0000 through U+001F must be escaped")
	}
	text, err := Unescape(raw)
	if err != nil {
		d.fail(err.Error())
	}
	return Repair(text)
}

// rawText returns what stands before the closing quote, which may be in a later block.
func (d *Decoder) rawText() string {
	var earlier []byte
	for skip := 0; ; {
		rest := d.block[d.at:]
		i := skip
		for ; i < len(rest) && rest[i] != '"'; i++ {
			if rest[i] == '\\' {
				i++
			}
		}
		if i < len(rest) {
			d.at += i + 1
			return string(earlier) + rest[:i]
		}
		earlier, skip, d.at = append(earlier, rest...), i-len(rest), len(d.block)
		if !d.refill() {
			d.fail("Unfinished string")
			return ""
		}
	}
}

// Repair replaces each byte of s that is not part of valid UTF-8.
func Repair(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// Unescape replaces JSON's escapes.
func Unescape(s string) (string, error) {
	var out []byte
	for {
		before, after, found := strings.Cut(s, `\`)
		if !found {
			return string(out) + s, nil
		}
		if out == nil {
			out = make([]byte, 0, len(s))
		}
		out = append(out, before...)
		if after == "" {
			return "", SyntaxError("Expected escape character at end of string")
		}
		if i := strings.IndexByte(escapeLetters+"/", after[0]); i >= 0 {
			out, s = append(out, (escapedBytes + "/")[i]), after[1:]
			continue
		}
		r, ok := codeUnit(s[len(before):])
		if !ok {
			return "", SyntaxError("Invalid escape")
		}
		s = after[5:]
		if low, ok := codeUnit(s); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			r, s = utf16.DecodeRune(r, low), s[6:]
		}
		out = utf8.AppendRune(out, r)
	}
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
