// Package awk is the awk command: the POSIX language with the extensions of gawk that are in common use. A program is
// compiled into closures, each of the natural type of its expression.
package awk

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk/syntax"
)

// Commands returns awk under its usual names.
func Commands() []command.Command {
	awk := command.Command{
		Name: "awk", Summary: "scan and process text with a program", FailureStatus: 2, Run: run,
		Usage: "[OPTION]... 'PROGRAM' [FILE | NAME=VALUE]...",
	}
	gawk := awk
	gawk.Name = "gawk"
	return []command.Command{awk, gawk}
}

func run(ctx context.Context, call *command.Call) error {
	var sources, assignments []string
	var bytes bool
	origin := "cmd. line"
	flags := call.Flags()
	flags.StopAtOperand = true
	flags.Func("-F --field-separator=FS", "split records at FS", func(fs string) error {
		assignments = append(assignments, "FS="+fs)
		return nil
	})
	flags.Strings(&assignments, "-v --assign=NAME=VALUE", "set a variable before the program starts")
	flags.Func("-f --file=FILE", "read the program from FILE", func(name string) error {
		source, err := call.ReadInput(ctx, name)
		if err != nil {
			return fmt.Errorf("fatal: cannot open source file `%s' for reading: %s", name, command.Reason(err))
		}
		sources, origin = append(sources, strings.TrimPrefix(string(source), "\uFEFF")), name
		return nil
	})
	flags.Strings(&sources, "-e --source=PROGRAM", "add to the program")
	inPlace := false
	flags.Func("-i --include=inplace", "replace each file with what is printed for it", func(library string) error {
		if inPlace = strings.TrimSuffix(library, ".awk") == "inplace"; !inPlace {
			return fmt.Errorf("fatal: cannot include `%s': the only library is inplace", library)
		}
		return nil
	})
	flags.Bool(&bytes, "-b --characters-as-bytes", "treat each byte as a character")
	flags.Accept("-r --re-interval", "allow {n,m} in regular expressions")
	operands, err := flags.Parse()
	if err != nil {
		return err
	}
	if sources == nil {
		if len(operands) == 0 {
			return call.UsageErrorf("no program given")
		}
		sources, operands = operands[:1], operands[1:]
	}
	program, err := syntax.Parse(strings.Join(sources, "\n"))
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		call.Warnf("%s:%d: %s", origin, fault.Line, fault.Message)
		return command.Exit(1)
	}
	m := &machine{ctx: ctx, shell: call, origin: origin, utf8: call.UTF8() && !bytes, inPlace: inPlace}
	return m.run(program, assignments, operands)
}
