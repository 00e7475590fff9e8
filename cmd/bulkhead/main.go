// Command bulkhead runs code that an AI agent wrote, on the backends of its config.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead"
	_ "github.com/bulkhead-run/bulkhead/cmd/bulkhead/internal/early"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/headstart"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// The exit codes that are not a guest's.
const (
	exitFailure    = 1
	exitKilled     = 124
	exitRefused    = 125
	exitCancelled  = 130
	exitBrokenPipe = 141
)

// exit ends the program with a code, when all that needs saying has been said.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func main() {
	bulkhead.Main()
	// A reader that goes away should cancel the exec, not kill its host. Ignoring the signal would pass on to guests.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the program at once.

	cmd, err := newRoot().ExecuteContextC(ctx)
	headstart.Drop()
	os.Exit(report(cmd, err))
}

func newRoot() *cobra.Command {
	var app app
	root := group("bulkhead", "Run code that an AI agent wrote")
	root.Long = "Bulkhead runs untrusted shell and JavaScript on backends that are separate processes, over one durable\n" +
		"workspace, and kills what goes over its budget."
	root.Example = `  bulkhead exec 'echo hi > note.txt; wc -c note.txt'
  bulkhead exec --kind module 'console.log(6 * 7)'
  bulkhead backends`
	root.SilenceErrors, root.SilenceUsage, root.PersistentPreRunE = true, true, refuseEmpty
	root.SetFlagErrorFunc(flagError)
	app.addFlags(root)
	root.AddCommand(app.execCommand(), app.backendsCommand(), app.workspaceCommand(), app.execsCommand(), app.serveCommand(),
		app.mcpCommand(), app.approvalsCommand(), app.validateCommand(), app.doctorCommand(), app.pluginCommand(), versionCommand())
	return root
}

// report prints the error that a command ended with, and returns the exit code.
func report(cmd *cobra.Command, err error) int {
	var code exit
	if err == nil || errors.As(err, &code) {
		return int(code)
	}
	if errors.Is(err, syscall.EPIPE) {
		return exitBrokenPipe
	}
	refusal := host.AsRefusal(err)
	// The flag may not have been parsed, if the mistake came before it.
	if flag := cmd.Flags().Lookup("json"); flag != nil && (flag.Value.String() == "true" || slices.Contains(os.Args, "--json")) {
		_ = printJSON(map[string]any{"error": refusal}) // There is nowhere else to say it.
	} else {
		sayLines(refusal.Message)
	}
	switch {
	case refusal.Code == sdk.CodeCancelled:
		return exitCancelled
	case cmd.Name() == "exec":
		return exitRefused
	default:
		return exitFailure
	}
}
