package search_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// run gives every case the same files to start with.
func run(t *testing.T, cases []shelltest.Case) {
	t.Helper()
	files := map[string]string{
		"notes":           "alpha\nBeta one\ngamma\ndelta 42\nbeta two\nalphabet\n\nomega 7\n",
		"src/main.go":     "package main\n\n// TODO: flags\nfunc main() {\n\trun(1)\n}\n",
		"src/util/run.go": "package util\n\nfunc run(n int) {} // TODO\n",
		"src/app.js":      "// todo\nrun(2);\n",
		"src/.env":        "TODO=1\n",
		"data.bin":        "TODO\x00x\n",
		"empty/":          "",
		"zero":            "",
	}
	for i := range cases {
		cases[i].Files = files
	}
	shelltest.Run(t, cases)
}
