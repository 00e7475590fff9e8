package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// State is what every user of a workspace must know. It lives in the lock file, where reading it costs no query, and
// changes only while the lock is held alone.
type State struct {
	// Staged is the digest of the last manifest that was staged.
	Staged string `json:"staged,omitempty"`
	// Restoring names a snapshot, and Merging a scratch folder, that the files must be brought in line with before
	// anyone uses them. Backup is the snapshot from before.
	Restoring string `json:"restoring,omitempty"`
	Backup    string `json:"backup,omitempty"`
	Merging   string `json:"merging,omitempty"`
	// Unless is the key of an atomic exec. If that completed, there is nothing to restore.
	Unless string `json:"unless,omitempty"`
}

// Unfinished reports whether a change to the files was begun and not completed.
func (s State) Unfinished() bool { return s.Restoring != "" || s.Merging != "" }

// stateSize is one sector, so that the state is replaced whole, and with no need for room once it has been written.
const stateSize = 512

// Hold is a lock on a workspace.
type Hold struct {
	*Workspace
	State State
	Alone bool
	// LastUsed is as of when the lock was taken.
	LastUsed time.Time

	catalog *Catalog
	file    *os.File
}

// The reasons for which TryLock gives no hold.
var (
	ErrLocked  = errors.New("the workspace is locked")
	ErrRemoved = errors.New("the workspace was removed")
)

// TryLock takes the workspace's lock, shared or alone, across all hosts.
func (c *Catalog) TryLock(w *Workspace, alone bool) (*Hold, error) {
	hold, err := c.tryLock(w, alone)
	if !errors.Is(err, fs.ErrNotExist) {
		return hold, err
	}
	switch exists, err := c.provideLock(w); {
	case err != nil:
		return nil, err
	case !exists:
		c.forget(w)
		return nil, ErrRemoved
	}
	if hold, err = c.tryLock(w, alone); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrRemoved
	}
	return hold, err
}

func (c *Catalog) tryLock(w *Workspace, alone bool) (_ *Hold, err error) {
	hold := &Hold{Workspace: w, Alone: alone, catalog: c, file: c.takeIdleLock(w.ID)}
	if hold.file == nil {
		if hold.file, err = os.Open(w.lockPath()); err != nil {
			return nil, err
		}
	}
	if err = lockFile(hold.file, alone); err == nil {
		err = hold.readState()
	}
	if err != nil {
		_ = hold.file.Close() // Nothing was written to it.
		return nil, err
	}
	return hold, nil
}

func (h *Hold) readState() error {
	info, err := h.file.Stat()
	switch {
	case err != nil:
		return err
	case isUnlinked(info):
		return fs.ErrNotExist
	}
	if h.LastUsed = info.ModTime(); info.Size() == 0 {
		return nil
	}
	return json.NewDecoder(io.NewSectionReader(h.file, 0, stateSize)).Decode(&h.State)
}

// maxIdleLocks bounds the lock files that stay open between execs, since opening one costs more than the locking.
const maxIdleLocks = 64

func (c *Catalog) takeIdleLock(id string) *os.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	file := c.idleLocks[id]
	delete(c.idleLocks, id)
	return file
}

func (c *Catalog) keepIdleLock(id string, file *os.File) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idleLocks) >= maxIdleLocks {
		c.closeIdleLocks()
	}
	keep := c.idleLocks != nil && c.idleLocks[id] == nil
	if keep {
		c.idleLocks[id] = file
	}
	return keep
}

func (c *Catalog) closeIdleLocks() {
	for _, file := range c.idleLocks {
		_ = file.Close()
	}
	clear(c.idleLocks)
}

// SetState returns once the state is on the disk.
func (h *Hold) SetState(state State) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(h.lockPath(), os.O_WRONLY|os.O_CREATE, 0o600) // A draft has none yet.
	if err != nil {
		return err
	}
	if _, err = fmt.Fprintf(file, "%-*s", stateSize, encoded); err == nil {
		h.State, err = state, file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Lapsed reports whether the workspace's ttl had run out when it was locked.
func (h *Hold) Lapsed() bool { return h.TTL > 0 && time.Since(h.LastUsed) >= h.TTL }

// Renew starts the workspace's ttl again.
func (h *Hold) Renew() {
	if now := time.Now(); h.TTL > 0 {
		_ = os.Chtimes(h.lockPath(), now, now) // It fails for a workspace that has just been removed.
	}
}

// Expires returns when the workspace's ttl will run out unless it is used, or the zero time.
func (w *Workspace) Expires() time.Time {
	if info, err := os.Stat(w.lockPath()); err == nil && w.TTL > 0 {
		return info.ModTime().Add(w.TTL)
	}
	return time.Time{}
}

// Unlock ends the hold.
func (h *Hold) Unlock() {
	if unlockFile(h.file) != nil || !h.catalog.keepIdleLock(h.ID, h.file) {
		_ = h.file.Close()
	}
}
