// Package naming holds the one rule for the names of backends, workspaces, source kinds and the like.
package naming

// Rule is what Valid wants, in words.
const Rule = "1 to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit"

// Valid reports whether name keeps the rule. Such a name is safe in a path.
func Valid(name string) bool {
	for i, c := range []byte(name) {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || c != '.' && c != '-' && c != '_') {
			return false
		}
	}
	return name != "" && len(name) <= 64
}
