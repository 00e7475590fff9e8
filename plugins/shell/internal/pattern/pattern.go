// Package pattern matches the shell's patterns: *, ?, [sets] and the extended groups such as +(a|b).
//
// It follows every way of matching at once and never backtracks, so no pattern takes exponential time.
package pattern

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Special holds the characters that need a backslash to stand for themselves, in a set or outside one.
const Special = `*?[]\()|+@!^-`

// maxDepth is how deeply groups nest before a '(' is plain text.
const maxDepth = 100

// Options change how a pattern reads.
type Options struct {
	// Extended allows ?(...), *(...), +(...), @(...) and !(...).
	Extended bool
	// Fold ignores case.
	Fold bool
	// Bytes makes every byte a character, as in the C locale.
	Bytes bool
}

// Pattern is a compiled pattern.
type Pattern struct {
	options Options
	nodes   []node
	// Poller, if set, is called now and then during a long match. It may panic to end it.
	Poller interface{ Poll() }

	// text is the one string that matches, if literal is set.
	text    string
	literal bool
	// simple says that there are no groups, and few enough nodes for a bit each.
	simple bool
}

// node is a character, '?', '*', a set '[', or a group '(' of the kind in char.
type node struct {
	kind         byte
	char         rune
	set          *set
	alternatives [][]node
}

// Compile reads a pattern. Any text is one: what is malformed stands for itself.
func Compile(text string, options Options) *Pattern {
	p := &Pattern{options: options}
	p.nodes = p.parse(text, 0)
	p.literal, p.simple = !options.Fold, len(p.nodes) < 64
	var literal []byte
	for _, n := range p.nodes {
		p.literal = p.literal && n.kind == 0
		p.simple = p.simple && n.kind != '('
		if n.char >= rawByte {
			literal = append(literal, byte(n.char))
		} else {
			literal = utf8.AppendRune(literal, n.char)
		}
	}
	p.text = string(literal)
	return p
}

// Literal returns the one string that matches, if the pattern has no wildcard and does not fold case.
func (p *Pattern) Literal() (string, bool) { return p.text, p.literal }

// StartsWithDot reports whether the pattern can match a leading '.' by naming it, as hidden files require.
func (p *Pattern) StartsWithDot() bool { return startsWithDot(p.nodes) }

func startsWithDot(nodes []node) bool {
	for _, n := range nodes {
		if n.kind != '(' {
			return n.kind == 0 && n.char == '.'
		}
		for _, alternative := range n.alternatives {
			if n.char != '!' && startsWithDot(alternative) {
				return true
			}
		}
		if n.char != '?' && n.char != '*' {
			break
		}
	}
	return false
}

// rawByte is added to a byte that is no character, to keep it apart from all that are.
const rawByte = 0x200000

func (p *Pattern) first(text string) (rune, int) {
	if text[0] < utf8.RuneSelf {
		return rune(text[0]), 1
	}
	if r, size := utf8.DecodeRuneInString(text); size > 1 && !p.options.Bytes {
		return r, size
	}
	return rawByte + rune(text[0]), 1
}

func (p *Pattern) last(text string) (rune, int) {
	if r, size := utf8.DecodeLastRuneInString(text); size > 1 && !p.options.Bytes {
		return r, size
	}
	return p.first(text[len(text)-1:])
}

func (p *Pattern) parse(text string, depth int) (nodes []node) {
	// Once a bracket has no closer, no later one is looked for, which keeps reading linear.
	groups, sets := p.options.Extended && depth < maxDepth, true
	for text != "" {
		c := text[0]
		if groups && len(text) > 1 && text[1] == '(' && strings.IndexByte("?*+@!", c) >= 0 {
			alternatives, length := splitGroup(text[1:])
			if groups = length > 0; groups {
				group := node{kind: '(', char: rune(c)}
				for _, alternative := range alternatives {
					group.alternatives = append(group.alternatives, p.parse(alternative, depth+1))
				}
				nodes, text = append(nodes, group), text[1+length:]
				continue
			}
		}
		if c == '[' && sets {
			length := setLength(text)
			if sets = length > 0; sets {
				nodes, text = append(nodes, node{kind: '[', set: p.parseSet(text[1 : length-1])}), text[length:]
				continue
			}
		}
		if c == '*' || c == '?' {
			if c == '?' || len(nodes) == 0 || nodes[len(nodes)-1].kind != '*' {
				nodes = append(nodes, node{kind: c})
			}
			text = text[1:]
			continue
		}
		var char rune
		char, text = p.character(text)
		nodes = append(nodes, node{char: char})
	}
	return nodes
}

// character cuts one character, with any backslash, from text.
func (p *Pattern) character(text string) (char rune, rest string) {
	if text[0] == '\\' && len(text) > 1 {
		text = text[1:]
	}
	char, size := p.first(text)
	return char, text[size:]
}

// splitGroup reads (a|b|c). The length is zero if it is not closed.
func splitGroup(text string) (alternatives []string, length int) {
	depth, start, sets := 0, 1, true
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' && sets:
			n := setLength(text[i:])
			i, sets = i+max(n-1, 0), n > 0
		case c == '(':
			depth++
		case c == ')' && depth > 1:
			depth--
		case c == ')':
			return append(alternatives, text[start:i]), i + 1
		case c == '|' && depth == 1:
			alternatives, start = append(alternatives, text[start:i]), i+1
		}
	}
	return nil, 0
}

// accepts reports whether a character, '?' or set matches c.
func (p *Pattern) accepts(n *node, c rune) bool {
	switch n.kind {
	case 0:
		return n.char == c || p.options.Fold && unicode.ToLower(n.char) == unicode.ToLower(c)
	case '[':
		return n.set.contains(c, p.options.Fold)
	}
	return true
}
