package host

import (
	"cmp"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
)

// Options say how to open a host. The zero value takes the default config and data directory.
type Options struct {
	// At most one of ConfigFile, ConfigText and Config is set. With none, the config is the file that BULKHEAD_CONFIG
	// names, or else the built-in one. ConfigText is HCL, in its native or its JSON syntax.
	ConfigFile string
	ConfigText []byte
	Config     *Config

	// DataDir holds the workspaces and the journal. It defaults to BULKHEAD_DATA, or else the user's state directory.
	DataDir string
	// Logger gets the host's log and its plugins'. Without one nothing is logged.
	Logger hclog.Logger
	// OneShot suits a process that makes one call: it keeps no spare workers.
	OneShot bool
	// Executable names a bulkhead binary to run the built-in plugins, in place of this program.
	Executable string

	// Tools are Go functions for guests to call. A backend gets those that its tools setting grants.
	Tools []Tool
	// Approve answers for what a backend's approve setting matches. Without it, or the request's, the answer is no.
	Approve Approver
	Network NetworkOptions
}

// Builtins are what a host has before it reads a config.
type Builtins struct {
	// Config is used when the options name none.
	Config  []byte
	Plugins []Builtin
	// Files are the host paths behind the plugins, which no guest may change.
	Files []string
}

// Builtin is a plugin that needs no plugin block.
type Builtin struct {
	Name    string
	Command []string
	Env     map[string]string
	// PassEnv names the host's variables that the plugin always gets.
	PassEnv []string
	// SourceKind, if set, is what the plugin always declares, so that routing need not launch it to pass it over.
	SourceKind string
}

type (
	// Diagnostic is one mistake in a config, with its place.
	Diagnostic = config.Diagnostic
	// Diagnostics is the error that holds all of a config's mistakes.
	Diagnostics = config.Diagnostics
)

// load returns the config, or as much of it as could be read, and the file that it came from.
func (o Options) load(builtins Builtins) (cfg *config.Config, file string, mistakes Diagnostics) {
	var source config.Source
	switch {
	case o.ConfigFile != "" && (o.ConfigText != nil || o.Config != nil) || o.ConfigText != nil && o.Config != nil:
		mistakes = Diagnostics{{Summary: "More than one config", Detail: "Set only one of ConfigFile, ConfigText and Config."}}
	case o.Config != nil:
		source, mistakes = o.Config.source()
	case o.ConfigText != nil:
		source = config.Source{Name: "config", Text: o.ConfigText}
	default:
		if file = cmp.Or(o.ConfigFile, os.Getenv("BULKHEAD_CONFIG")); file != "" {
			source, mistakes = config.ReadFile(file)
		} else {
			source = config.Source{Name: "config.hcl", Text: builtins.Config}
		}
	}
	if len(mistakes) > 0 {
		return nil, file, mistakes
	}
	var plugins []*config.Plugin
	for _, b := range builtins.Plugins {
		plugins = append(plugins, &config.Plugin{
			Name: b.Name, Builtin: true, SourceKind: b.SourceKind, Command: b.Command, Env: b.Env, PassEnv: b.PassEnv,
		})
	}
	cfg, mistakes = config.Parse(source, plugins)
	mistakes = append(mistakes, checkTools(cfg, o.Tools)...)
	mistakes.Sort()
	return cfg, file, mistakes
}

// DefaultDataDir returns the data directory of a host whose options name none.
func DefaultDataDir() (string, error) { return datadir.Default() }

func (o Options) joinData() (*datadir.Dir, error) {
	if o.DataDir != "" {
		return datadir.Join(o.DataDir)
	}
	dir, err := DefaultDataDir()
	if err != nil {
		return nil, err
	}
	return datadir.Join(dir)
}
