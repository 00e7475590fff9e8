// Package regex matches regular expressions in the dialects of grep, sed, awk and Perl, on bytes.
//
// A pattern is parsed into a tree and compiled into one program. A search first looks for literal text that every
// match must hold, then runs a DFA that is built as it goes, so its time is linear in the text. Backtracking is kept
// for what a DFA can't do: placing groups inside a known match, back-references and look-around.
package regex

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Syntax is a dialect.
type Syntax uint8

// The dialects. All but Perl find the longest of the leftmost matches.
const (
	Basic    Syntax = iota // POSIX, with GNU's \+ \? \| \w \s \b \< \> \` \'
	Extended               // POSIX, with GNU's escapes and back-references
	Fixed                  // plain text
	Perl                   // with lazy and possessive repeats, look-around, named groups, \K and \p
	Awk                    // Extended with C's escapes, in brackets too; \y is a word boundary
)

// Options say how to read a pattern.
type Options struct {
	Syntax     Syntax
	IgnoreCase bool
	// Escapes gives Basic and Extended sed's \n, \t, \xHH, \oNNN, \dNNN and \cX.
	Escapes bool
	// Multiline lets ^ and $ match around each newline.
	Multiline bool
	// Lines is Multiline, and no match holds a newline. FindLine needs it.
	Lines bool
	// List reads the pattern as one alternative on each line.
	List bool
	// Word wants no word character on either side of a match, and Whole wants it to span from ^ to $.
	Word, Whole bool
	// Bytes makes each byte a character, as in the C locale. Otherwise text is UTF-8.
	Bytes bool
}

// Regexp is a compiled pattern with the state of its searches. It is for one goroutine at a time.
type Regexp struct {
	key     cacheKey
	tree    *node
	names   []string
	program *program
	filter  *filter

	forward, backward *dfa
	backtracker       backtracker
	slots             []int

	ctx  context.Context
	work int
	err  error
}

type cacheKey struct {
	pattern string
	Options
}

// cache holds released expressions, the latest last. They keep their DFAs, which cost more to build than to compile.
var cache struct {
	sync.Mutex
	idle []*Regexp
}

const (
	cacheSize       = 32
	maxCachedMemory = 256 << 10
)

// Compile returns an expression whose searches stop when ctx ends. An error is worded as GNU words it.
func Compile(ctx context.Context, pattern string, options Options) (*Regexp, error) {
	key := cacheKey{pattern, options}
	if re := takeCached(key); re != nil {
		re.ctx = ctx
		return re, nil
	}
	key.pattern = strings.Clone(pattern) // The caller's may be a view of a buffer.
	tree, names, err := parse(key.pattern, options)
	if err != nil {
		return nil, err
	}
	prog, err := compile(tree, len(names), false)
	if err != nil {
		return nil, err
	}
	re := &Regexp{key: key, tree: tree, names: names, program: prog, filter: newFilter(tree), ctx: ctx}
	re.slots = make([]int, prog.slots)
	re.backtracker.re = re
	return re, nil
}

func takeCached(key cacheKey) *Regexp {
	cache.Lock()
	defer cache.Unlock()
	for i, re := range slices.Backward(cache.idle) {
		if re.key == key {
			cache.idle = slices.Delete(cache.idle, i, i+1)
			return re
		}
	}
	return nil
}

// Release offers the expression to a later Compile of the same pattern. It must not be used afterwards.
func (re *Regexp) Release() {
	if re.forward.memory()+re.backward.memory()+re.backtracker.memory()+64*len(re.program.insts) > maxCachedMemory {
		return
	}
	re.ctx, re.err, re.backtracker.text = nil, nil, nil
	cache.Lock()
	defer cache.Unlock()
	if len(cache.idle) == cacheSize {
		cache.idle = slices.Delete(cache.idle, 0, 1)
	}
	cache.idle = append(cache.idle, re)
}

// Err returns why a search gave up: the context ended, or it backtracked too far. From then on nothing matches, so
// check it before acting on a failure to match.
func (re *Regexp) Err() error { return re.err }

// spend counts work, and reports whether the search may go on.
func (re *Regexp) spend(work int) bool {
	if re.work += work; re.work > 1<<18 && re.err == nil {
		re.work, re.err = 0, re.ctx.Err()
	}
	return re.err == nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return len(re.names) - 1 }

