package host

import (
	"encoding/json"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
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

// source writes the values in HCL's JSON syntax, so that one reader checks every form of config.
func (c *Config) source() (config.Source, Diagnostics) {
	type journal struct {
		JournalConfig
		MaxAge string `json:"max_age,omitzero"`
	}
	root := map[string]any{"storage": struct {
		StorageConfig
		Journal journal `json:"journal"`
	}{c.Storage, journal{c.Storage.Journal, durationSetting(c.Storage.Journal.MaxAge)}}}
	capacities := map[string]any{}
	for name, limit := range c.Capacities {
		capacities[name], root["capacity"] = map[string]int{"limit": limit}, capacities
	}
	var backends []map[string]any
	for _, b := range c.Backends {
		backends = append(backends, map[string]any{b.ID: b.block()})
	}
	if len(backends) > 0 {
		root["backend"] = backends
	}
	if len(c.Plugins) > 0 {
		root["plugin"] = c.Plugins
	}
	servers := map[string]any{}
	for name, server := range c.Tools {
		servers[name], root["tool"] = server.block(), servers
	}
	if root["server"] = c.Server.block(); len(c.Tokens) > 0 {
		root["token"] = c.Tokens
	}
	text, err := json.Marshal(root)
	if err != nil {
		return config.Source{}, Diagnostics{{Summary: "Invalid config", Detail: err.Error()}}
	}
	return config.Source{Text: text}, nil
}

func (b BackendConfig) block() any {
	type pool struct {
		PoolConfig
		IdleTimeout string `json:"idle_timeout,omitzero"`
	}
	return struct {
		BackendConfig
		StartTimeout     string         `json:"start_timeout,omitzero"`
		Limits           map[string]any `json:"limits"`
		BackgroundLimits map[string]any `json:"background_limits"`
		Pool             pool           `json:"pool"`
		Network          any            `json:"network,omitzero"`
		ApprovalTimeout  string         `json:"approval_timeout,omitzero"`
	}{
		b, durationSetting(b.StartTimeout), limitsBlock(b.Limits), limitsBlock(b.BackgroundLimits),
		pool{b.Pool, durationSetting(b.Pool.IdleTimeout)}, b.Network.block(), durationSetting(b.ApprovalTimeout),
	}
}

func (n *NetworkConfig) block() any {
	if n == nil {
		return nil
	}
	var headers []map[string]HeaderConfig
	for _, header := range n.Headers {
		headers = append(headers, map[string]HeaderConfig{header.Name: header})
	}
	return struct {
		*NetworkConfig
		Headers []map[string]HeaderConfig `json:"header,omitempty"`
	}{n, headers}
}

func (t ToolConfig) block() any {
	return struct {
		ToolConfig
		Timeout      string `json:"timeout,omitzero"`
		StartTimeout string `json:"start_timeout,omitzero"`
	}{t, durationSetting(t.Timeout), durationSetting(t.StartTimeout)}
}

func (s ServerConfig) block() any {
	return struct {
		ServerConfig
		Lease        string `json:"lease,omitzero"`
		MaxLease     string `json:"max_lease,omitzero"`
		StallTimeout string `json:"stall_timeout,omitzero"`
		DrainTimeout string `json:"drain_timeout,omitzero"`
	}{s, durationSetting(s.Lease), durationSetting(s.MaxLease), durationSetting(s.StallTimeout), durationSetting(s.DrainTimeout)}
}

func limitsBlock(limits Limits) map[string]any {
	block := map[string]any{}
	for _, limit := range sdk.AllLimits() {
		switch value := *budget.Field(&limits, limit); {
		case value == 0:
		case budget.IsTime(limit):
			block[string(limit)] = durationSetting(time.Duration(value))
		default:
			block[string(limit)] = value
		}
	}
	return block
}

func durationSetting(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

// ParseSize reads a number of bytes as a config does, such as "512MiB", "512 MB" or "1g".
func ParseSize(text string) (int64, error) { return units.ParseSize(text) }

// ParseDuration reads a duration as a config does, such as "500ms", "1h30m" or "7d".
func ParseDuration(text string) (time.Duration, error) { return units.ParseDuration(text) }

// FormatSize writes a number of bytes for a person to read.
func FormatSize(size int64) string { return units.FormatSize(size) }
