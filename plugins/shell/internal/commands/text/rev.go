package text

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

var rev = command.Command{Name: "rev", Summary: "reverse the characters of each line", Usage: "[FILE]...", Run: runRev}

func runRev(ctx context.Context, call *command.Call) error {
	names, err := call.Flags().Parse()
	if err != nil {
		return err
	}
	return eachLine(ctx, call, names, '\n', func(line []byte, terminated bool) error {
		// The bytes of each character are turned round first, so that turning the line restores them.
		for i := 0; i < len(line); i++ {
			if line[i] >= utf8.RuneSelf {
				_, size := utf8.DecodeRune(line[i:])
				slices.Reverse(line[i : i+size])
				i += size - 1
			}
		}
		slices.Reverse(line)
		call.Stdout.Write(line)
		if terminated {
			call.Stdout.WriteByte('\n')
		}
		return nil
	})
}
