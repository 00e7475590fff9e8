// Package host runs guests on backends that are separate processes, over durable workspaces, and kills runaways.
// Programs open a host through package bulkhead, which adds the built-in plugins.
//
// Every exec goes one way: validate, route, approve, admit, lease a worker, run and watch, settle, record.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// closeTimeout bounds Close's wait for execs, which a caller's blocked writer could hold up for good.
const closeTimeout = 5 * time.Second

// Host is safe for concurrent use. Several hosts may share a data directory.
type Host struct {
	config *config.Config
	data   *datadir.Dir
	log    hclog.Logger
	guard  mounts.Guard
	// backends are in routing order.
	backends []*backend
	tools    tools.Registry
	approve  Approver
	// storage waits until the database is open. A host that is only validating has none.
	storage    func() (*storage.Storage, error)
	validating bool

	// ctx ends when Close begins.
	ctx    context.Context
	cancel context.CancelFunc
	close  func() error
	// idle is closed when the last call has left a closing host.
	idle chan struct{}
	// unrecorded is set once the journal has missed an exec's end, which a later host must then settle.
	unrecorded atomic.Bool

	mu    sync.Mutex
	calls map[*func()]struct{}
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
	h.guardOwnFiles(file, builtins)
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
		config: cfg, data: data, log: options.Logger, approve: options.Approve,
		idle: make(chan struct{}), calls: map[*func()]struct{}{}, live: map[execName]*Execution{},
	}
	if h.log == nil {
		h.log = hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard})
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.storage, h.close = sync.OnceValues(h.openStorage), sync.OnceValue(h.shutDown)
	h.tools = newRegistry(cfg, options.Tools, data.RunDir(), h.log)
	for _, block := range cfg.Backends {
		h.backends = append(h.backends, h.newBackend(block, options))
	}
	return h, nil
}

// guardOwnFiles keeps guests from what the host and its plugins will read or run later.
func (h *Host) guardOwnFiles(configFile string, builtins Builtins) {
	h.guard.Hide(h.data.Path)
	h.guard.Hide(h.config.SecretFiles...)
	h.guard.ReadOnly(builtins.Files...)
	h.guard.ReadOnly(h.config.TrustedFiles...)
	if configFile != "" {
		h.guard.ReadOnly(configFile)
	}
	for _, b := range h.config.Backends {
		for _, mount := range b.Mounts {
			h.guard.Sources(mount.Source)
		}
	}
	programs := slices.Clone(h.config.Plugins)
	for _, server := range h.config.ToolServers {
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
	s, err := storage.Open(h.data, h.config, &h.guard, func(workspaceID string) {
		for _, b := range h.backends {
			b.pool.Evict(workspaceID)
		}
	})
	return s, storage.Explain(err)
}

var errClosed = &Refusal{Code: sdk.CodeClosed, Message: "the host is closed"}

// enter counts a call in. The context that it returns also ends with the host, and leave must be called once.
func (h *Host) enter(ctx context.Context) (_ context.Context, cancel, leave func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil, nil, nil, errClosed
	}
	ctx, cancel = context.WithCancel(ctx)
	call := &cancel
	h.calls[call] = struct{}{}
	return ctx, cancel, func() {
		cancel()
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.calls, call); len(h.calls) == 0 && h.ctx.Err() != nil {
			close(h.idle)
		}
	}, nil
}

// call runs do as a call that Close interrupts and waits for.
func (h *Host) call(ctx context.Context, do func(context.Context) error) error {
	ctx, _, leave, err := h.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	if err := do(ctx); err != nil {
		return h.interruption(ctx, err)
	}
	return nil
}

// withStorage is call for one that needs the data directory.
func (h *Host) withStorage(ctx context.Context, do func(context.Context, *storage.Storage) error) error {
	return h.call(ctx, func(ctx context.Context) error {
		s, err := h.storage()
		if err != nil {
			return err
		}
		return do(ctx, s)
	})
}

// interruption returns the refusal for a call that failed because its context ended, or else err.
func (h *Host) interruption(ctx context.Context, err error) error {
	switch {
	case ctx.Err() == nil && !errors.Is(err, context.Canceled):
		return err
	case h.ctx.Err() != nil:
		return errClosed
	}
	return &causedRefusal{cause: cmp.Or(ctx.Err(), err), Refusal: &Refusal{
		Code: sdk.CodeCancelled, Retryable: true, Message: fmt.Sprintf("stopped, with nothing run or changed: %s", cmp.Or(ctx.Err(), err)),
	}}
}

// Close cancels the execs that are running and ends every worker. It may be called more than once.
func (h *Host) Close() error { return h.close() }

func (h *Host) shutDown() error {
	h.mu.Lock()
	if h.cancel(); len(h.calls) == 0 {
		close(h.idle)
	}
	for cancel := range h.calls {
		(*cancel)()
	}
	h.mu.Unlock()
	select {
	case <-h.idle:
	case <-time.After(closeTimeout):
		h.unrecorded.Store(true)
	}

	var closing sync.WaitGroup
	closing.Go(h.tools.Close)
	for _, b := range h.backends {
		closing.Go(b.pool.Close)
	}
	if s, err := h.storage(); err == nil {
		if err := s.Close(); err != nil {
			h.unrecorded.Store(true)
			h.log.Error("the journal is left for another host to finish", "error", err)
		}
	}
	closing.Wait()
	return h.data.Leave(!h.unrecorded.Load())
}
