// Package suggest words the answer to a misspelled name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// maxListed is the most names that are worth reading in a message.
const maxListed = 24

// Hint returns a sentence that offers the valid name nearest to name or, if none is near, lists them.
func Hint(name string, valid []string) string {
	switch nearest, ok := Nearest(name, valid); {
	case ok:
		return fmt.Sprintf("Did you mean %q?", nearest)
	case len(valid) == 0:
		return "There are none to choose from."
	case len(valid) > maxListed:
		return "Nothing has a similar name."
	default:
		return "The choices are " + strings.Join(slices.Sorted(slices.Values(valid)), ", ") + "."
	}
}

// Nearest returns the valid name that name is most likely a slip for, if there is one.
func Nearest(name string, valid []string) (nearest string, ok bool) {
	least := max(2, len(name)/3) + 1
	for _, candidate := range slices.Sorted(slices.Values(valid)) {
		if len(name) > len(candidate)+least {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if distance < least && distance < max(len(name), len(candidate)) {
			nearest, least, ok = candidate, distance, true
		}
	}
	return nearest, ok
}
