package environment

import (
	"context"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

func which(_ context.Context, call *command.Call) error {
	var all, silent bool
	flags := call.Flags()
	flags.Bool(&all, "-a", "print every match")
	flags.Bool(&silent, "-s", "print nothing")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	missing := len(names) == 0
	searchPath := call.Getenv("PATH")
	for _, name := range names {
		candidates := []string{name}
		if all && !strings.Contains(name, "/") {
			candidates = strings.Split(strings.ReplaceAll(searchPath, ":", "/"+name+":")+"/"+name, ":")
		}
		found := false
		for _, candidate := range candidates {
			path, ok := call.LookPath(candidate)
			found = found || ok
			if ok && !silent {
				fmt.Fprintln(call.Stdout, path)
			}
		}
		missing = missing || !found
	}
	if missing {
		return command.Exit(1)
	}
	return nil
}
