package sandbox

import (
	"fmt"
	"slices"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// Config is the settings that every sandbox plugin has, for its own config to embed.
type Config struct {
	// Language is "shell", which is the default, "javascript" or "python".
	Language Language `json:"language"`
	// Lifecycle is "workspace", which is the default, or "exec".
	Lifecycle Lifecycle `json:"lifecycle"`
}

// Lifecycle says how long a sandbox lives.
type Lifecycle string

// The lifecycles.
const (
	// PerWorkspace keeps one sandbox for as long as the worker lives. Execs that overlap share its loopback.
	PerWorkspace Lifecycle = "workspace"
	// PerExec gives each exec a sandbox that no other has used or will use.
	PerExec Lifecycle = "exec"
)

// Resolve fills in the defaults, and reports each mistake.
func (c *Config) Resolve() sdk.Diagnostics {
	return slices.Concat(
		Choose("language", &c.Language, Shell, JavaScript, Python),
		Choose("lifecycle", &c.Lifecycle, PerWorkspace, PerExec),
	)
}

// Choose checks a setting that has a list of values, and defaults to the first.
func Choose[T ~string](setting string, value *T, choices ...T) sdk.Diagnostics {
	if *value == "" {
		*value = choices[0]
	}
	if slices.Contains(choices, *value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return sdk.Diagnostics{{
		Path: []string{setting}, Summary: fmt.Sprintf("Unknown %s %q", setting, *value),
		Detail: suggest.Hint(string(*value), names),
	}}
}
