package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

func usageError(cmd *cobra.Command, problem string) error {
	return sdk.Refuse(sdk.CodeInvalidRequest, "%s; see '%s --help'", problem, cmd.CommandPath())
}

// group returns a command that only holds others, and fails on one that it lacks.
func group(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return unknownCommand(cmd, args[0])
	}}
}

func unknownCommand(group *cobra.Command, name string) error {
	var names []string
	for _, child := range group.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	return fmt.Errorf("'%s' has no command %q. %s", group.CommandPath(), name, suggest.Hint(name, names))
}

// flagError blames a misspelt command, rather than the flags that the meant one has.
func flagError(cmd *cobra.Command, err error) error {
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return unknownCommand(cmd, cmd.Flags().Arg(0))
	}
	return usageError(cmd, err.Error())
}

// takes checks how many arguments there are.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch _, names, _ := strings.Cut(cmd.Use, " "); {
		case least <= len(args) && len(args) <= most:
			return nil
		case names == "":
			return usageError(cmd, "this command takes no arguments")
		default:
			return usageError(cmd, "this command takes "+names)
		}
	}
}

// refuseEmpty keeps an unset variable in a script from sending the guest to some other server, config, workspace or backend.
func refuseEmpty(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" {
			err = usageError(cmd, "--"+flag.Name+" is empty")
		}
	})
	return err
}
