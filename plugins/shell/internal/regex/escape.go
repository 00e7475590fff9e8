package regex

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape reads what follows a backslash outside brackets.
func (p *parser) escape() *node {
	if p.rest == "" {
		return p.fail(errTrailing)
	}
	if c := p.rest[0]; '1' <= c && c <= '9' && p.Syntax != Awk {
		p.rest = p.rest[1:]
		group := p.firstGroup + int(c-'0')
		if group >= len(p.names) && p.Syntax != Perl {
			return p.fail(errBackref)
		}
		return p.backref(group)
	}
	if class := p.classEscape(); class != nil {
		return p.setNode(&charSet{classes: []func(rune) bool{class}}, true)
	}
	if p.Syntax == Perl {
		if n := p.perlEscape(); n != nil {
			return n
		}
	}
	switch {
	case p.Syntax == Awk && p.take("y"), p.Syntax != Awk && p.take("b"):
		return assert(wordBoundary)
	case p.take("B"):
		return assert(notWordBoundary)
	case p.Syntax == Perl:
	case p.take("<"):
		return assert(wordStart)
	case p.take(">"):
		return assert(wordEnd)
	case p.take("`"):
		return p.anchor(textStart, false)
	case p.take("'"):
		return p.anchor(textEnd, false)
	}
	if r, ok := p.charEscape(); ok {
		return p.literal(r)
	}
	return p.literal(p.escapedAsIs())
}

func (p *parser) escapedAsIs() rune {
	if p.rest == "" {
		p.fail(errTrailing)
		return 0
	}
	r := p.nextChar()
	if p.Syntax == Perl && r < utf8.RuneSelf && unicode.IsLetter(r) {
		p.fail(Error(`unsupported escape \` + string(r)))
	}
	return r
}

func (p *parser) backref(group int) *node {
	n := &node{op: opBackref, group: group, fold: p.fold}
	p.backrefs = append(p.backrefs, n)
	return n
}

// classEscape reads the letter of \w and its kin, or returns nil.
func (p *parser) classEscape() (class func(rune) bool) {
	if p.rest == "" {
		return nil
	}
	letter := p.rest[0]
	switch lower := letter | 0x20; {
	case lower == 'w':
		class = isWord
	case lower == 's':
		class = isSpace
	case p.Syntax != Perl:
		return nil
	case lower == 'd':
		class = isDigit
	case lower == 'h':
		class = isBlank
	case lower != 'p':
		return nil
	}
	if p.rest = p.rest[1:]; class == nil {
		class = p.property()
	}
	if letter < 'a' {
		return not(class)
	}
	return class
}

// charEscape reads an escape that stands for one character, in the dialects that have them.
func (p *parser) charEscape() (rune, bool) {
	if p.rest == "" || !p.Escapes && p.Syntax != Perl && p.Syntax != Awk {
		return 0, false
	}
	before := p.rest
	if i := strings.IndexByte("abtnvfr", p.rest[0]); i >= 0 && (p.rest[0] != 'b' || !p.Escapes) {
		p.rest = p.rest[1:]
		return '\a' + rune(i), true
	}
	var value int
	var ok bool
	switch {
	case p.Syntax == Perl && p.take("e"):
		return 0x1b, true
	case p.Syntax == Perl && (p.take("x{") || p.take("u{")):
		value, ok = p.number(16, 6)
		ok = ok && p.take("}") && value <= unicode.MaxRune
	case p.Syntax == Perl && p.take("u"):
		value, ok = p.number(16, 4)
	case p.take("x"):
		value, ok = p.number(16, 2)
	case p.Syntax != Awk && len(p.rest) > 1 && p.take("c"):
		return unicode.ToUpper(p.nextChar()) ^ 0x40, true
	case p.Escapes && p.take("d"):
		value, ok = p.number(10, 3)
	case !p.Escapes || p.take("o"):
		value, ok = p.number(8, 3)
	}
	switch {
	case !ok:
		p.rest = before
		return 0, false
	case value < utf8.RuneSelf || p.Syntax == Perl && !p.Bytes:
		return rune(value), true
	}
	return p.joinBytes(byte(value)), true
}

// joinBytes turns escaped bytes that spell a character, such as \xC3\xA9, into that character.
func (p *parser) joinBytes(first byte) rune {
	before, spelled := p.rest, []byte{first}
	for !p.Bytes && !utf8.FullRune(spelled) {
		base, digits := 16, 2
		if !p.take(`\x`) {
			if base, digits = 8, 3; !p.take(`\o`) && !p.take(`\`) {
				break
			}
		}
		value, _ := p.number(base, digits)
		spelled = append(spelled, byte(value))
	}
	r, size := decode(spelled, p.Bytes)
	if size == 1 {
		p.rest = before
	}
	return r
}

// bracket reads what follows [.
func (p *parser) bracket() *node {
	if name, _, closed := strings.Cut(p.rest, "]"); closed && len(name) > 2 && p.Syntax != Awk &&
		name[0] == ':' && name[len(name)-1] == ':' && Class(name[1:len(name)-1]) != nil {
		return p.fail(errClassSyntax)
	}
	set := &charSet{negated: p.take("^")}
	for first := true; first || !p.take("]"); first = false {
		low, class := p.bracketItem()
		switch {
		case p.err != nil:
			return concat()
		case class != nil:
			set.classes = append(set.classes, class)
		case strings.HasPrefix(p.rest, "-]") || !p.take("-"):
			set.add(low, low)
		default:
			high, class := p.bracketItem()
			if class != nil || high < low {
				return p.fail(errRange)
			}
			set.add(low, high)
		}
	}
	return p.setNode(set, !set.negated || !p.Multiline || p.Syntax == Perl)
}

// bracketItem reads one character or class inside brackets.
func (p *parser) bracketItem() (rune, func(rune) bool) {
	switch {
	case p.rest == "":
		p.fail(errOpenBracket)
		return 0, nil
	case len(p.rest) > 1 && p.rest[0] == '[' && strings.IndexByte(":.=", p.rest[1]) >= 0:
		if r, class, ok := p.namedItem(); ok {
			return r, class
		}
	case (p.Syntax == Perl || p.Syntax == Awk) && p.take(`\`):
		if class := p.classEscape(); class != nil {
			return 0, class
		}
		if r, ok := p.charEscape(); ok {
			return r, nil
		}
		return p.escapedAsIs(), nil
	case p.Escapes && p.take(`\`):
		if r, ok := p.charEscape(); ok {
			return r, nil
		}
		p.take(`\`)
		return '\\', nil
	}
	return p.nextChar(), nil
}

// namedItem reads [:class:], [.c.] or [=c=].
func (p *parser) namedItem() (r rune, class func(rune) bool, ok bool) {
	mark := p.rest[1:2]
	name, rest, closed := strings.Cut(p.rest[2:], mark+"]")
	if p.Syntax == Perl && (!closed || mark != ":" || strings.Contains(name, "]")) {
		return 0, nil, false
	}
	p.rest = rest
	switch {
	case !closed:
		p.fail(errOpenBracket)
	case mark == ":":
		if class = p.namedClass(name); class == nil {
			p.fail(errClassName)
		}
	case utf8.RuneCountInString(name) != 1:
		p.fail(errCollation)
	default:
		r, _ = decode(View(name), p.Bytes)
	}
	return r, class, true
}

func (p *parser) namedClass(name string) func(rune) bool {
	if p.Syntax != Perl {
		return Class(name)
	}
	name, negated := strings.CutPrefix(name, "^")
	class := PerlClass(name)
	if negated && class != nil {
		return not(class)
	}
	return class
}
