package host

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// generation is one config at work. A call keeps the generation that it began under.
type generation struct {
	config *config.Config
	// backends are in routing order.
	backends []*backend
	tools    tools.Registry
}

// newGeneration takes over from the last, if there is one, the workers and tool servers whose blocks have not changed.
func (h *Host) newGeneration(cfg *config.Config, last *generation) *generation {
	g := &generation{config: cfg, tools: newRegistry(cfg, h.options.Tools, h.data.RunDir(), h.log)}
	if last == nil || last.config.Dir != cfg.Dir {
		last = &generation{config: &config.Config{}}
	}
	for _, server := range cfg.ToolServers {
		if slices.ContainsFunc(last.config.ToolServers, func(old *config.ToolServer) bool { return old.Same(*server) }) {
			g.tools[server.Name] = last.tools[server.Name]
		}
	}
	for _, block := range cfg.Backends {
		var kept *workers
		for _, old := range last.backends {
			if old.ID == block.ID && old.SameWorkers(block) {
				kept = old.workers
			}
		}
		g.backends = append(g.backends, h.newBackend(g, block, kept))
	}
	return g
}

// without returns the workers and tool servers that none of the others has.
func (g *generation) without(others ...*generation) (own []*workers, servers tools.Registry) {
	servers = tools.Registry{}
	for _, b := range g.backends {
		shares := func(other *generation) bool {
			return slices.ContainsFunc(other.backends, func(theirs *backend) bool { return theirs.workers == b.workers })
		}
		if !slices.ContainsFunc(others, shares) {
			own = append(own, b.workers)
		}
	}
	for name, group := range g.tools {
		server, isServer := group.(*tools.Server)
		shares := func(other *generation) bool { theirs, _ := other.tools[name].(*tools.Server); return theirs == server }
		if isServer && !slices.ContainsFunc(others, shares) {
			servers[name] = server
		}
	}
	return own, servers
}

// discard ends, in the background, what only that generation has. The caller holds h.mu.
func (h *Host) discard(g *generation) {
	h.generations = slices.DeleteFunc(h.generations, func(other *generation) bool { return other == g })
	own, servers := g.without(h.generations...)
	for _, w := range own {
		h.closing.Go(w.pool.Close)
	}
	h.closing.Go(servers.Close)
}

// discardIfUnused is discard for a generation that is no longer in force and that no call has.
func (h *Host) discardIfUnused(g *generation) {
	if g == h.current.Load() || !slices.Contains(h.generations, g) {
		return
	}
	for c := range h.calls {
		if c.generation == g {
			return
		}
	}
	h.discard(g)
}

// allBackends returns those of every generation that is still at work.
func (h *Host) allBackends() (backends []*backend) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, g := range h.generations {
		backends = append(backends, g.backends...)
	}
	return backends
}

// ReloadOptions say what Reload takes up.
type ReloadOptions struct {
	// These are as in [Options]. With none, the config is read again from where it last came.
	ConfigFile string
	ConfigText []byte
	Config     *Config
	// Check, if set, can refuse a config that is otherwise sound.
	Check func(Serving) error
}

// Reload puts another config in force. Running execs finish under the one that they began with, except those of a token
// that is removed, which are cancelled. Backends and tool servers keep their processes unless their blocks have changed
// in a way that those processes would see.
//
// The plugins of new and changed backends are asked about their settings first. If there is any mistake, it comes back
// as [Diagnostics] and nothing has changed.
func (h *Host) Reload(ctx context.Context, reload ReloadOptions) error {
	h.reloading.Lock()
	defer h.reloading.Unlock()
	options := h.source
	if reload.ConfigFile != "" || reload.ConfigText != nil || reload.Config != nil {
		options.ConfigFile, options.ConfigText, options.Config = reload.ConfigFile, reload.ConfigText, reload.Config
	}
	cfg, file, mistakes := options.load(h.builtins)
	if len(mistakes) > 0 {
		return mistakes
	}
	if reload.Check != nil {
		if err := reload.Check(cfg.Server); err != nil {
			return err
		}
	}
	return h.call(ctx, nil, func(ctx context.Context, last *generation) error {
		g := h.newGeneration(cfg, last)
		h.mu.Lock()
		h.generations = append(h.generations, g)
		h.mu.Unlock()
		if err := g.confirm(ctx, last); err != nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.discard(g)
			return err
		}
		h.guardOwnFiles(cfg, file)
		h.source = options
		h.current.Store(g) // This call is the last generation's, so leaving sees whether that can go.
		h.setTokens(cfg)
		replaced, _ := last.without(g)
		for _, w := range replaced {
			w.pool.Retire()
		}
		h.log.Info("config reloaded", "backends", len(g.backends), "restarted", len(replaced))
		return nil
	})
}

// Check starts each enabled backend's first worker, and returns what the plugins find wrong with the config as
// [Diagnostics]. Otherwise such a mistake shows only when its backend is first used.
func (h *Host) Check(ctx context.Context) error {
	return h.call(ctx, nil, func(ctx context.Context, g *generation) error { return g.confirm(ctx, &generation{}) })
}

// confirm starts the workers that the last generation did not have, and holds those that it had to their new blocks.
func (g *generation) confirm(ctx context.Context, last *generation) error {
	fresh, _ := g.without(last)
	found := make([]Diagnostics, len(g.backends))
	var asking sync.WaitGroup
	for i, b := range g.backends {
		if b.Enabled && slices.Contains(fresh, b.workers) {
			asking.Go(func() { found[i] = b.diagnose(ctx) })
		} else if b.descriptor.Load() != nil {
			_, found[i] = b.confirm(&protocol.DescribeResponse{Descriptor_: b.wire})
		}
	}
	asking.Wait()
	mistakes := slices.Concat(found...)
	if mistakes.Sort(); ctx.Err() != nil || len(mistakes) == 0 {
		return ctx.Err()
	}
	return mistakes
}

// diagnose has the plugin check its settings.
func (b *backend) diagnose(ctx context.Context) Diagnostics {
	_, err := b.describe(ctx)
	if found, ok := errors.AsType[Diagnostics](err); ok || err == nil {
		return found
	}
	return Diagnostics{b.Diagnose([]string{"plugin"}, "The plugin does not start", err.Error())}
}
