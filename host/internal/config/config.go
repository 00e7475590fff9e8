// Package config reads a host's HCL. It reports every mistake at once, each with its place.
package config

import (
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/bulkhead-run/bulkhead/host/internal/egress"
	"github.com/bulkhead-run/bulkhead/host/internal/secret"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Config is a whole configuration, with every default filled in.
type Config struct {
	// Dir is where relative paths start. It is empty when the config came from no file.
	Dir string
	// Backends are in the order that routing tries them: the default, then the rest as they were written.
	Backends []*Backend
	Plugins  []*Plugin
	Storage  Storage
	// Capacities maps the name of each capacity pool to its limit.
	Capacities map[string]int
	Server     Server
	// Tokens maps each secret to its token.
	Tokens map[string]*Token

	// SecretFiles are those that file() read.
	SecretFiles []string
	Secrets     *secret.Masker
	// TrustedFiles are the others that the config read.
	TrustedFiles []string

	// ToolGroups names every tool block, and ToolServers holds those that some backend is granted.
	ToolGroups  []string
	ToolServers []*ToolServer
}

// Storage is about the data directory.
type Storage struct {
	// MinFree is the space that guests must leave on its file system.
	MinFree int64
	// Quota is what a workspace may store, unless it has a quota of its own.
	Quota int64
	// Snapshots is how many of those that were asked for a workspace keeps.
	Snapshots int
	Journal   Journal
}

// Journal says how much of the past is kept.
type Journal struct {
	MaxAge time.Duration
	// MaxSize is for all records together, and MaxOutput for one exec's output.
	MaxSize, MaxOutput int64
}

// Mount is a host folder that the operator adds.
type Mount struct {
	Path, Source string
	Access       sdk.Access
}

// Plugin is a program that speaks the protocol.
type Plugin struct {
	Name    string
	Builtin bool
	// SourceKind is set for a built-in plugin that always declares the same.
	SourceKind string
	Command    []string
	// Pins maps a file's absolute path to the SHA-256 that it must have, in hexadecimal.
	Pins map[string]string
	// Attach is the socket of a plugin under a debugger, which takes the place of a launch.
	Attach  string
	Env     map[string]string
	PassEnv []string
	// Files are the executable and the other files that Command names.
	Files []string
}

// Backend is one backend block.
type Backend struct {
	ID string
	// Order is the block's position among the backends, from zero.
	Order       int
	Enabled     bool
	Default     bool
	PluginName  string
	Plugin      *Plugin
	Description string
	SourceKind  string

	Access   sdk.Access
	WriteGit bool
	Mounts   []Mount
	// WritePaths and ReadPaths are clean paths inside the workspace. Nil narrows nothing.
	WritePaths, ReadPaths []string
	Capacity              []string
	// Network is nil unless the block has one.
	Network *egress.Policy
	// Tools and Approve hold patterns for the names of tools.
	Tools, Approve  []string
	ApprovalTimeout time.Duration

	Env      map[string]string
	PassEnv  []string
	GuestEnv map[string]string

	Limits sdk.Limits
	// BackgroundLimits.Output is how much is kept, and kills nothing.
	BackgroundLimits sdk.Limits
	StartTimeout     time.Duration
	Pool             Pool
	// Settings is the plugin's config block, as a JSON object.
	Settings []byte

	// Broken is set when the block has a mistake that leaves nothing to ask its plugin.
	Broken bool
	places places
}

// Pool sizes a backend's set of workers.
type Pool struct {
	Max, Warm, Queue int
	IdleTimeout      time.Duration
}

func defaultStorage() Storage {
	return Storage{
		MinFree: 128 * units.MiB, Quota: 10 * units.GiB, Snapshots: 100,
		Journal: Journal{MaxAge: 7 * 24 * time.Hour, MaxSize: units.GiB, MaxOutput: 32 * units.MiB},
	}
}

func defaultBackend(id string) *Backend {
	return &Backend{
		ID: id, Enabled: true, Access: sdk.AccessWrite, StartTimeout: 30 * time.Second, Settings: []byte("{}"),
		ApprovalTimeout: 5 * time.Minute,
		Limits: sdk.Limits{
			Timeout: time.Minute, CPU: time.Minute, Memory: 512 * units.MiB,
			Output: 256 * units.MiB, Disk: units.GiB, Processes: 256,
		},
		BackgroundLimits: sdk.Limits{Timeout: 24 * time.Hour, CPU: 24 * time.Hour, Output: 16 * units.MiB},
		Pool:             Pool{Max: 8, Warm: 1, Queue: 256, IdleTimeout: 5 * time.Minute},
		places:           places{},
	}
}

// places maps a path of names and indexes, joined by NUL, to where the operator wrote it.
type places map[string]hcl.Range
