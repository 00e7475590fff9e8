// Package suggest words the answer to a misspelled name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// maxListed is the most names that are worth reading in a message.
const maxListed = 16

// Hint returns a sentence that offers the valid name nearest to name or, if none is near, lists them.
func Hint(name string, valid []string) string {
	valid = slices.Sorted(slices.Values(valid))
	nearest, least := "", max(2, len(name)/3)+1
	for _, candidate := range valid {
		if len(name) > len(candidate)+least {
			continue
		}
		if distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil); distance < least {
			nearest, least = candidate, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("Did you mean %q?", nearest)
	case len(valid) == 0:
		return "There are none to choose from."
	case len(valid) > maxListed:
		return "Nothing has a similar name."
	default:
		return "The choices are " + strings.Join(valid, ", ") + "."
	}
}
