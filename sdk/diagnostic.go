package sdk

import "strings"

// Diagnostic is one mistake in a backend's config block. The host shows it with the setting's file and line.
type Diagnostic struct {
	// Path holds the keys and list indexes that lead to the setting. It is empty for the block as a whole.
	Path    []string
	Summary string
	Detail  string
}

// Diagnostics is the error with which an open function reports every mistake in its config at once.
type Diagnostics []Diagnostic

func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = strings.TrimSuffix(d.Summary+": "+d.Detail, ": ")
		if len(d.Path) > 0 {
			lines[i] = strings.Join(d.Path, ".") + ": " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}