// GroupNamed returns the number of the group with the given name, or -1.
func (re *Regexp) GroupNamed(name string) int {
	if name == "" {
		return -1
	}
	return slices.Index(re.names, name)
}

// GroupName returns the name of a group, or "".
func (re *Regexp) GroupName(group int) string { return re.names[group] }

// Match reports whether text holds a match.
func (re *Regexp) Match(text []byte) bool {
	if re.filter != nil {
		if at, _ := re.filter.find(text); at < 0 || re.filter.exact {
			return at >= 0
		}
	}
	return re.matchUnfiltered(text, 0)
}

func (re *Regexp) matchUnfiltered(text []byte, from int) bool {
	return re.forwardDFA().scan(text, from, true) >= 0 &&
		(!re.program.backtracks || re.backtracker.search(text, from, false))
}

// Find returns the bounds of the first match that starts at or after from, or -1 and -1. What comes before from
// still counts for ^ and \b.
func (re *Regexp) Find(text []byte, from int) (start, end int) {
	if !re.program.keeps {
		return re.find(text, from)
	}
	if found := re.Submatches(text, from); found != nil {
		return found[0], found[1]
	}
	return -1, -1
}

func (re *Regexp) find(text []byte, from int) (start, end int) {
	if re.filter != nil {
		at, length := re.filter.find(text[from:])
		switch {
		case at < 0:
			return -1, -1
		case re.filter.exact && len(re.filter.needles) == 1:
			return from + at, from + at + length
		case re.filter.prefix:
			from += at
		}
	}
	if end = re.forwardDFA().scan(text, from, re.program.backtracks); end < 0 {
		return -1, -1
	}
	switch {
	case re.program.backtracks:
		if !re.backtracker.search(text, from, re.key.Syntax != Perl) {
			return -1, -1
		}
		return re.slots[0], re.slots[1]
	case re.program.anchored:
		return 0, end
	}
	if start = re.backwardDFA().scanBack(text, from, end); start < 0 {
		return -1, -1
	}
	return start, end
}

// Submatches is Find, but returns the bounds of the match and then of each group, or nil. A group that took no part
// has -1 and -1. The next search overwrites the result.
func (re *Regexp) Submatches(text []byte, from int) []int {
	start, end := re.find(text, from)
	if start < 0 {
		return nil
	}
	if !re.program.backtracks {
		if re.slots[0] = -1; (re.Groups() > 0 || re.program.keeps) && !re.backtracker.placeGroups(text, start, end) {
			return nil
		}
		re.slots[0], re.slots[1] = max(re.slots[0], start), end
	}
	return re.slots[:2*len(re.names)]
}

// FindLine returns the bounds of the first line of text that holds a match, without its newline, or -1 and -1.
func (re *Regexp) FindLine(text []byte) (start, end int) {
	for from := 0; from < len(text) && re.err == nil; from = end + 1 {
		var at int
		if re.filter != nil {
			at, _ = re.filter.find(text[from:])
		} else {
			at = re.forwardDFA().scan(text[from:], 0, true)
		}
		if at < 0 {
			break
		}
		at += from
		start, end = from+bytes.LastIndexByte(text[from:at], '\n')+1, len(text)
		if start == len(text) {
			break // No line follows the last newline.
		}
		if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
			end = at + i
		}
		certain := re.filter == nil && !re.program.backtracks || re.filter != nil && re.filter.exact
		if re.filter == nil || !re.filter.prefix {
			at = start
		}
		if certain || re.matchUnfiltered(text[start:end], at-start) {
			return start, end
		}
	}
	return -1, -1
}

// Next returns where to search again after an empty match at the given place: one character on.
func (re *Regexp) Next(text []byte, at int) int {
	if at >= len(text) {
		return at + 1
	}
	_, size := decode(text[at:], re.key.Bytes)
	return at + size
}

// View returns the bytes of s for a search, without copying them. They must not be changed.
func View(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (re *Regexp) forwardDFA() *dfa {
	if re.forward == nil {
		re.forward = newDFA(re, re.program, false)
	}
	return re.forward
}

func (re *Regexp) backwardDFA() *dfa {
	if re.backward == nil {
		reversed, _ := compile(re.tree, len(re.names), true) // It is the size of the program that did compile.
		re.backward = newDFA(re, reversed, true)
	}
	return re.backward
}
