package regex

import (
	"strconv"
	"strings"
)

const (
	maxNesting = 250
	maxRepeat  = 32767
	maxPattern = 2 << 20
	// A list with more alternatives than this is factored into a trie.
	fewAlternatives = 16
)

// Error says what is wrong with a pattern.
type Error string

func (e Error) Error() string { return string(e) }

const (
	errTooBig         Error = "Regular expression too big"
	errOpenGroup      Error = `Unmatched ( or \(`
	errCloseGroup     Error = `Unmatched ) or \)`
	errOpenBracket    Error = "Unmatched [, [^, [:, [., or [="
	errOpenBrace      Error = `Unmatched \{`
	errInterval       Error = `Invalid content of \{\}`
	errNothingBefore  Error = "Invalid preceding regular expression"
	errBackref        Error = "Invalid back reference"
	errTrailing       Error = "Trailing backslash"
	errClassName      Error = "Invalid character class name"
	errClassSyntax    Error = "character class syntax is [[:space:]], not [:space:]"
	errRange          Error = "Invalid range end"
	errCollation      Error = "Invalid collation character"
	errBacktrackLimit Error = "the regular expression backtracks too much"
)

type parser struct {
	Options
	rest string
	mode
	depth int
	// names has an entry for the whole match and one for each group. firstGroup is the count before this pattern of
	// a list.
	names      []string
	firstGroup int
	backrefs   []*node
	err        error
}

// mode is what Perl lets a pattern change as it goes.
type mode struct{ fold, multiline, dotAll, spaced bool }

func parse(pattern string, options Options) (*node, []string, error) {
	if len(pattern) > maxPattern {
		return nil, nil, errTooBig
	}
	p := &parser{Options: options, names: []string{""}}
	patterns := []string{pattern}
	if options.List {
		patterns = strings.Split(pattern, "\n")
	}
	var alternatives [][]*node
	for _, p.rest = range patterns {
		p.mode = mode{fold: p.IgnoreCase, multiline: p.Multiline || p.Lines, dotAll: p.Syntax != Perl && !p.Multiline}
		p.firstGroup = len(p.names) - 1
		alternatives = append(alternatives, p.alternatives()...)
		if p.rest != "" {
			p.fail(errCloseGroup)
		}
	}
	for _, backref := range p.backrefs {
		if backref.group < 1 || backref.group >= len(p.names) {
			p.fail(errBackref)
		}
	}
	tree := p.join(alternatives)
	switch {
	case p.Whole && (p.Lines || p.Multiline):
		tree = concat(assert(lineStart), tree, assert(lineEnd))
	case p.Whole:
		tree = concat(assert(textStart), tree, assert(textEnd))
	case p.Word:
		tree = concat(assert(noWordBefore), tree, assert(noWordAfter))
	}
	return tree, p.names, p.err
}

// fail keeps the first error and ends the input, which unwinds the parser.
func (p *parser) fail(err error) *node {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
	return concat()
}

