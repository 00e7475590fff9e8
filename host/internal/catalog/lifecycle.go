package catalog

import (
	"errors"
	"os"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Draft makes a workspace that has no name yet, so that nobody sees it half filled. It must be named or destroyed, and
// is swept away if this host dies first.
func (c *Catalog) Draft(options Options) (*Workspace, error) {
	id := datadir.NewID()
	err := c.db.Exec("INSERT INTO workspaces (id, keeper, created, ttl, quota, capacity) VALUES (?, ?, ?, ?, ?, ?)",
		id, c.data.Owner.Host, time.Now().UnixMicro(), options.TTL.Microseconds(), options.Quota, options.Capacity)
	if err != nil {
		return nil, err
	}
	found, err := c.query(c.db, "id = ?", id)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(found[0].Files, 0o755); err != nil {
		return nil, errors.Join(err, c.Destroy(found[0]))
	}
	return found[0], nil
}

// Name makes a draft a workspace, unless the name is taken.
func (c *Catalog) Name(draft *Workspace, name string) error {
	return c.db.SyncedTransaction(func(tx *database.Tx) error {
		if err := tx.Exec("UPDATE OR IGNORE workspaces SET name = ?, keeper = NULL WHERE id = ?", name, draft.ID); err != nil {
			return err
		}
		if !tx.Changed() {
			return Taken(name)
		}
		return makeLock(draft)
	})
}

// Taken is the refusal for a name that is.
func Taken(name string) error {
	return sdk.Refuse(sdk.CodeExists, "the workspace %q exists already; choose another name, or delete it first", name)
}

func makeLock(w *Workspace) error {
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(w.lockPath(), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// provideLock makes the lock file of a workspace that has none, and reports false if that is because it was removed.
// The file comes and goes only inside a transaction.
func (c *Catalog) provideLock(w *Workspace) (exists bool, err error) {
	err = c.db.Transaction(func(tx *database.Tx) error {
		found, err := c.query(tx, "id = ? AND keeper IS NULL", w.ID)
		if exists = len(found) > 0; !exists {
			return err
		}
		return makeLock(w)
	})
	return exists, err
}

// Remove deletes a workspace that is held alone. The files of an adopted directory stay.
func (c *Catalog) Remove(hold *Hold) error {
	w := hold.Workspace
	err := c.db.SyncedTransaction(func(tx *database.Tx) error {
		if err := tx.Exec("UPDATE workspaces SET name = NULL, dir = NULL, keeper = ? WHERE id = ?", c.data.Owner.Host, w.ID); err != nil {
			return err
		}
		return os.Remove(w.lockPath())
	})
	if err != nil {
		return err
	}
	c.forget(w)
	return c.Destroy(w)
}

// Destroy does away with a workspace that has no name.
func (c *Catalog) Destroy(w *Workspace) error {
	if err := datadir.RemoveAll(w.Dir); err != nil {
		return err
	}
	return c.db.Transaction(func(tx *database.Tx) error {
		return errors.Join(
			tx.Exec("DELETE FROM objects WHERE workspace = ?", w.ID), tx.Exec("DELETE FROM snapshots WHERE workspace = ?", w.ID),
			tx.Exec("DELETE FROM packs WHERE workspace = ?", w.ID), tx.Exec("DELETE FROM workspaces WHERE id = ?", w.ID))
	})
}

// Sweep destroys what dead hosts were making or removing.
func (c *Catalog) Sweep() error {
	var keepers []string
	err := c.db.Query(func(row database.Row) { keepers = append(keepers, row.ColumnText(0)) },
		"SELECT DISTINCT keeper FROM workspaces WHERE keeper IS NOT NULL")
	for _, keeper := range keepers {
		if c.data.Owner.Gone(keeper) {
			found, queryErr := c.query(c.db, "keeper = ?", keeper)
			for _, w := range found {
				queryErr = errors.Join(queryErr, c.Destroy(w))
			}
			err = errors.Join(err, queryErr)
		}
	}
	return err
}
