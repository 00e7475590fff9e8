// Package host runs guests on backends that are separate processes, over durable workspaces, and kills runaways.
// Programs open a host through package bulkhead, which adds the built-in plugins.
//
// Every exec goes one way: validate, route, admit, lease a worker, run and watch, settle, record.
package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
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
	// store waits until the database is open.
	store func() (*store, error)

	// ctx ends when Close begins.
	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex
	calls  sync.WaitGroup
	close  func() error
	// unrecorded is set once the journal has missed an exec's end, which a later host must then settle.
	unrecorded atomic.Bool
}

// store is all that lives in the database.
type store struct {
	db      *database.DB
	journal *journal.Journal
	catalog *catalog.Catalog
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
		go h.store() //nolint:errcheck // Whoever needs the store gets the error. Meanwhile a plugin can launch.
	} else if _, err := h.store(); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func newHost(cfg *config.Config, options Options) (*Host, error) {
	data, err := options.joinData()
	if err != nil {
		return nil, storageError(err)
	}
	h := &Host{config: cfg, data: data, log: options.Logger}
	if h.log == nil {
		h.log = hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard})
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.store, h.close = sync.OnceValues(h.openStore), sync.OnceValue(h.shutDown)
	for _, block := range cfg.Backends {
		h.backends = append(h.backends, h.newBackend(block, options.OneShot))
	}
	return h, nil
}

// guardOwnFiles keeps guests from what the host and its plugins will read or run later.
func (h *Host) guardOwnFiles(configFile string, builtins Builtins) {
	h.guard.Hide(h.data.Path)
	h.guard.Hide(h.config.SecretFiles...)
	h.guard.ReadOnly(builtins.Files...)
	if configFile != "" {
		h.guard.ReadOnly(configFile)
	}
	for _, plugin := range h.config.Plugins {
		if len(plugin.Files) > 0 {
			h.guard.ReadOnly(plugin.Files[0])
			h.guard.Scripts(plugin.Files[1:]...)
		}
	}
}

func (h *Host) openStore() (*store, error) {
	if err := h.ctx.Err(); err != nil {
		return nil, errClosed
	}
	var db *database.DB
	err := h.data.Alone(func() (err error) {
		db, err = database.Open(h.data.Database())
		return err
	})
	if err != nil {
		return nil, storageError(err)
	}
	s := &store{db: db, journal: journal.New(db, h.data.Owner.Host), catalog: catalog.New(db, h.data)}
	if err := h.data.Reap(s.journal.MarkLost); err != nil {
		db.Close()
		return nil, storageError(err)
	}
	return s, nil
}

var errClosed = &Refusal{Code: sdk.CodeClosed, Message: "the host is closed"}

// storageError makes a refusal of a failure of the data directory.
func storageError(err error) error {
	if refusal := new(Refusal); err == nil || errors.As(err, &refusal) {
		return err
	}
	return &Refusal{Code: sdk.CodeStorage, Message: fmt.Sprintf("the data directory can't be used: %s", err)}
}

// enter counts a call in, which must end with h.calls.Done.
func (h *Host) enter() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return errClosed
	}
	h.calls.Add(1)
	return nil
}

// Close cancels the execs that are running and ends every worker. It may be called more than once.
func (h *Host) Close() error { return h.close() }

func (h *Host) shutDown() error {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()

	idle := make(chan struct{})
	go func() { h.calls.Wait(); close(idle) }()
	settled := true
	select {
	case <-idle:
	case <-time.After(closeTimeout):
		settled = false
	}

	var closing sync.WaitGroup
	for _, b := range h.backends {
		closing.Go(b.pool.Close)
	}
	if s, err := h.store(); err == nil {
		s.db.Close()
	}
	closing.Wait()
	return h.data.Leave(settled && !h.unrecorded.Load())
}
