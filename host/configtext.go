package host

import (
	"encoding/json"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/sdk"
)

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
