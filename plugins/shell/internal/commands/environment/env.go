package environment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

func env(ctx context.Context, call *command.Call) error {
	var empty bool
	var unset, split []string
	var dir string
	end := "\n"
	flags := call.Flags()
	flags.StopAtOperand = true
	flags.Bool(&empty, "-i --ignore-environment", "start with no variables")
	flags.Strings(&unset, "-u --unset=NAME", "remove a variable")
	flags.String(&dir, "-C --chdir=DIR", "run the command in DIR")
	flags.On("-0 --null", "end each line with NUL", func() { end = "\x00" })
	flags.Func("-S --split-string=TEXT", "take the words of TEXT as arguments", func(text string) (err error) {
		split, err = syntax.Fields(text)
		return err
	})
	args, err := flags.Parse()
	if err == nil && split != nil {
		args, err = flags.ParseArgs(append(split, args...))
	}
	if err != nil {
		return err
	}
	if len(args) > 0 && args[0] == "-" {
		empty, args = true, args[1:]
	}
	variables := slices.DeleteFunc(call.Environ(), func(entry string) bool {
		return empty || slices.Contains(unset, nameOf(entry))
	})
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		if i := slices.IndexFunc(variables, func(entry string) bool { return nameOf(entry) == nameOf(args[0]) }); i >= 0 {
			variables[i] = args[0]
		} else {
			variables = append(variables, args[0])
		}
	}
	if len(args) == 0 {
		for _, entry := range variables {
			call.Stdout.WriteString(entry + end)
		}
		return nil
	}
	if _, err := call.Stat(dir + "/"); dir != "" && err != nil {
		return fmt.Errorf("cannot change directory to %s: %s", quote.Always(dir), command.Reason(err))
	}
	return runChild(ctx, call, "", command.Child{Argv: args, Env: variables, Dir: dir})
}

func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// runChild passes on a command's status. If it can't start, the message begins with prefix.
func runChild(ctx context.Context, call *command.Call, prefix string, child command.Child) command.Exit {
	status, err := call.Run(ctx, child)
	if err != nil {
		call.Warnf("%s%s: %s", prefix, quote.Curly(child.Argv[0]), command.Reason(err))
	}
	return command.Exit(status)
}

const failedToRun = "failed to run command "

// nohup has no hang-up to guard against and no terminal to redirect.
func nohup(ctx context.Context, call *command.Call) error {
	flags := call.Flags()
	flags.StopAtOperand = true
	args, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	return runChild(ctx, call, failedToRun, command.Child{Argv: args})
}

func printenv(_ context.Context, call *command.Call) error {
	end := "\n"
	flags := call.Flags()
	flags.On("-0 --null", "end each line with NUL", func() { end = "\x00" })
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	if len(names) == 0 {
		for _, entry := range call.Environ() {
			call.Stdout.WriteString(entry + end)
		}
	}
	for _, name := range names {
		if value, ok := call.LookupEnv(name); ok {
			call.Stdout.WriteString(value + end)
		} else {
			err = command.Exit(1)
		}
	}
	return err
}
