// Package glob matches names against the wildcard patterns that commands take as arguments.
package glob

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/pattern"
)

// Match reports whether name fits a pattern of *, ?, [set] and backslash escapes. Slashes and dots are not special.
func Match(wildcard, name string) bool {
	// Most are a name, or a star and an extension, which are not worth compiling.
	switch suffix, starred := strings.CutPrefix(wildcard, "*"); {
	case strings.ContainsAny(suffix, `*?[\`):
		return pattern.Compile(wildcard, pattern.Options{}).Match(name)
	case starred:
		return strings.HasSuffix(name, suffix)
	}
	return name == wildcard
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
