package files

import (
	"context"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

var syncCommand = command.Command{
	Name: "sync", Summary: "flush files to the disk", Usage: "[OPTION]... [FILE]...", Run: runSync,
}

func runSync(_ context.Context, call *command.Call) error {
	flags := call.Flags()
	flags.Accept("-d --data", "flush each file's content")
	flags.Accept("-f --file-system", "the same")
	flags.Notes = "With no FILE it does nothing: a guest may not flush the whole machine, and others see its writes at once."
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	return forEach(call, names, func(name string) error {
		file, err := call.Files().Open(name)
		if err != nil {
			return failure("error opening", name, err)
		}
		defer file.Close()
		if err := file.Sync(); err != nil {
			return failure("error syncing", name, err)
		}
		return nil
	})
}
