package text_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// run gives every case the same files to start with.
func run(t *testing.T, cases []shelltest.Case) {
	t.Helper()
	files := map[string]string{
		"abc":        "a\nb\nc\n",
		"open":       "x\ny",
		"gaps":       "a\n\n\n\tb\r\n\x01é\n",
		"people.csv": "name,age,city\nbo,31,Oslo\nal,4,Rome\ncy,31,Lima\nnone\n",
		"dir/":       "",
		"words":      "the quick  brown\tfox\n  jumps over\n\nthe lazy dög 日本\n",
	}
	for i := range cases {
		cases[i].Files = files
	}
	shelltest.Run(t, cases)
}
