package sed_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// run gives every case the same files to start with.
func run(t *testing.T, cases []shelltest.Case) {
	t.Helper()
	files := map[string]string{
		"five":     "one\ntwo\nthree\nfour\nfive\n",
		"open":     "x\ny",
		"app.conf": "# app\n[db]\nhost = localhost\nport = 5432\n\n[web]\nport = 80\n",
	}
	for i := range cases {
		cases[i].Files = files
	}
	shelltest.Run(t, cases)
}
