package config

import "reflect"

// SameWorkers reports whether workers that were started for one block would serve the other.
func (b *Backend) SameWorkers(other *Backend) bool {
	// The rest is held by the host, for each exec.
	workers := func(b *Backend) []any {
		return []any{
			b.Enabled, b.Plugin, b.SourceKind, b.Access, b.WriteGit, b.Mounts, b.WritePaths, b.ReadPaths, b.Env, b.PassEnv,
			b.StartTimeout, b.Pool, b.Settings, b.Network != nil, len(b.Tools) > 0,
		}
	}
	return reflect.DeepEqual(workers(b), workers(other))
}

// Same reports whether a server that was started for one block would serve the other.
func (t ToolServer) Same(other ToolServer) bool {
	t.Secrets, other.Secrets = nil, nil
	return reflect.DeepEqual(t, other)
}
