// Package commands gathers the shell's own commands. Each family lives in a package below this one.
package commands

import (
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/archive"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/awk"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/bc"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/curl"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/diff"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/encode"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/environment"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/expr"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/files"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/markdown"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/search"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/sed"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/sqlite"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/text"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/tool"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/wget"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/yq"
)

// All returns every command that the shell comes with.
func All() []command.Command {
	return slices.Concat(
		diff.Commands(),
		encode.Commands(),
		files.Commands(),
		search.Commands(),
		sed.Commands(),
		text.Commands(),
		environment.Commands(),
		awk.Commands(),
		jq.Commands(),
		yq.Commands(),
		bc.Commands(),
		expr.Commands(),
		markdown.Commands(),
		sqlite.Commands(),
		archive.Commands(),
		git.Commands(),
		curl.Commands(),
		wget.Commands(),
		tool.Commands(),
	)
}
