package regex

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// skipSpace passes white space and comments where (?x) allows them.
func (p *parser) skipSpace() {
	for p.spaced {
		if p.rest = strings.TrimLeft(p.rest, " \t\r\n"); !p.take("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

// until reads up to and past end.
func (p *parser) until(end string) string {
	text, rest, found := strings.Cut(p.rest, end)
	if p.rest = rest; !found {
		p.fail(Error("missing " + end))
	}
	return text
}

// perlGroup reads what follows "(?".
func (p *parser) perlGroup() *node {
	for kind, opening := range [...]string{"=", "!", "<=", "<!", ">"} {
		if p.take(opening) {
			return &node{op: opLook, look: look(kind), subs: []*node{p.groupBody()}}
		}
	}
	switch {
	case p.take("#"):
		p.until(")")
		return concat()
	case p.take("P<"), p.take("<"):
		return p.capture(p.until(">"))
	case p.take("'"):
		return p.capture(p.until("'"))
	case p.take("P="):
		return p.namedBackref(p.until(")"))
	}
	outer, on := p.mode, true
	for p.rest != "" {
		switch r := p.nextChar(); r {
		case 'i':
			p.fold = on
		case 'm':
			p.multiline = on
		case 's':
			p.dotAll = on
		case 'x':
			p.spaced = on
		case 'u':
		case '-':
			on = false
		case ')':
			return concat()
		case ':':
			body := p.groupBody()
			p.mode = outer
			return body
		default:
			return p.fail(Error("unsupported group (?" + string(r)))
		}
	}
	return p.fail(errOpenGroup)
}

func (p *parser) namedBackref(name string) *node { return p.backref(slices.Index(p.names, name)) }

// perlEscape reads an escape that only Perl has, or returns nil.
func (p *parser) perlEscape() *node {
	switch {
	case p.take("A"):
		return p.anchor(textStart, false)
	case p.take("z"), p.take("Z"):
		return p.anchor(textEnd, false)
	case p.take("K"):
		return &node{op: opKeep}
	case p.take("N"):
		return p.setNode(&charSet{negated: true}, false)
	case p.take("R"):
		return alternate([]*node{concat(p.literal('\r'), p.literal('\n')), p.literal('\n'), p.literal('\r')})
	case p.take("k<"):
		return p.namedBackref(p.until(">"))
	case p.take("k{"):
		return p.namedBackref(p.until("}"))
	case p.take("g"):
		braced := p.take("{")
		group, ok := p.number(10, 3)
		if !ok || braced && !p.take("}") {
			return p.fail(errBackref)
		}
		return p.backref(p.firstGroup + group)
	case p.take("E"):
		return concat()
	case p.take("Q"):
		var quoted []*node
		for p.rest != "" && !p.take(`\E`) {
			quoted = append(quoted, p.literal(p.nextChar()))
		}
		return concat(quoted...)
	}
	return nil
}

// property reads the name after \p.
func (p *parser) property() func(rune) bool {
	var name string
	if p.take("{") {
		name = p.until("}")
	} else if p.rest != "" {
		name = string(p.nextChar())
	}
	table := cmp.Or(unicode.Categories[name], unicode.Scripts[name], unicode.Properties[name],
		unicode.Categories[unicode.CategoryAliases[name]])
	if table == nil {
		p.fail(Error("unknown Unicode property " + name))
		return isWord
	}
	return func(r rune) bool { return unicode.Is(table, r) }
}
