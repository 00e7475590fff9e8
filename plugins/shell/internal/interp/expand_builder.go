package interp

import (
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/pattern"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

const defaultIFS = " \t\n"

// form is what a word is expanded into. All but asFields give one string, and differ in how they keep quoted text
// from being taken for syntax.
type form uint8

const (
	asFields form = iota
	asString
	asArithmetic
	asPattern
	asRegex
	asReplacement
)

// builder gathers the expansion of one word, and splits it as it goes.
type builder struct {
	sh     *shell
	form   form
	fields []string

	// text is the field so far. It counts even if empty once started is set.
	text    []byte
	started bool
	// quoted holds the bounds of each quoted run of text, and globs says that a wildcard lies outside them.
	quoted [][2]int
	globs  bool
	// afterSpace says that white space has just ended a field, so that a separator next to it ends no other.
	afterSpace bool
	// emptyList says that "$@" has given nothing, so that its quotes give no field either.
	emptyList bool
	// brackets counts the subscripts that are open in arithmetic.
	brackets int
}

func (sh *shell) newBuilder(form form) *builder {
	last := len(sh.builders) - 1
	if last < 0 {
		return &builder{sh: sh, form: form}
	}
	b := sh.builders[last]
	sh.builders, b.sh, b.form = sh.builders[:last], sh, form
	return b
}

func (b *builder) release() {
	if cap(b.text) <= 1<<20 {
		*b = builder{sh: b.sh, text: b.text[:0], quoted: b.quoted[:0]}
		b.sh.builders = append(b.sh.builders, b)
	}
}

func (b *builder) start() { b.started, b.afterSpace = true, false }

func (b *builder) literal(part *syntax.Literal, quoted, operand bool) {
	switch {
	case b.form == asArithmetic:
		b.brackets += strings.Count(part.Text, "[") - strings.Count(part.Text, "]")
		b.text = append(b.text, part.Text...)
	case part.Quoted || quoted:
		b.start()
		b.add(part.Text, true)
	case operand:
		b.add(part.Text, false)
	default:
		b.addBare(part.Text)
	}
}

// add adds the result of an expansion.
func (b *builder) add(text string, quoted bool) {
	switch {
	case text == "":
		return
	case b.form == asArithmetic && b.brackets > 0:
		// A subscript is expanded once more when it is evaluated, which must leave this as it is.
		text = escape.Backslashed(text, "[]$`'\"\\")
	case !quoted && b.form == asFields:
		b.split(text)
		return
	case !quoted:
	case b.form == asFields:
		b.start()
		b.quoted = append(b.quoted, [2]int{len(b.text), len(b.text) + len(text)})
	case b.form == asPattern:
		text = escape.Backslashed(text, pattern.Special)
	case b.form == asRegex && !inBrackets(b.text):
		text = escape.Backslashed(text, `\.[()*+?{|^$`)
	case b.form == asReplacement:
		text = escape.Backslashed(text, `\&`)
	}
	b.text = append(b.text, text...)
}

// inBrackets reports whether a regular expression ends within [...], where a backslash would quote nothing.
func inBrackets(regex []byte) bool {
	opened := -1
	for i := 0; i < len(regex); i++ {
		switch c := regex[i]; {
		case opened < 0 && c == '\\':
			i++
		case opened < 0 && c == '[':
			opened = i
		case c == '^' && i == opened+1 && opened >= 0:
			opened = i
		case c == ']' && i > opened+1 && regex[i-1] != ':':
			opened = -1
		}
	}
	return opened >= 0
}

// addBare adds unquoted text that is not to be split.
func (b *builder) addBare(text string) {
	if text != "" {
		b.start()
		b.text = append(b.text, text...)
		b.globs = b.globs || b.form == asFields && hasWildcard(text)
	}
}

func hasWildcard(text string) bool {
	for i := range len(text) {
		if c := text[i]; c == '*' || c == '?' || c == '[' || c == '(' {
			return true
		}
	}
	return false
}

func (b *builder) split(text string) {
	ifs := b.sh.separators()
	for text != "" {
		at, size := ifs.index(text)
		if b.addBare(text[:at]); size == 0 {
			return
		}
		if chars.IsSpace(text[at]) {
			b.afterSpace = b.afterSpace || b.started
		} else {
			b.started, b.afterSpace = !b.afterSpace, false
		}
		b.endField()
		text = text[at+size:]
	}
}

// addList adds the elements of $@, $* or an array. All is '@' or '*'.
func (b *builder) addList(list []string, all byte, quoted bool) {
	if b.form != asFields || quoted && all == '*' {
		b.add(b.sh.join(list, all), quoted)
		return
	}
	b.emptyList = b.emptyList || len(list) == 0
	separator := b.sh.separators().first()
	for i, element := range list {
		if i > 0 && (quoted || separator == "") {
			b.endField()
		} else if i > 0 {
			b.split(separator)
		}
		if b.add(element, quoted); quoted {
			b.start()
		}
	}
}

func (sh *shell) join(list []string, all byte) string {
	if all == '*' {
		return strings.Join(list, sh.separators().first())
	}
	return strings.Join(list, " ")
}

func (b *builder) endField() {
	if !b.started {
		return
	}
	if !b.globs || b.sh.option(optNoglob) || !b.glob() {
		b.fields = append(b.fields, string(b.text))
	}
	b.text, b.quoted, b.started, b.globs = b.text[:0], b.quoted[:0], false, false
}

// glob adds the files that the field matches, and reports whether they take its place.
func (b *builder) glob() bool {
	var text strings.Builder
	end := 0
	for _, run := range b.quoted {
		text.Write(b.text[end:run[0]])
		text.WriteString(escape.Backslashed(string(b.text[run[0]:run[1]]), pattern.Special))
		end = run[1]
	}
	text.Write(b.text[end:])
	matches, wild := b.sh.glob(text.String())
	if wild && len(matches) == 0 && b.sh.option(optFailglob) {
		b.sh.abortf("no match: %s", b.text)
	}
	b.fields = append(b.fields, matches...)
	return len(matches) > 0 || wild && b.sh.option(optNullglob)
}

// separators are the characters of IFS.
type separators struct {
	text string
	// bytes has a bit for each byte of text. If wide is set, some of them make up one character.
	bytes [4]uint64
	wide  bool
}

func (sh *shell) separators() *separators {
	text, set := sh.get("IFS")
	if !set {
		text = defaultIFS
	}
	if s := &sh.ifs; s.text != text || s.wide {
		*s = separators{text: text, wide: !chars.IsASCII(text) && !sh.bytesLocale()}
		for i := range len(text) {
			s.bytes[text[i]>>6] |= 1 << (text[i] & 63)
		}
	}
	return &sh.ifs
}

func (s *separators) has(c byte) bool { return s.bytes[c>>6]&(1<<(c&63)) != 0 }

func (s *separators) first() string {
	if s.wide {
		_, size := utf8.DecodeRuneInString(s.text)
		return s.text[:size]
	}
	return s.text[:min(len(s.text), 1)]
}

// index returns where the first separator in text is and its size, or else the length of text and zero.
func (s *separators) index(text string) (at, size int) {
	for ; at < len(text); at++ {
		if !s.has(text[at]) {
			continue
		}
		if !s.wide || text[at] < utf8.RuneSelf {
			return at, 1
		}
		if _, size := utf8.DecodeRuneInString(text[at:]); size > 1 && strings.Contains(s.text, text[at:at+size]) {
			return at, size
		}
	}
	return at, 0
}
