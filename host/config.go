package host

import (
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Config is a configuration as Go values. Each field is the setting of the same name in docs/configuration.md, and a
// zero value takes that setting's default. Host paths must be absolute.
type Config struct {
	// Backends are in config order.
	Backends []BackendConfig
	Plugins  map[string]PluginConfig
	// Tools are MCP servers. Go functions go in Options.Tools.
	Tools map[string]ToolConfig
	// Capacities maps the name of each capacity pool to its limit.
	Capacities map[string]int
	Storage    StorageConfig
	Server     ServerConfig
	Tokens     map[string]TokenConfig
}

// ServerConfig is the server block.
type ServerConfig struct {
	TLSCert      string        `json:"tls_cert,omitzero"`
	TLSKey       string        `json:"tls_key,omitzero"`
	BehindProxy  bool          `json:"behind_proxy,omitzero"`
	Hosts        []string      `json:"hosts,omitzero"`
	Origins      []string      `json:"origins,omitzero"`
	MaxMemory    int64         `json:"max_memory,omitzero"`
	Lease        time.Duration `json:"-"`
	MaxLease     time.Duration `json:"-"`
	StallTimeout time.Duration `json:"-"`
	DrainTimeout time.Duration `json:"-"`
}

// TokenConfig is a token block.
type TokenConfig struct {
	Secret        string     `json:"secret"`
	Workspaces    []string   `json:"workspaces,omitzero"`
	Backends      []string   `json:"backends,omitzero"`
	Files         sdk.Access `json:"files,omitzero"`
	MaxWorkers    int        `json:"max_workers,omitzero"`
	MaxWorkspaces int        `json:"max_workspaces,omitzero"`
	Approve       bool       `json:"approve,omitzero"`
	ApproveFor    []string   `json:"approve_for,omitzero"`
	Metrics       bool       `json:"metrics,omitzero"`
}

// BackendConfig is a backend block.
type BackendConfig struct {
	ID          string     `json:"-"`
	Plugin      string     `json:"plugin,omitzero"`
	Enabled     *bool      `json:"enabled,omitzero"`
	Default     bool       `json:"default,omitzero"`
	Description string     `json:"description,omitzero"`
	SourceKind  string     `json:"source_kind,omitzero"`
	Access      sdk.Access `json:"access,omitzero"`
	WriteGit    bool       `json:"write_git,omitzero"`
	// Mounts is keyed by guest path.
	Mounts           map[string]MountConfig `json:"mount,omitempty"`
	WritePaths       []string               `json:"write_paths,omitzero"`
	ReadPaths        []string               `json:"read_paths,omitzero"`
	Capacity         []string               `json:"capacity,omitzero"`
	Env              map[string]string      `json:"env,omitzero"`
	PassEnv          []string               `json:"pass_env,omitzero"`
	GuestEnv         map[string]string      `json:"guest_env,omitzero"`
	StartTimeout     time.Duration          `json:"-"`
	Limits           Limits                 `json:"-"`
	BackgroundLimits Limits                 `json:"-"`
	Pool             PoolConfig             `json:"-"`
	Network          *NetworkConfig         `json:"-"`
	Tools            []string               `json:"tools,omitzero"`
	Approve          []string               `json:"approve,omitzero"`
	ApprovalTimeout  time.Duration          `json:"-"`
	// Config is the plugin's own settings: a map, or a struct that encodes to a JSON object.
	Config any `json:"config,omitzero"`
}

// MountConfig is a mount block.
type MountConfig struct {
	Source string     `json:"source,omitzero"`
	Access sdk.Access `json:"access,omitzero"`
}

// NetworkConfig is a network block.
type NetworkConfig struct {
	Allow        []string       `json:"allow,omitzero"`
	AllowPrivate []string       `json:"allow_private,omitzero"`
	Open         bool           `json:"open,omitzero"`
	Headers      []HeaderConfig `json:"-"`
	Proxy        string         `json:"proxy,omitzero"`
	CAFile       string         `json:"ca_file,omitzero"`
	MaxRequests  int64          `json:"max_requests,omitzero"`
	MaxBytes     int64          `json:"max_bytes,omitzero"`
}

// HeaderConfig is a header block.
type HeaderConfig struct {
	Name    string   `json:"-"`
	Host    string   `json:"host,omitzero"`
	Value   string   `json:"value,omitzero"`
	Methods []string `json:"methods,omitzero"`
	Paths   []string `json:"paths,omitzero"`
}

// ToolConfig is a tool block.
type ToolConfig struct {
	Command      []string          `json:"command,omitzero"`
	Env          map[string]string `json:"env,omitzero"`
	URL          string            `json:"url,omitzero"`
	Headers      map[string]string `json:"headers,omitzero"`
	Timeout      time.Duration     `json:"-"`
	StartTimeout time.Duration     `json:"-"`
}

// PoolConfig is a pool block.
type PoolConfig struct {
	Max         int           `json:"max,omitzero"`
	Warm        *int          `json:"warm,omitzero"`
	Queue       *int          `json:"queue,omitzero"`
	IdleTimeout time.Duration `json:"-"`
}

// PluginConfig is a plugin block.
type PluginConfig struct {
	Command []string          `json:"command,omitzero"`
	SHA256  map[string]string `json:"sha256,omitzero"`
	Attach  string            `json:"attach,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
}

// StorageConfig is the storage block.
type StorageConfig struct {
	MinFree   int64         `json:"min_free,omitzero"`
	Quota     int64         `json:"quota,omitzero"`
	Snapshots int           `json:"snapshots,omitzero"`
	Journal   JournalConfig `json:"journal,omitzero"`
}

// JournalConfig is the journal block.
type JournalConfig struct {
	MaxAge    time.Duration `json:"-"`
	MaxSize   int64         `json:"max_size,omitzero"`
	MaxOutput int64         `json:"max_output,omitzero"`
}
