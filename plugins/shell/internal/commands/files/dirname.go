package files

import (
	"context"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var dirname = command.Command{
	Name: "dirname", Summary: "print a path without its last element", Usage: "[OPTION]... NAME...", Run: runDirname,
}

func runDirname(_ context.Context, call *command.Call) error {
	flags := call.Flags()
	ending := declareZero(flags, "-z --zero")
	names, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	for _, name := range names {
		dir, _ := walk.Split(name)
		call.Stdout.WriteString(dir + *ending)
	}
	return nil
}
