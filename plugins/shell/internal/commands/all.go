// Package commands gathers the shell's own commands. Each family lives in a package below this one.
package commands

import (
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/environment"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/files"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/search"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/sed"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/text"
)

// All returns every command that the shell comes with.
func All() []command.Command {
	return slices.Concat(
		files.Commands(),
		search.Commands(),
		sed.Commands(),
		text.Commands(),
		environment.Commands(),
	)
}
