package toolset

import (
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// shown makes a guest's bytes text.
func shown(output string) string { return strings.ToValidUTF8(output, "\uFFFD") }

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// joinLines starts each part that is not empty on a line of its own.
func joinLines(parts ...string) (joined string) {
	for _, part := range parts {
		if part != "" && joined != "" && !strings.HasSuffix(joined, "\n") {
			joined += "\n"
		}
		joined += part
	}
	return joined
}

// runeStart moves a place in text back to the start of the character that it is in.
func runeStart[T string | []byte](text T, at int) int {
	for back := 0; back < utf8.UTFMax && back <= at; back++ {
		if at-back == len(text) || utf8.RuneStart(text[at-back]) {
			return at - back
		}
	}
	return at
}
