package compile

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-sourcemap/sourcemap"
)

// Origin leads from a place that the engine reports back to the source as it was written.
type Origin struct {
	record
	name string
	text []byte

	lines    [][]byte
	mappings *sourcemap.Consumer
}

func newOrigin(source Source, r record) *Origin {
	r.bytecode = nil
	return &Origin{record: r, name: source.Name, text: source.Text}
}

func (o *Origin) javaScript() []byte {
	if o.sourceMap != nil {
		return o.lowered
	}
	return o.text
}

// UsesMeta reports whether the source may read import.meta.
func (o *Origin) UsesMeta() bool { return o.usesMeta }

// FindString returns the place of the first string literal with some content, or else the source's start.
func (o *Origin) FindString(content string) (line, column int) {
	for _, quote := range []string{`"`, "'"} {
		if before, _, found := bytes.Cut(o.text, []byte(quote+content+quote)); found {
			return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		}
	}
	return 1, 1
}

// longestLine is the column past which a line is taken to be minified, and not worth scanning for each error.
const longestLine = 2000

// split cuts a line of what the engine compiled at a column, which the engine counts in code points.
func (o *Origin) split(line, column int) (before, after []byte, ok bool) {
	if o.lines == nil {
		o.lines = bytes.Split(o.javaScript(), []byte("\n"))
	}
	if line < 1 || line > len(o.lines) || column > longestLine {
		return nil, nil, false
	}
	text, offset := o.lines[line-1], 0
	for ; column > 1 && offset < len(text); column-- {
		_, size := utf8.DecodeRune(text[offset:])
		offset += size
	}
	return text[:offset], text[offset:], true
}

func (o *Origin) unwrap(line, column int) int {
	if line == 1 && o.format == CommonJS {
		return max(column-len(commonJSPrefix), 1)
	}
	return column
}

// Locate returns the line and column that Node would report. The engine points at a call's parenthesis and at a
// member's dot, where Node points at the name, or at the new before it.
func (o *Origin) Locate(line, column int) (int, int) {
	column = o.unwrap(line, column)
	if before, after, ok := o.split(line, column); ok {
		column = len(utf16.Encode(bytes.Runes(before))) + 1
		switch {
		case bytes.HasPrefix(after, []byte("(")):
			column -= calleeWidth(before)
		case bytes.HasPrefix(after, []byte(".")):
			column++
		}
	}
	if o.sourceMap == nil {
		return line, column
	}
	if o.mappings == nil {
		var err error
		if o.mappings, err = sourcemap.Parse("", o.sourceMap); err != nil {
			return line, column
		}
	}
	if _, _, sourceLine, sourceColumn, ok := o.mappings.Source(line, column-1); ok {
		return sourceLine, sourceColumn + 1
	}
	return line, column
}

// Callee returns the dotted name that is called at a place, or "".
func (o *Origin) Callee(line, column int) string {
	before, after, ok := o.split(line, o.unwrap(line, column))
	if !ok || !bytes.HasPrefix(after, []byte("(")) {
		return ""
	}
	name := dottedName(before)
	if strings.HasPrefix(name, ".") {
		return "(intermediate value)" + name
	}
	return name
}

func dottedName(before []byte) string {
	start := len(before)
	for start > 0 && (isWordByte(before[start-1]) || before[start-1] == '.' || before[start-1] == '#') {
		start--
	}
	return strings.TrimPrefix(string(before[start:]), "...")
}

func calleeWidth(before []byte) int {
	name := dottedName(before)
	if bytes.HasSuffix(before[:len(before)-len(name)], []byte("new ")) {
		return len("new ") + utf8.RuneCountInString(name)
	}
	return utf8.RuneCountInString(name[strings.LastIndexByte(name, '.')+1:])
}

// Call returns the whole call at a place, or "" if it goes on past its line.
func (o *Origin) Call(line, column int) string {
	_, after, _ := o.split(line, o.unwrap(line, column))
	callee, depth := o.Callee(line, column), 0
	for i, c := range after {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && callee != "" {
			return callee + string(after[:i+1])
		}
	}
	return ""
}
