package syntax

import (
	"slices"
	"strings"
)

// maxAliasCopying bounds the bytes moved to expand the aliases of one command, which can multiply without end.
const maxAliasCopying = 1 << 30

// aliasState follows the text that aliases have put into the source.
type aliasState struct {
	active []activeAlias
	copied int
}

type activeAlias struct {
	name string
	end  int
	// chains says that the text ends in a blank, so that the word after it may be an alias too.
	chains bool
}

// startCommand drops the source that has been read, so that an alias need not copy it.
func (p *Parser) startCommand() {
	p.currentLine()
	for i := range p.aliases.active {
		p.aliases.active[i].end -= p.pos
	}
	p.src, p.counted, p.pos, p.begin, p.aliases.copied = p.src[p.pos:], p.counted-p.pos, 0, 0, 0
}

// expandAliases replaces the next word for as long as it is an alias, and reports whether it did.
func (p *Parser) expandAliases() (expanded bool) {
	for p.Alias != nil {
		name := p.bareWord()
		state := &p.aliases
		state.active = slices.DeleteFunc(state.active, func(a activeAlias) bool { return a.end <= p.pos })
		text, ok := p.Alias(name)
		if !ok || slices.ContainsFunc(state.active, func(a activeAlias) bool { return a.name == name }) {
			break
		}
		if len(state.active) > MaxDepth {
			p.tooDeep()
		}
		chains := strings.HasSuffix(text, " ") || strings.HasSuffix(text, "\t")
		p.replace(p.pos, len(name), text)
		state.active = append(state.active, activeAlias{name, p.pos + len(text), chains})
		expanded = true
	}
	return expanded
}

// replace rewrites source that has yet to be read, and keeps the numbers of the lines after it.
func (p *Parser) replace(at, length int, text string) {
	if p.aliases.copied += len(p.src) + len(text); p.aliases.copied > maxAliasCopying {
		p.fail("aliases or line continuations expand too much")
	}
	p.line = p.currentLine() + strings.Count(p.src[at:at+length], "\n") - strings.Count(text, "\n")
	p.src = p.src[:at] + text + p.src[at+length:]
	for i, alias := range p.aliases.active {
		if alias.end > at {
			p.aliases.active[i].end += len(text) - length
		}
	}
}

// chainAliases skips blanks, and expands the next word if it is the first after an alias that ends in one.
func (p *Parser) chainAliases() {
	p.skipBlanks()
	if slices.ContainsFunc(p.aliases.active, func(a activeAlias) bool { return a.chains && a.end <= p.pos }) {
		p.expandAliases()
	}
}
