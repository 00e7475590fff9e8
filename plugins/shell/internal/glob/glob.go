// Package glob matches names against the wildcard patterns that commands take as arguments.
package glob

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// Match reports whether name fits a pattern of *, ?, [set] and backslash escapes. Slashes and dots are not special.
func Match(pattern, name string) bool {
	// Only the latest star ever needs to take more, which keeps the time from growing with the number of stars.
	var afterStar, atStar string
	starred := false
	for name != "" {
		if pattern != "" && pattern[0] == '*' {
			pattern, afterStar, atStar, starred = pattern[1:], pattern[1:], name, true
			if !strings.ContainsAny(pattern, `*?[\`) {
				return strings.HasSuffix(name, pattern)
			}
			continue
		}
		r, size := utf8.DecodeRuneInString(name)
		if rest, ok := matchOne(pattern, r); ok {
			pattern, name = rest, name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(atStar)
		atStar = atStar[size:]
		pattern, name = afterStar, atStar
	}
	return strings.Trim(pattern, "*") == ""
}

// MatchAny reports whether name fits one of the patterns.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// MatchPath is Match for each element of a path. An element ** stands for any number of them, or at least one if it
// is the last.
func MatchPath(pattern, path []string) bool {
	var afterStars, atStars []string
	for len(path) > 0 {
		switch {
		case len(pattern) == 1 && pattern[0] == "**":
			return true
		case len(pattern) > 0 && pattern[0] == "**":
			pattern, afterStars, atStars = pattern[1:], pattern[1:], path
		case len(pattern) > 0 && Match(pattern[0], path[0]):
			pattern, path = pattern[1:], path[1:]
		case atStars == nil:
			return false
		default:
			atStars = atStars[1:]
			pattern, path = afterStars, atStars
		}
	}
	return len(pattern) == 0
}

func matchOne(pattern string, r rune) (rest string, ok bool) {
	switch {
	case pattern == "":
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		if rest, ok, closed := matchSet(pattern[1:], r); closed {
			return rest, ok
		}
	}
	want, rest := nextChar(pattern)
	return rest, want == r
}

func nextChar(pattern string) (rune, string) {
	if len(pattern) > 1 && pattern[0] == '\\' {
		pattern = pattern[1:]
	}
	r, size := utf8.DecodeRuneInString(pattern)
	return r, pattern[size:]
}

func matchSet(set string, r rune) (rest string, ok, closed bool) {
	negated := set != "" && (set[0] == '!' || set[0] == '^')
	if negated {
		set = set[1:]
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], ok != negated, true
		}
		if name, named := strings.CutPrefix(set, "[:"); named {
			if name, after, found := strings.Cut(name, ":]"); found && regex.Class(name) != nil {
				ok, set = ok || regex.Class(name)(r), after
				continue
			}
		}
		var low, high rune
		low, set = nextChar(set)
		if high = low; len(set) > 1 && set[0] == '-' && set[1] != ']' {
			high, set = nextChar(set[1:])
		}
		ok = ok || low <= r && r <= high
	}
	return "", false, false
}

// ExpandBraces returns a pattern for each choice among the alternatives in braces, as in *.{c,h}. Past a thousand
// patterns, further braces are left as they are.
func ExpandBraces(pattern string) []string {
	const most = 1000
	var done []string
	for todo := []string{pattern}; len(todo) > 0; {
		pattern, todo = todo[0], todo[1:]
		head, tail, closed := strings.Cut(pattern, "}")
		open := strings.LastIndexByte(head, '{')
		if !closed || open < 0 || len(done)+len(todo) > most {
			done = append(done, pattern)
			continue
		}
		for alternative := range strings.SplitSeq(head[open+1:], ",") {
			todo = append(todo, head[:open]+alternative+tail)
		}
	}
	return done
}

// MatchAnyTail reports whether one of the patterns fits a path, or what follows any of its slashes.
func MatchAnyTail(patterns []string, path string) bool {
	for more := len(patterns) > 0; more; _, path, more = strings.Cut(path, "/") {
		if MatchAny(patterns, path) {
			return true
		}
	}
	return false
}
