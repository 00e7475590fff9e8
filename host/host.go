// Package host runs guests on backends that are separate processes, over durable workspaces, and kills runaways.
// Programs open a host through package bulkhead, which adds the built-in plugins.
//
// Every exec goes one way: validate, route, approve, admit, lease a worker, run and watch, settle, record.
package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/fair"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
)

// closeTimeout bounds Close's wait for execs, which a caller's blocked writer could hold up for good.
const closeTimeout = 5 * time.Second

// Host is safe for concurrent use. Several hosts may share a data directory.
type Host struct {
	options  Options
	builtins Builtins
	data     *datadir.Dir
	log      hclog.Logger
	guard    mounts.Guard
	// current is the config in force.
	current atomic.Pointer[generation]
	// storage waits until the database is open. A host that is only validating has none.
	storage    func() (*storage.Storage, error)
	validating bool
	observer   atomic.Pointer[func(Observation)]

	// reloading guards source, which has where the config last came from, and the secret of ProvideToken.
	reloading      sync.Mutex
	source         Options
	providedSecret string
	// scopes is keyed by the hash of each token's secret.
	scopes    atomic.Pointer[map[[sha256.Size]byte]*Scope]
	memory    fair.Gate
	questions questions
	launches  launchTurns

	// ctx ends when Close begins.
	ctx      context.Context
	cancel   context.CancelFunc
	close    func() error
	draining atomic.Bool
	// idle is closed when the last call has left a closing host.
	idle    chan struct{}
	closing sync.WaitGroup
	// unrecorded is set once the journal has missed an exec's end, which a later host must then settle.
	unrecorded atomic.Bool

	mu    sync.Mutex
	calls map[*call]struct{}
	// generations are those that are in force or in use.
	generations []*generation
	// live holds the execs that this host is running.
	live map[execName]*Execution
}

// Open reads the config and joins the data directory. It launches no plugin until one is needed.
// Mistakes in the config come back as [Diagnostics].
func Open(options Options, builtins Builtins) (*Host, error) {
	cfg, file, mistakes := options.load(builtins)
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	h, err := newHost(cfg, options)
	if err != nil {
		return nil, err
	}
	h.builtins = builtins
	h.guardOwnFiles(cfg, file)
	if options.OneShot {
		go h.storage() //nolint:errcheck // Whoever needs it gets the error. Meanwhile a plugin can launch.
	} else if _, err := h.storage(); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func newHost(cfg *config.Config, options Options) (*Host, error) {
	data, err := options.joinData()
	if err != nil {
		return nil, storage.Explain(err)
	}
	h := &Host{
		options: options, source: options, data: data, log: options.Logger,
		launches: newLaunchTurns(), idle: make(chan struct{}), calls: map[*call]struct{}{}, live: map[execName]*Execution{},
	}
	if h.log == nil {
		h.log = hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard})
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.storage, h.close = sync.OnceValues(h.openStorage), sync.OnceValue(h.shutDown)
	h.generations = []*generation{h.newGeneration(cfg, nil)}
	h.current.Store(h.generations[0])
	h.setTokens(cfg)
	return h, nil
}

// guardOwnFiles keeps guests from what the host and its plugins will read or run later.
func (h *Host) guardOwnFiles(cfg *config.Config, configFile string) {
	h.guard.Hide(h.data.Path)
	h.guard.Hide(cfg.SecretFiles...)
	h.guard.ReadOnly(h.builtins.Files...)
	h.guard.ReadOnly(cfg.TrustedFiles...)
	if configFile != "" {
		h.guard.ReadOnly(configFile)
	}
	for _, b := range cfg.Backends {
		for _, mount := range b.Mounts {
			h.guard.Sources(mount.Source)
		}
	}
	programs := slices.Clone(cfg.Plugins)
	for _, server := range cfg.ToolServers {
		programs = append(programs, &server.Program)
	}
	for _, plugin := range programs {
		if len(plugin.Files) > 0 {
			h.guard.ReadOnly(plugin.Files[0])
			h.guard.Scripts(plugin.Files[1:]...)
		}
	}
}

func (h *Host) openStorage() (*storage.Storage, error) {
	if h.ctx.Err() != nil || h.validating {
		return nil, errClosed
	}
	s, err := storage.Open(h.data, func() *config.Config { return h.current.Load().config }, &h.guard, func(workspaceID string) {
		for _, b := range h.allBackends() {
			b.pool.Evict(workspaceID)
		}
	})
	return s, storage.Explain(err)
}

// Close cancels the execs that are running and ends every worker. It may be called more than once.
func (h *Host) Close() error { return h.close() }

func (h *Host) shutDown() error {
	h.mu.Lock()
	if h.cancel(); len(h.calls) == 0 {
		close(h.idle)
	}
	for c := range h.calls {
		c.cancel(CancelReason("the host is closing"))
	}
	h.mu.Unlock()
	select {
	case <-h.idle:
	case <-time.After(closeTimeout):
		h.unrecorded.Store(true)
	}

	h.mu.Lock()
	for len(h.generations) > 0 {
		h.discard(h.generations[0])
	}
	h.mu.Unlock()
	if s, err := h.storage(); err == nil {
		if err := s.Close(); err != nil {
			h.unrecorded.Store(true)
			h.log.Error("the journal is left for another host to finish", "error", err)
		}
	}
	h.closing.Wait()
	return h.data.Leave(!h.unrecorded.Load())
}
