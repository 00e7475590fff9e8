package files_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// run gives every case the same files to start with.
func run(t *testing.T, cases []shelltest.Case) {
	t.Helper()
	files := map[string]string{
		"a.txt":        "one\n",
		"b.log":        "two\nthree\n",
		".hidden":      "",
		"src/main.go":  "package main\n",
		"src/lib/x.go": "package lib\n",
		"empty/":       "",
	}
	for i := range cases {
		cases[i].Files = files
	}
	shelltest.Run(t, cases)
}
