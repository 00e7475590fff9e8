package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/host"
)

func (a *app) validateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate [FILE]",
		Short: "Check a config and report every mistake",
		Long:  "Check a config. Each enabled backend's plugin is started to check its own settings, but no guest runs.",
		Example: `  bulkhead validate my.hcl
  bulkhead --config my.hcl validate`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				if args[0] == "" { // It would otherwise vouch for some other config.
					return usageError(cmd, "FILE is empty")
				}
				a.config = args[0]
			}
			options, err := a.options()
			if err != nil {
				return err
			}
			mistakes := host.Diagnostics{}
			if err := bulkhead.Validate(cmd.Context(), options); err != nil && !errors.As(err, &mistakes) {
				return err
			}
			return printMistakes(mistakes, asJSON)
		},
	}
	jsonFlag(cmd, &asJSON, "the mistakes")
	return cmd
}

func printMistakes(mistakes host.Diagnostics, asJSON bool) error {
	switch {
	case asJSON:
		if err := printJSON(mistakes); err != nil {
			return err
		}
	case len(mistakes) == 0:
		fmt.Println("The config is valid.")
	default:
		for _, mistake := range mistakes {
			fmt.Fprintln(os.Stderr, plain(mistake.String()))
		}
	}
	return exit(min(len(mistakes), exitFailure))
}
