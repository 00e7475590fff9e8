package tool_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestTool(t *testing.T) {
	const ours = "only Bulkhead has it"
	shelltest.Run(t, []shelltest.Case{
		{Name: "in a pipeline", Script: `jq -n '{a: 1}' | tool kit.echo - | jq .a`, Stdout: "1\n", Differs: ours},
		{Name: "at once", Script: `tool kit.meet & tool kit.meet; wait`, Stdout: "\"met\"\n\"met\"\n", Differs: ours},
		{Name: "list", Script: `tool | head -n 1`, Stdout: "kit.echo    Do echo.\n", Differs: ours},
		{Name: "ended", Script: `timeout 0.01 tool kit.hang`, Status: 124, Differs: ours},
		{Name: "failure", Script: `tool kit.x`, Stderr: "tool: kit.x: no such tool is granted\n", Status: 1, Differs: ours},
	})
}
