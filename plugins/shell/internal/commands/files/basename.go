package files

import (
	"context"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var basename = command.Command{
	Name: "basename", Summary: "print the last element of a path", Usage: "[OPTION]... NAME [SUFFIX]", Run: runBasename,
}

func runBasename(_ context.Context, call *command.Call) error {
	var many bool
	var suffix string
	flags := call.Flags()
	flags.StopAtOperand = true
	flags.Bool(&many, "-a --multiple", "every operand is a name")
	flags.String(&suffix, "-s --suffix=SUFFIX", "take SUFFIX off each; implies -a")
	ending := declareZero(flags, "-z --zero")
	names, err := flags.ParseOperands(1, -1)
	if err == nil && !many && suffix == "" && len(names) > 1 {
		names, suffix, err = names[:1], names[1], call.CheckOperands(names, 1, 2)
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		_, base := walk.Split(name)
		if base != suffix {
			base = strings.TrimSuffix(base, suffix)
		}
		call.Stdout.WriteString(base + *ending)
	}
	return nil
}
