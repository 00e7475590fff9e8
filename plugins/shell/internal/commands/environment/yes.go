package environment

import (
	"context"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

func yes(ctx context.Context, call *command.Call) error {
	words, err := call.Flags().Parse()
	if len(words) == 0 {
		words = []string{"y"}
	}
	line := strings.Join(words, " ") + "\n"
	block := strings.Repeat(line, 8192/len(line)+1)
	for ; err == nil; err = ctx.Err() {
		if _, err := call.Stdout.WriteString(block); err != nil {
			return err
		}
	}
	return err
}
