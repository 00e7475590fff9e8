package shell_test

import (
	"context"
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell"
	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// This is the main of a plugin whose shell has one more command.
func ExampleWith() {
	sdk.Serve(shell.With(command.Command{
		Name: "greet", Summary: "say hello", Usage: "NAME",
		Run: func(_ context.Context, call *command.Call) error {
			names, err := call.Flags().ParseOperands(1, 1)
			if err == nil {
				fmt.Fprintln(call.Stdout, "hello", names[0])
			}
			return err
		},
	}))
}
