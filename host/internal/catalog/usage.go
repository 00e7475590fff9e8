package catalog

import (
	"errors"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// What a workspace stores is measured by a walk, which is too slow to take for each exec. Between walks it is
// estimated from how the disk's free space moved while its execs ran, which needs no backend's help. Others move that
// too, so the workspace is walked again once the movement could matter, or its execs have run for a while.
const (
	// entryCost is what a file, link or folder counts besides its content, as in the confined file system.
	entryCost = 512
	// A walk comes after this long of running execs, plus so many times what the last walk took.
	busyAllowance, busyPerCost = time.Second, 20

	// A host tells the others of its share when that has reached one of these, and asks for theirs this often.
	driftWorthSharing = 256 << 10
	busyWorthSharing  = 250 * time.Millisecond
	refreshAfter      = time.Second
)

// tally is what has happened since a walk.
type tally struct {
	// grown adds up the losses of free space, and drift the losses and the gains.
	grown, drift int64
	busy         time.Duration
}

func (t tally) plus(other tally) tally {
	return tally{t.grown + other.grown, t.drift + other.drift, t.busy + other.busy}
}

type usage struct {
	mu       sync.Mutex
	read     time.Time
	measured int64
	cost     time.Duration
	shared   tally
	own      tally
}

// Room returns how many more bytes the workspace may store under a quota. It may be negative.
func (c *Catalog) Room(w *Workspace, quota int64) (int64, error) {
	u := &w.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.read) > refreshAfter {
		if err := c.db.Query(u.load, "SELECT "+usageColumns+" FROM workspaces WHERE id = ?", w.ID); err != nil {
			return 0, err
		}
	}
	since := u.shared.plus(u.own)
	room := quota - u.measured - since.grown
	if since.drift > room/4 && since.drift > 0 || since.busy > busyAllowance+busyPerCost*u.cost || room <= 0 && since.busy > 0 {
		return quota - c.measureLocked(w), nil
	}
	return room, nil
}

// Measure returns what the workspace stores now.
func (c *Catalog) Measure(w *Workspace) int64 {
	w.usage.mu.Lock()
	defer w.usage.mu.Unlock()
	return c.measureLocked(w)
}

func (c *Catalog) measureLocked(w *Workspace) int64 {
	u, began := &w.usage, time.Now()
	size := storedIn(w.Dir)
	u.read, u.measured, u.cost, u.shared, u.own = began, size, time.Since(began), tally{}, tally{}
	// If this can't be stored, the next host only walks again.
	_ = c.db.Exec("UPDATE workspaces SET measured = ?, cost = ?, grown = 0, drift = 0, busy = 0 WHERE id = ?",
		size, u.cost.Microseconds(), w.ID)
	return size
}

const usageColumns = "measured, cost, grown, drift, busy"

func (u *usage) load(row database.Row) {
	u.read, u.measured, u.cost = time.Now(), row.ColumnInt64(0), micros(row.ColumnInt64(1))
	u.shared = tally{row.ColumnInt64(2), row.ColumnInt64(3), micros(row.ColumnInt64(4))}
}

// Note adds that the workspace may have grown or shrunk by so many bytes, in an exec that ran so long.
func (c *Catalog) Note(w *Workspace, change int64, busy time.Duration) {
	u := &w.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	u.own = u.own.plus(tally{max(change, 0), max(change, -change), busy})
	if u.own.drift >= driftWorthSharing || u.own.busy >= busyWorthSharing {
		_ = c.share(w) // It stays this host's own until it can be shared.
	}
}

func (c *Catalog) share(w *Workspace) error {
	u := &w.usage
	err := c.db.Query(u.load, "UPDATE workspaces SET grown = grown + ?, drift = drift + ?, busy = busy + ? WHERE id = ? RETURNING "+usageColumns,
		u.own.grown, u.own.drift, u.own.busy.Microseconds(), w.ID)
	if err == nil {
		u.own = tally{}
	}
	return err
}

// Close shares what this host still knows alone.
func (c *Catalog) Close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeIdleLocks()
	c.idleLocks = nil
	for _, w := range c.known {
		w.usage.mu.Lock()
		if w.usage.own.drift > 0 {
			err = errors.Join(err, c.share(w))
		}
		w.usage.mu.Unlock()
	}
	return err
}

// storedIn adds up a workspace's folder, less what is the host's and the plugins' own bookkeeping.
func storedIn(dir string) (size int64) {
	mounted, err := confined.Open([]confined.Mount{{Path: "/w", Source: dir, Writable: true}})
	if err != nil {
		return 0
	}
	defer mounted.Close()
	walk := &sizer{files: mounted.At("/w"), seen: map[uint64]bool{}}
	roots := []string{"files", "tmp", "home", "snapshots/packs"}
	backends, _ := walk.files.ReadDir("backends")
	for _, backend := range backends {
		roots = append(roots, filepath.Join("backends", backend.Name, "tmp"), filepath.Join("backends", backend.Name, "home"))
	}
	for _, root := range roots {
		if info, err := walk.files.Lstat(root); err == nil {
			walk.add(root, info)
		}
	}
	return walk.size
}

type sizer struct {
	files *confined.FS
	seen  map[uint64]bool
	size  int64
}

// unmeasurable is what a folder counts that lies too deep to be listed, so that nothing can be hidden in one.
const unmeasurable = 1 << 40

func (s *sizer) add(dir string, info *confined.Info) {
	defer s.files.OpenUp(dir, info, 0o500)()
	entries, err := s.files.ReadDirInfo(dir)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		s.size = max(s.size, unmeasurable)
	}
	for _, entry := range entries {
		s.size += entryCost
		switch {
		case entry.IsDir():
			s.add(dir+"/"+entry.Name(), entry)
		case entry.Links == 1 || !s.seen[entry.Inode]:
			// Space that was only reserved counts, and holes do not.
			if s.size += min(entry.Size(), entry.Blocks*512); entry.Blocks*512 > entry.Size()+1<<20 {
				s.size += entry.Blocks*512 - entry.Size()
			}
			if entry.Links > 1 {
				s.seen[entry.Inode] = true
			}
		}
	}
}
