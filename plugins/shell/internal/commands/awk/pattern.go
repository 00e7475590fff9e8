package awk

import (
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// pattern is a regular expression that follows IGNORECASE.
type pattern struct {
	m             *machine
	source        string
	exact, folded *regex.Regexp
}

const maxCached = 1000

func (m *machine) dynamicPattern(source string) *pattern {
	p := m.patterns[source]
	if p == nil {
		if len(m.patterns) == maxCached {
			clear(m.patterns)
		}
		p = &pattern{m: m, source: strings.Clone(source)}
		m.patterns[p.source] = p
		p.compiled()
	}
	return p
}

func (m *machine) pattern(n *syntax.Node) func() *pattern {
	if n.Kind == syntax.Regex {
		p := m.dynamicPattern(n.Text)
		return func() *pattern { return p }
	}
	source := m.text(n)
	return func() *pattern { return m.dynamicPattern(source()) }
}

func (p *pattern) compiled() *regex.Regexp {
	re := &p.exact
	if p.m.ignoreCase {
		re = &p.folded
	}
	if *re == nil {
		var err error
		options := regex.Options{Syntax: regex.Awk, IgnoreCase: p.m.ignoreCase, Bytes: !p.m.utf8}
		if *re, err = regex.Compile(p.m.ctx, p.source, options); err != nil {
			p.m.fatalf("invalid regexp: %s: /%s/", err, p.source)
		}
	}
	return *re
}

func (p *pattern) release() {
	for _, re := range [...]*regex.Regexp{p.exact, p.folded} {
		if re != nil {
			re.Release()
		}
	}
}

func (p *pattern) matches(text string) bool {
	re := p.compiled()
	found := re.Match(regex.View(text))
	check(re.Err())
	return found
}

// findSeparator returns the first match that is not empty.
func (p *pattern) findSeparator(text string, from int) (start, end int) {
	re := p.compiled()
	for ; from <= len(text); from = re.Next(regex.View(text), end) {
		start, end = re.Find(regex.View(text), from)
		check(re.Err())
		if start < 0 || start < end {
			return start, end
		}
	}
	return -1, -1
}

// each passes on the bounds of one match after another, and of its groups if they are wanted, while use says so.
func (p *pattern) each(text string, groups bool, use func(found []int) bool) {
	re, view := p.compiled(), regex.View(text)
	bounds := p.m.bounds[:]
	for from, previous := 0, -1; from <= len(text); {
		found := bounds
		if groups {
			found = re.Submatches(view, from)
		} else {
			found[0], found[1] = re.Find(view, from)
		}
		check(re.Err())
		if found == nil || found[0] < 0 {
			return
		}
		if found[1] > previous && !use(found) { // An empty match may not touch the one before.
			return
		}
		previous, from = found[1], found[1]
		if found[0] == from {
			from = re.Next(view, from)
		}
	}
}

// replace changes the nth match, or all if n is 0. With groups, \1 to \9 can be used in the replacement.
func (m *machine) replace(p *pattern, text, replacement string, n int, groups bool) (string, int) {
	out, copied, count := m.scratch[:0], 0, 0
	literal := !strings.ContainsAny(replacement, `&\`)
	p.each(text, groups && !literal, func(found []int) bool {
		if count++; n != 0 && count < n {
			return true
		}
		out = append(out, text[copied:found[0]]...)
		if literal {
			out = append(out, replacement...)
		} else {
			out = expand(out, replacement, text, found, groups)
		}
		m.checkSize(len(out))
		copied = found[1]
		return n == 0
	})
	if count == 0 {
		return text, 0
	}
	m.scratch = append(out, text[copied:]...)
	return string(m.scratch), count
}

func expand(out []byte, replacement, text string, found []int, groups bool) []byte {
	for i := 0; i < len(replacement); i++ {
		rest, group := replacement[i:], -1
		switch {
		case rest[0] == '&':
			group = 0
		case rest[0] != '\\' || len(rest) == 1:
		case groups:
			i++
			if rest[1]-'0' < 10 {
				group = int(rest[1] - '0')
			}
		case rest[1] == '&', strings.HasPrefix(rest, `\\&`), strings.HasPrefix(rest, `\\\&`):
			i++
		case strings.HasPrefix(rest, `\\\\`):
			out = append(out, '\\')
			i += 3
		}
		if group < 0 {
			out = append(out, replacement[i])
		} else if 2*group < len(found) && found[2*group] >= 0 {
			out = append(out, text[found[2*group]:found[2*group+1]]...)
		}
	}
	return out
}

// argumentOrRecord returns a call's ith argument, or $0 if it has none.
func argumentOrRecord(n *syntax.Node, i int) *syntax.Node {
	if i < len(n.Args) {
		return n.Args[i]
	}
	return &syntax.Node{Kind: syntax.Field, Args: []*syntax.Node{{Kind: syntax.Number}}}
}

// substitution compiles sub and gsub.
func (m *machine) substitution(n *syntax.Node) func() float64 {
	pattern, replacement, which := m.pattern(n.Args[0]), m.text(n.Args[1]), toInt(truth(n.Text == "sub"))
	var t target
	if subject := argumentOrRecord(n, 2); subject.Assignable() {
		t = m.target(subject)
	} else {
		get := m.value(subject)
		t.open = func() *cell { return &cell{value: get()} }
	}
	return func() float64 {
		p, with, c := pattern(), replacement(), t.open()
		result, count := m.replace(p, m.toText(c.value), with, which, false)
		if count > 0 {
			t.put(c, ofText(result))
		}
		return float64(count)
	}
}

func (m *machine) gensub(n *syntax.Node) func() string {
	pattern, replacement, how := m.pattern(n.Args[0]), m.text(n.Args[1]), m.text(n.Args[2])
	subject := m.text(argumentOrRecord(n, 3))
	return func() string {
		p, with, flag, which := pattern(), replacement(), how(), 0
		if flag == "" || flag[0]|0x20 != 'g' {
			which = max(toInt(leadingNumber(flag)), 1)
		}
		result, _ := m.replace(p, subject(), with, which, true)
		return result
	}
}

func (m *machine) match(n *syntax.Node) func() float64 {
	subject, pattern := m.text(n.Args[0]), m.pattern(n.Args[1])
	start, length := m.global("RSTART"), m.global("RLENGTH")
	table := func() *array { return nil }
	if len(n.Args) > 2 {
		table = m.array(n.Args[2])
	}
	return func() float64 {
		text, p, groups := subject(), pattern(), table()
		start.value, length.value = ofInt(0), ofInt(-1)
		if groups != nil {
			groups.clear()
		}
		p.each(text, groups != nil, func(found []int) bool {
			start.value, length.value = m.measure(text, found)
			if groups != nil {
				m.fillGroups(groups, text, found)
			}
			return false
		})
		return start.number
	}
}

func (m *machine) measure(text string, found []int) (start, length value) {
	return ofInt(m.length(text[:found[0]]) + 1), ofInt(m.length(text[found[0]:found[1]]))
}

func (m *machine) fillGroups(groups *array, text string, found []int) {
	separator := m.toText(m.global("SUBSEP").value)
	for i := 0; len(found) > 0; i, found = i+1, found[2:] {
		if found[0] >= 0 {
			prefix := strconv.Itoa(i) + separator
			groups.at(key{index: i}).value = ofInput(text[found[0]:found[1]])
			start, length := m.measure(text, found)
			groups.at(textKey(prefix + "start")).value = start
			groups.at(textKey(prefix + "length")).value = length
		}
	}
}
