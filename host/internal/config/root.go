package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

func (r *reader) readRoot(body hcl.Body, builtins []*Plugin) {
	plugins := map[string]*Plugin{}
	for _, builtin := range builtins {
		plugins[builtin.Name] = builtin
	}
	var backends, toolBlocks, tokens []block
	declared := map[string]block{}
	r.read(block{body: body}, schema{
		"backend": labelled(func(b block) { backends = append(backends, b) }),
		"plugin": labelled(func(b block) {
			if plugins[b.label()] != nil {
				r.reportIn(b, fmt.Sprintf("The plugin name %q is taken", b.label()), "It is built in. Choose another.")
			}
			declared[b.label()] = b
		}),
		"tool":     labelled(func(b block) { toolBlocks = append(toolBlocks, b) }),
		"token":    labelled(func(b block) { tokens = append(tokens, b) }),
		"server":   {block: r.readServer},
		"capacity": labelled(r.readCapacity),
		"storage":  nested(r.storageSchema(&r.config.Storage)),
	})

	// A plugin that no enabled backend uses need not be installed.
	findPlugin := func(name string) (*Plugin, bool) {
		if b, ok := declared[name]; ok && plugins[name] == nil {
			plugins[name] = r.readPlugin(b)
			delete(declared, name)
		}
		plugin, ok := plugins[name]
		return plugin, ok
	}
	for _, b := range backends {
		backend := r.readBackend(b)
		backend.Order = len(r.config.Backends)
		r.config.Backends = append(r.config.Backends, backend)
		if !backend.Enabled || backend.PluginName == "" {
			continue
		}
		plugin, known := findPlugin(backend.PluginName)
		if !known {
			names := slices.Concat(slices.Collect(maps.Keys(plugins)), slices.Collect(maps.Keys(declared)))
			r.reportOn(backend, "plugin", fmt.Sprintf("Unknown plugin %q", backend.PluginName), suggest.Hint(backend.PluginName, names))
		}
		backend.Plugin, backend.Broken = plugin, backend.Broken || plugin == nil
		backend.allowForBreakpoints()
	}
	for _, b := range tokens {
		r.readToken(b)
	}
	for _, b := range toolBlocks {
		r.readTool(b)
	}
	for _, b := range declared {
		r.checkNames(b, r.pluginSchema(&Plugin{}))
	}
	for _, plugin := range plugins {
		if plugin != nil {
			r.config.Plugins = append(r.config.Plugins, plugin)
		}
	}
	r.chooseDefault()
}

// chooseDefault moves the default backend, which is the first enabled one unless another says so, to the front.
func (r *reader) chooseDefault() {
	var chosen *Backend
	for _, backend := range r.config.Backends {
		switch {
		case !backend.Default:
		case chosen != nil:
			r.reportOn(backend, "default", "Two default backends", fmt.Sprintf("%q is the default already.", chosen.ID))
		default:
			chosen = backend
		}
	}
	at := slices.IndexFunc(r.config.Backends, func(b *Backend) bool { return b == chosen || chosen == nil && b.Enabled })
	if at < 0 {
		if len(r.mistakes) == 0 {
			r.report(hcl.Range{Filename: r.name}, nil, "No backend is enabled", `Add one, such as: backend "shell" { plugin = "shell" }`)
		}
		return
	}
	chosen = r.config.Backends[at]
	chosen.Default = true
	r.config.Backends = slices.Insert(slices.Delete(r.config.Backends, at, at+1), 0, chosen)
}
