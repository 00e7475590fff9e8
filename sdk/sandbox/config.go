package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// Config is the settings that every sandbox plugin has, for its own config to embed.
type Config struct {
	// Language is "shell", which is the default, "javascript" or "python".
	Language Language `json:"language"`
	// Lifecycle is "workspace", which is the default, or "exec".
	Lifecycle Lifecycle `json:"lifecycle"`
	// MaxLandlock is for tests, and is no setting: it makes the agent act as on a kernel with that version of Landlock.
	MaxLandlock *int `json:"-"`
}

// Lifecycle says how long a sandbox lives.
type Lifecycle string

// The lifecycles.
const (
	// PerWorkspace keeps one sandbox for as long as the worker lives. Execs that overlap share its loopback. Where
	// the kernel can't keep them from each other's processes, each gets a sandbox, and their TCP ports are joined.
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

// Absolute resolves a setting's path against the config's folder, which is empty if the config is no file.
func Absolute(name, dir string) (string, error) {
	if filepath.IsAbs(name) {
		return filepath.Clean(name), nil
	}
	if dir == "" || strings.HasPrefix(name, "~") {
		return "", fmt.Errorf("%q must be an absolute path", name)
	}
	return filepath.Join(dir, name), nil
}

// ResolveAgent makes the setting "agent" absolute. It defaults to the bulkhead-agent beside this executable.
func ResolveAgent(agent *string, dir string) sdk.Diagnostics {
	var err error
	if *agent == "" {
		*agent, err = os.Executable()
		*agent = filepath.Join(filepath.Dir(*agent), "bulkhead-agent")
	} else {
		*agent, err = Absolute(*agent, dir)
	}
	if err != nil {
		return sdk.Diagnostics{{Path: []string{"agent"}, Summary: "Invalid agent", Detail: err.Error()}}
	}
	return nil
}
