// Package commands gathers the shell's own commands. Each family lives in a package below this one.
package commands

import (
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

// All returns every command that the shell comes with.
func All() []command.Command {
	return slices.Concat[[]command.Command](
	// One family to a line.
	)
}
