package encode_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// run gives every case the same files to start with.
func run(t *testing.T, cases []shelltest.Case) {
	t.Helper()
	files := map[string]string{
		"hello": "Hello, world!\n\x00\x01\ttabs and more text\n",
		"abc":   "abc",
	}
	for i := range cases {
		cases[i].Files = files
	}
	shelltest.Run(t, cases)
}
