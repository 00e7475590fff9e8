package search_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestRandomFindExpressions(t *testing.T) {
	shelltest.Scramble(t, map[string]string{"d/f": "x"}, "IFS=' '; set -f; words=%s; find d $words", " ", []string{
		"(", ")", "!", "-o", "-a", ",", "-name", "-regex", "-type", "-size", "-perm", "-mtime", "-newermt", "-maxdepth",
		"-prune", "-depth", "-print", "-quit", "-printf", "-printf", "-exec", "true", "{}", ";", "+", "-", "f", "1", "-1k",
		"/u+x", "[", `\`, "%", "%T", `%-5p\n`, "%.2T@%P%h", "é",
	})
}