func (p *parser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// sees reports whether an operator comes next, which in Basic has a backslash before it.
func (p *parser) sees(operator byte) bool {
	if p.Syntax == Basic {
		return len(p.rest) > 1 && p.rest[0] == '\\' && p.rest[1] == operator
	}
	return p.Syntax != Fixed && p.rest != "" && p.rest[0] == operator
}

func (p *parser) takeOperator(operator byte) bool {
	if !p.sees(operator) {
		return false
	}
	p.rest = p.rest[strings.IndexByte(p.rest, operator)+1:]
	return true
}

func (p *parser) nextChar() rune {
	r, size := decode(View(p.rest), p.Bytes)
	p.rest = p.rest[size:]
	return r
}

func (p *parser) alternatives() [][]*node {
	alternatives := [][]*node{p.sequence()}
	for p.takeOperator('|') {
		alternatives = append(alternatives, p.sequence())
	}
	return alternatives
}

func (p *parser) join(alternatives [][]*node) *node {
	if len(alternatives) > fewAlternatives && p.Syntax != Perl {
		return factor(alternatives, 0)
	}
	branches := make([]*node, len(alternatives))
	for i, sequence := range alternatives {
		branches[i] = concat(sequence...)
	}
	return alternate(branches)
}

func (p *parser) atSequenceEnd() bool {
	// In Extended, a parenthesis that closes nothing is an ordinary character, except to sed.
	return p.rest == "" || p.sees('|') || p.sees(')') && (p.depth > 0 || p.Syntax != Extended || p.Escapes)
}

func (p *parser) sequence() (sequence []*node) {
	for p.skipSpace(); !p.atSequenceEnd(); p.skipSpace() {
		if p.Syntax == Fixed {
			sequence = append(sequence, p.literal(p.nextChar()))
			continue
		}
		first := len(sequence) == 0
		atom := p.atom(first)
		// In Basic, a star after the opening ^ is an ordinary character.
		if !first || p.Syntax != Basic || atom.op != opAssert {
			atom = p.repeats(atom)
		}
		sequence = append(sequence, atom)
	}
	return sequence
}

func (p *parser) atom(first bool) *node {
	if p.takeOperator('(') {
		return p.group()
	}
	if p.Syntax != Basic && p.Syntax != Awk && strings.IndexByte("*+?", p.rest[0]) >= 0 {
		if p.Syntax == Perl || p.Escapes {
			return p.fail(errNothingBefore)
		}
		return concat()
	}
	switch r := p.nextChar(); {
	case r == '.':
		return p.setNode(&charSet{negated: true}, p.dotAll)
	case r == '[':
		return p.bracket()
	case r == '\\':
		return p.escape()
	case r == '^' && (first || p.Syntax != Basic):
		return p.anchor(textStart, p.multiline)
	case r == '$' && (p.Syntax != Basic || p.atSequenceEnd()):
		return p.anchor(textEnd, p.multiline)
	default:
		return p.literal(r)
	}
}

func (p *parser) anchor(a assertion, multiline bool) *node {
	if multiline || p.Lines {
		a += lineStart - textStart
	}
	return assert(a)
}

func (p *parser) literal(r rune) *node {
	if r == '\n' && p.Lines {
		return p.setNode(&charSet{}, false)
	}
	return &node{op: opChar, char: r, fold: p.fold && otherCase(r) != r}
}

func (p *parser) setNode(set *charSet, newline bool) *node {
	set.fold, set.raw = p.fold, p.Bytes || p.Syntax == Awk
	set.seal(newline && !p.Lines)
	return &node{op: opSet, set: set}
}

func (p *parser) group() *node {
	if p.Syntax == Perl && p.take("?") {
		return p.perlGroup()
	}
	return p.capture("")
}

func (p *parser) capture(name string) *node {
	n := &node{op: opGroup, group: len(p.names)}
	p.names = append(p.names, name)
	n.subs = []*node{p.groupBody()}
	return n
}

func (p *parser) groupBody() *node {
	if p.depth++; p.depth > maxNesting {
		return p.fail(errTooBig)
	}
	outer := p.mode
	body := p.join(p.alternatives())
	if !p.takeOperator(')') {
		p.fail(errOpenGroup)
	}
	p.mode = outer
	p.depth--
	return body
}

func (p *parser) repeats(atom *node) *node {
	for stacked := 0; ; stacked++ {
		p.skipSpace()
		n := node{op: opRepeat, max: unbounded}
		switch {
		case p.take("*"):
		case p.takeOperator('+'):
			n.min = 1
		case p.takeOperator('?'):
			n.max = 1
		case !p.sees('{') || !p.interval(&n):
			return atom
		}
		if stacked == 16 {
			return p.fail(errTooBig)
		}
		n.subs, n.lazy = []*node{atom}, p.Syntax == Perl && p.take("?")
		atom = new(n)
		if p.Syntax == Perl && p.take("+") {
			atom = &node{op: opLook, look: lookAtomic, subs: []*node{atom}}
		}
	}
}

// interval reads {min,max}. Outside Basic, a brace that starts no interval is left to be an ordinary character.
func (p *parser) interval(n *node) bool {
	before := p.rest
	p.takeOperator('{')
	low, hasLow := p.number(10, 9)
	n.min, n.max = low, low
	comma := p.take(",")
	if comma {
		n.max = unbounded
		if high, ok := p.number(10, 9); ok {
			n.max = high
		}
	}
	switch wellFormed := (hasLow || comma) && p.takeOperator('}'); {
	case !wellFormed && p.Syntax != Basic && (p.Syntax != Extended || !p.Escapes):
		p.rest = before
	case !wellFormed && !strings.Contains(p.rest, "}"):
		p.fail(errOpenBrace)
	case !wellFormed || n.max != unbounded && n.max < n.min:
		p.fail(errInterval)
	case max(n.min, n.max) > maxRepeat:
		p.fail(errTooBig)
	default:
		return true
	}
	return false
}

// number reads at most the given count of digits.
func (p *parser) number(base, most int) (value int, ok bool) {
	for ; most > 0 && p.rest != ""; most-- {
		digit, err := strconv.ParseUint(p.rest[:1], base, 8)
		if err != nil {
			break
		}
		value, ok, p.rest = value*base+int(digit), true, p.rest[1:]
	}
	return value, ok
}
