// Package storage is the open data directory. It joins the journal, the catalog, snapshots and capacity pools, and
// keeps the rules that take more than one of them: who may use a workspace when, what it may store, and how a change
// that a crash interrupted is finished.
package storage

import (
	"context"
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/capacity"
	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Storage is safe for concurrent use.
type Storage struct {
	Journal *journal.Journal
	Catalog *catalog.Catalog
	Guard   *mounts.Guard

	db   *database.DB
	data *datadir.Dir
	// config returns the one in force.
	config func() *config.Config
	// removed is told the id of each workspace that has gone, to end its workers.
	removed func(id string)

	mu     sync.Mutex
	closed bool
	leased map[string]bool
	expiry *time.Timer
	pools  map[poolSize]*capacity.Pool
}

// poolSize is a capacity block. Pools of one name share their slots, as those of two hosts do.
type poolSize struct {
	name  string
	limit int
}

// Open opens the database, and clears up after dead hosts and lapsed workspaces.
func Open(data *datadir.Dir, cfg func() *config.Config, guard *mounts.Guard, removed func(id string)) (*Storage, error) {
	s := &Storage{Guard: guard, data: data, config: cfg, removed: removed, pools: map[poolSize]*capacity.Pool{}}
	err := data.Alone(func() (err error) {
		s.db, err = database.Open(data.Database())
		return err
	})
	if err != nil {
		return nil, err
	}
	s.Journal, s.Catalog = journal.New(s.db, data, func() config.Journal { return cfg().Storage.Journal }), catalog.New(s.db, data)
	// On a full disk these have to wait, and must not keep the user from making room.
	_ = data.Reap(s.Journal.Settle)
	_ = s.Catalog.Sweep()
	s.expire()
	return s, nil
}

// Close reports an error if this host's part of the journal is not all in the database.
func (s *Storage) Close() error {
	s.mu.Lock()
	if s.closed = true; s.expiry != nil {
		s.expiry.Stop()
	}
	s.mu.Unlock()
	defer s.db.Close()
	_ = s.Catalog.Close() // It holds only estimates.
	return s.Journal.Close()
}

// TakeCapacity waits its turn for a slot of each pool, and returns the function that gives them back.
func (s *Storage) TakeCapacity(ctx context.Context, names []string, waiting func(name string)) (release func(), err error) {
	var slots []*capacity.Slot
	release = func() {
		for _, slot := range slots {
			slot.Release()
		}
	}
	// One order for all, so that no two execs each hold what the other waits for.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		announce := sync.OnceFunc(func() { waiting(name) })
		slot, err := s.takeSlot(ctx, name, func() error { announce(); return nil })
		if err != nil {
			release()
			return nil, err
		}
		slots = append(slots, slot)
	}
	return release, nil
}

func (s *Storage) takeSlot(ctx context.Context, name string, waiting func() error) (*capacity.Slot, error) {
	cfg := s.config()
	if err := cfg.CheckCapacity(name); err != nil {
		return nil, sdk.Refuse(sdk.CodeInvalidRequest, "%s", err)
	}
	// What is in the way may be a workspace whose ttl has run out, or a dead host's draft.
	var swept time.Time
	return s.pool(poolSize{name, cfg.Capacities[name]}).Take(ctx, func() error {
		if time.Since(swept) > time.Second {
			swept = time.Now()
			_ = s.Catalog.Sweep()
			s.expire()
		}
		return waiting()
	})
}

func (s *Storage) pool(size poolSize) *capacity.Pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools[size] == nil {
		s.pools[size] = capacity.New(s.data, size.name, size.limit)
	}
	return s.pools[size]
}

// Detached returns a storage with no data directory, for [Storage.ForeignView] and [Storage.NewScratch] alone.
func Detached() *Storage {
	return &Storage{Guard: &mounts.Guard{}, data: &datadir.Dir{Owner: sdk.Owner{Installation: "client", Host: datadir.NewID()}}}
}

// Explain makes a refusal of a failure of the data directory. It leaves a refusal, and the end of a context, as they are.
func Explain(err error) error {
	var refusal *sdk.Refusal
	switch {
	case err == nil || errors.As(err, &refusal) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case IsFull(err):
		return sdk.RefuseForNow(sdk.CodeDiskFull, "the disk is full; free some space and try again")
	default:
		return sdk.Refuse(sdk.CodeStorage, "the data directory can't be used: %s", err)
	}
}

// IsFull reports whether err comes from a full disk.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || database.IsFull(err)
}
