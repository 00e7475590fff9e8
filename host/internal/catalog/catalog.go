// Package catalog knows the workspaces: their names, their ids and their folders.
//
// A workspace's folder in the data directory holds:
//
//	files/              what guests see at /workspace, unless the workspace is an adopted directory
//	tmp/, home/         what they see at /tmp and HOME
//	backends/ID/        that backend's cache and, if its access is narrowed, its own tmp/ and home/
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Workspace is a named workspace or an adopted directory.
type Workspace struct {
	// ID is never given to another workspace.
	ID string
	// Name is the workspace's name, or the adopted directory's path.
	Name    string
	Adopted bool
	// Files is the host folder that guests see at /workspace.
	Files string
	// Dir is the workspace's folder in the data directory.
	Dir string
}

// Catalog is safe for concurrent use, also by several hosts.
type Catalog struct {
	db   *database.DB
	data *datadir.Dir

	mu    sync.Mutex
	known map[string]*Workspace
}

// New returns the catalog of a data directory.
func New(db *database.DB, data *datadir.Dir) *Catalog {
	return &Catalog{db: db, data: data, known: map[string]*Workspace{}}
}

// CheckName returns a refusal if name can't be a workspace's.
func CheckName(name string) error {
	if config.ValidName(name) {
		return nil
	}
	return &sdk.Refusal{
		Code: sdk.CodeInvalidWorkspace, Message: fmt.Sprintf("%.80q is not a workspace name; use %s", name, config.NameRule),
	}
}

// Named returns the workspace of that name, which it makes if need be.
func (c *Catalog) Named(name string) (*Workspace, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	return c.findOrAdd("name", name)
}

// Adopt returns the workspace whose files are an existing directory of the host's.
func (c *Catalog) Adopt(dir string) (*Workspace, error) {
	resolved, err := c.resolve(dir)
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if err != nil {
		return nil, &sdk.Refusal{
			Code: sdk.CodeInvalidWorkspace, Message: fmt.Sprintf("can't use %q as the workspace: %s", dir, err),
		}
	}
	return c.findOrAdd("dir", resolved)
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

// findOrAdd looks a workspace up by the column name or dir. No name is ever an absolute path, so one map serves both.
func (c *Catalog) findOrAdd(column, name string) (*Workspace, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w, ok := c.known[name]; ok {
		return w, nil
	}
	w := &Workspace{Name: name, Adopted: column == "dir", Files: name}
	find := func() error {
		return c.db.Query(func(row database.Row) { w.ID = row.ColumnText(0) }, "SELECT id FROM workspaces WHERE "+column+" = ?", name)
	}
	err := find()
	if err == nil && w.ID == "" {
		// Another host may be adding it too, and the first one wins.
		err = errors.Join(c.db.Exec("INSERT OR IGNORE INTO workspaces (id, "+column+", created) VALUES (?, ?, ?)",
			datadir.NewID(), name, time.Now().UnixMicro()), find())
	}
	if err != nil {
		return nil, err
	}
	w.Dir = filepath.Join(c.data.Workspaces(), w.ID)
	if !w.Adopted {
		w.Files = filepath.Join(w.Dir, "files")
	}
	c.known[name] = w
	return w, nil
}
