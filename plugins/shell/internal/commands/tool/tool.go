// Package tool is the command that calls the host's tools.
package tool

import (
	"context"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk/toolcommand"
)

// Commands returns tool.
func Commands() []command.Command {
	return []command.Command{{Name: "tool", Summary: toolcommand.Summary, Run: run}}
}

func run(ctx context.Context, call *command.Call) error {
	list := func(ctx context.Context) (listed []toolcommand.Tool, err error) {
		tools, err := call.Tools().List(ctx)
		for _, t := range tools {
			listed = append(listed, toolcommand.Tool{Name: t.Name, Description: t.Description, Input: t.InputSchema,
				Output: t.OutputSchema})
		}
		return listed, err
	}
	tool := toolcommand.Command{
		List: list, Call: call.Tools().Call, Stdin: call.Stdin, Stdout: call.Stdout, Stderr: call.Stderr,
	}
	return command.Exit(tool.Run(ctx, call.Args))
}
