// Package catalog knows the workspaces: their names, ids, options and folders, who is using them, and what they store.
//
// A workspace's folder in the data directory holds:
//
//	lock          shared by its users; its time is the last use, and its content the State
//	files/        what guests see at /workspace, unless the workspace is an adopted directory
//	tmp/, home/   what they see at /tmp and HOME
//	backends/ID/  that backend's cache and, if its access is narrowed, its own tmp/ and home/
//	snapshots/    the packs of its snapshots
//	scratch/      what is on its way in or out
package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Ref is a workspace's name, or the directory to adopt.
type Ref struct {
	Name, Dir string
	// MayBeGone finds the records of a directory that no longer exists.
	MayBeGone bool
}

// Options are fixed when a workspace is made. Zero is none, or the config's quota.
type Options struct {
	TTL      time.Duration
	Quota    int64
	Capacity string
}

// Workspace is a named workspace or an adopted directory.
type Workspace struct {
	// ID is never given to another workspace.
	ID string
	// Name is the workspace's name, or the adopted directory's path.
	Name    string
	Adopted bool
	Created time.Time
	Options
	// Files is the host folder that guests see at /workspace.
	Files string
	// Dir is the workspace's folder in the data directory.
	Dir string

	usage usage
}

// BackendDir returns the folder that one backend has to itself.
func (w *Workspace) BackendDir(backend string) string {
	return w.Dir + filepath.FromSlash("/backends/") + backend
}

func (w *Workspace) lockPath() string { return filepath.Join(w.Dir, "lock") }

// Catalog is safe for concurrent use, also by several hosts.
type Catalog struct {
	db   *database.DB
	data *datadir.Dir

	mu    sync.Mutex
	known map[string]*Workspace
	// idleLocks is nil once the catalog is closed.
	idleLocks map[string]*os.File
}

// New returns the catalog of a data directory.
func New(db *database.DB, data *datadir.Dir) *Catalog {
	return &Catalog{db: db, data: data, known: map[string]*Workspace{}, idleLocks: map[string]*os.File{}}
}

// CheckName returns a refusal if name can't be a workspace's.
func CheckName(name string) error {
	if naming.Valid(name) {
		return nil
	}
	return sdk.Refuse(sdk.CodeInvalidWorkspace, "%.80q is not a workspace name; use %s", name, naming.Rule)
}

// Find returns the workspace, which may have been removed by the time that it is locked. One that does not exist is
// made if create is set, and an adopted directory always is.
func (c *Catalog) Find(ref Ref, create bool) (*Workspace, error) {
	name, err := c.nameOf(ref)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if w, ok := c.known[name]; ok {
		return w, nil
	}
	w, err := c.Lookup(name)
	if errors.Is(err, fs.ErrNotExist) && (create || ref.Dir != "") {
		column := "name"
		if ref.Dir != "" {
			column = "dir"
		}
		// Another host may be adding it too, and the first one wins. It is synced because files are no use without it.
		err = c.db.SyncedTransaction(func(tx *database.Tx) error {
			return tx.Exec("INSERT OR IGNORE INTO workspaces (id, "+column+", created) VALUES (?, ?, ?)",
				datadir.NewID(), name, time.Now().UnixMicro())
		})
		if err == nil {
			w, err = c.Lookup(name)
		}
	}
	if err == nil {
		c.known[name] = w
	}
	return w, err
}

// Lookup asks the database for a name, or for an adopted directory's path, which no name can be mistaken for.
func (c *Catalog) Lookup(name string) (*Workspace, error) {
	found, err := c.query(c.db, "name = ?1 OR dir = ?1", name)
	if len(found) == 0 {
		return nil, cmp.Or(err, sdk.Refuse(sdk.CodeNotFound, "there is no workspace %q; 'bulkhead workspace list' shows those that there are", name))
	}
	return found[0], nil
}

func (c *Catalog) forget(w *Workspace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.known[w.Name]; known != nil && known.ID == w.ID {
		delete(c.known, w.Name)
	}
}

func (c *Catalog) nameOf(ref Ref) (string, error) {
	if ref.Dir == "" {
		return ref.Name, CheckName(ref.Name)
	}
	resolved, err := c.resolve(ref.Dir)
	if ref.MayBeGone && errors.Is(err, fs.ErrNotExist) {
		if resolved, err = filepath.Abs(ref.Dir); err == nil {
			_, err = c.Lookup(resolved)
		}
		return resolved, err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", sdk.Refuse(sdk.CodeInvalidWorkspace, "can't use %q as the workspace: %s", ref.Dir, err)
	}
	return resolved, nil
}

func (c *Catalog) resolve(dir string) (string, error) {
	dir, err := datadir.Resolve(dir)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(dir); {
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", errors.New("it is not a directory")
	case !utf8.ValidString(dir):
		return "", errors.New("its path is not UTF-8")
	case filepath.Dir(dir) == dir:
		return "", errors.New("it is the whole machine; name a project's folder")
	}
	if _, inside := datadir.Below(c.data.Path, dir); inside {
		return "", errors.New("it is part of the data directory; use the workspace's name")
	}
	return dir, nil
}

type querier interface {
	Query(each func(database.Row), sql string, args ...any) error
}

func (c *Catalog) query(db querier, where string, args ...any) (found []*Workspace, err error) {
	err = db.Query(func(row database.Row) {
		w := &Workspace{
			ID: row.ColumnText(0), Name: row.ColumnText(1), Adopted: row.ColumnBool(2), Created: time.UnixMicro(row.ColumnInt64(3)),
			Options: Options{TTL: micros(row.ColumnInt64(4)), Quota: row.ColumnInt64(5), Capacity: row.ColumnText(6)},
		}
		w.Dir = filepath.Join(c.data.Workspaces(), w.ID)
		if w.Files = w.Name; !w.Adopted {
			w.Files = filepath.Join(w.Dir, "files")
		}
		found = append(found, w)
	}, "SELECT id, ifnull(name, dir), dir IS NOT NULL, created, ttl, quota, capacity FROM workspaces WHERE "+where, args...)
	return found, err
}

func micros(n int64) time.Duration { return time.Duration(n) * time.Microsecond }

// List returns the named workspaces, and then the adopted directories.
func (c *Catalog) List() ([]*Workspace, error) {
	return c.query(c.db, "keeper IS NULL ORDER BY name IS NULL, name, dir")
}

// Leased returns the workspaces that have a ttl.
func (c *Catalog) Leased() ([]*Workspace, error) { return c.query(c.db, "keeper IS NULL AND ttl > 0") }
