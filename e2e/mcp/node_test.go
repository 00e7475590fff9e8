package mcp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

func TestClientsInNode(t *testing.T) {
	node := testenv.NeedProgram(t, "node")
	_, err := os.Stat("../../node_modules/@ai-sdk/mcp")
	testenv.Need(t, err == nil, "run npm ci")
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", bin, "../../cmd/bulkhead").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, script := range []string{"sdk.mjs", "vercel.mjs"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), node, filepath.Join("testdata", script))
			cmd.Env = append(os.Environ(), "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"), "SCRATCH="+t.TempDir())
			if output, err := cmd.CombinedOutput(); err != nil || string(output) != "passed\n" {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
}
