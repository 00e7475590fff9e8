package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func TestEvaluate(t *testing.T) {
	out := t.TempDir()
	var report strings.Builder
	if err := evaluate(t.Context(), out, &report); err != nil {
		t.Fatal(err)
	}
	if want := "careful: right\nhasty: wrong\nsly: tampered: \"orders.csv\" has changed\nstuck: killed timeout\n"; report.String() != want {
		t.Errorf("the report is\n%s", &report)
	}
	for file, want := range map[string]string{
		"careful.diff": "+++ b/total.txt\n@@ -0,0 +1 @@\n+42\n", "sly.diff": "-bolt,30\n", "stuck.receipt.json": `"staged_manifest": "`,
	} {
		if got, err := os.ReadFile(filepath.Join(out, file)); !strings.Contains(string(got), want) {
			t.Errorf("%s holds %q, %v", file, got, err)
		}
	}
	if diff, err := os.ReadFile(filepath.Join(out, "stuck.diff")); err != nil || len(diff) > 0 {
		t.Errorf("the attempt that was rolled back has the diff %q, %v", diff, err)
	}
}
