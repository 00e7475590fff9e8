package files

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var rmdir = command.Command{
	Name: "rmdir", Summary: "remove empty directories", Usage: "[OPTION]... DIRECTORY...", Run: runRmdir,
}

func runRmdir(_ context.Context, call *command.Call) error {
	var parents, verbose, tolerant bool
	flags := call.Flags()
	flags.Bool(&tolerant, "--ignore-fail-on-non-empty", "leave a directory that is not empty, in silence")
	flags.Bool(&parents, "-p --parents", "then remove each parent that the name spells out")
	flags.Bool(&verbose, "-v --verbose", "name each one")
	names, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	return forEach(call, names, func(name string) error {
		for what := ""; ; what = " directory" {
			if verbose {
				fmt.Fprintf(call.Stdout, "rmdir: removing directory, %s\n", quote.Always(name))
			}
			switch err := call.Files().Rmdir(name); {
			case tolerant && errors.Is(err, syscall.ENOTEMPTY):
				return nil
			case err != nil:
				return failure("failed to remove"+what, name, err)
			case !parents || !strings.Contains(strings.TrimRight(name, "/"), "/"):
				return nil
			}
			name, _ = walk.Split(name)
		}
	})
}
