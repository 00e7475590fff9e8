package toolset

import (
	"fmt"
	"strings"
)

// shown makes a guest's bytes text.
func shown(output string) string { return strings.ToValidUTF8(output, "\uFFFD") }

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

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// some lists the first of the names.
func some(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
