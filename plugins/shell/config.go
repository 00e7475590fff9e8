package shell

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/interp"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// Config is the config block of a shell backend.
type Config struct {
	// AllowCommands, unless it is nil, names the only programs that may run. The builtins stay, being the language.
	AllowCommands []string `json:"allow_commands"`
	// DenyCommands names programs and builtins that may not run, even if they are allowed.
	DenyCommands []string `json:"deny_commands"`
}

func (c Config) applyPolicy(interpreter *interp.Interpreter) error {
	if c.AllowCommands == nil && c.DenyCommands == nil {
		return nil
	}
	programs, builtins := interpreter.Programs(), interpreter.Builtins()
	known := slices.Compact(slices.Sorted(slices.Values(slices.Concat(programs, builtins))))
	mistakes := slices.Concat(
		unknownNames("allow_commands", c.AllowCommands, known), unknownNames("deny_commands", c.DenyCommands, known),
	)
	if len(mistakes) > 0 {
		return mistakes
	}
	for _, name := range known {
		allowed := c.AllowCommands == nil || slices.Contains(c.AllowCommands, name) || slices.Contains(builtins, name)
		if !allowed || slices.Contains(c.DenyCommands, name) {
			interpreter.Forbid(name)
		}
	}
	return nil
}

func unknownNames(setting string, names, known []string) (mistakes sdk.Diagnostics) {
	for i, name := range names {
		if !slices.Contains(known, name) {
			mistakes = append(mistakes, sdk.Diagnostic{
				Path: []string{setting, strconv.Itoa(i)}, Summary: fmt.Sprintf("Unknown command %q", name),
				Detail: suggest.Hint(name, known),
			})
		}
	}
	return mistakes
}
