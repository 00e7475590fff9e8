package host

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Launch is how the host starts a backend's workers, for a tool that verifies or pins a plugin. It holds secrets.
type Launch struct {
	Backend, Plugin string
	Builtin         bool
	// Command starts with the program's absolute path, and Files are those that it names or that are pinned.
	Command, Files []string
	// Env holds NAME=value entries.
	Env []string
	// Dir is the config's folder, or empty if the config is not a file.
	Dir string
	// Pins maps an absolute path to its SHA-256.
	Pins   map[string]string
	Attach string

	// Config is the backend's config block.
	Config       json.RawMessage
	Access       sdk.Access
	SourceKind   string
	StartTimeout time.Duration
	// Mask hides the config's secrets in text that is to be shown.
	Mask func(string) string
}

// Launches returns one for each enabled backend. It starts nothing.
func (h *Host) Launches() (launches []Launch) {
	for _, b := range h.current.Load().backends {
		if b.Enabled {
			launches = append(launches, Launch{
				Backend: b.ID, Plugin: b.PluginName, Builtin: b.Plugin.Builtin, Command: slices.Clone(b.Plugin.Command),
				Files: slices.Clone(b.Plugin.Files), Env: b.spec().Env, Dir: b.config.Dir, Pins: maps.Clone(b.Plugin.Pins),
				Attach: b.Plugin.Attach, Config: slices.Clone(b.Settings), Access: b.Access, SourceKind: b.SourceKind,
				StartTimeout: b.StartTimeout, Mask: b.mask,
			})
		}
	}
	return launches
}
