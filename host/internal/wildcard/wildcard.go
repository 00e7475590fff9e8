// Package wildcard matches the config's patterns for names and paths, in which only * is special.
package wildcard

import (
	"slices"
	"strings"
)

// Match reports whether text fits the pattern. A * stands for any run of characters, slashes and dots too.
func Match(pattern, text string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, prefix)
	if !ok || !wild {
		return ok && text == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
		pattern = rest
	}
}

// Any reports whether text fits one of the patterns.
func Any(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}
