package sed_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestRandomScripts(t *testing.T) {
	shelltest.Scramble(t, map[string]string{"f": "ab\n\nb\xffa"}, "sed --sandbox -e %s f", "", []string{
		"s/", "s/a/", "y/", "/", "/", "/a/", `\`, `\(`, `\)`, `\1`, `\n`, `\x`, `\U`, `\c`, "[", "]", "[:", "*", "&", "{", "}",
		";", ";", "\n", ",", "~", "+", "!", "$", "0", "2", " ", "#", "a", "c", "d", "g", "G", "h", "i", "I", "l", "M", "n",
		"N", "p", "P", "q", "x", "=", "é",
	})
}
