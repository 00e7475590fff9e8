package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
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

	lock *flock.Flock
}

// The reasons for which TryLock gives no hold.
var (
	ErrLocked  = errors.New("the workspace is locked")
	ErrRemoved = errors.New("the workspace was removed")
)

// TryLock takes the workspace's lock, shared or alone, across all hosts.
func (c *Catalog) TryLock(w *Workspace, alone bool) (*Hold, error) {
	hold, err := tryLock(w, alone)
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
	if hold, err = tryLock(w, alone); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrRemoved
	}
	return hold, err
}

func tryLock(w *Workspace, alone bool) (*Hold, error) {
	path := w.lockFile()
	// O_NONBLOCK means nothing to a file, but spares package os four system calls.
	hold := &Hold{Workspace: w, Alone: alone, lock: flock.New(path, flock.SetFlag(os.O_RDONLY|syscall.O_NONBLOCK))}
	try := hold.lock.TryRLock
	if alone {
		try = hold.lock.TryLock
	}
	locked, err := try()
	if err == nil && !locked {
		err = ErrLocked
	}
	if err == nil {
		err = hold.readState(path)
	}
	if err != nil {
		hold.Unlock()
		return nil, err
	}
	return hold, nil
}

// readState goes by the path, and so also finds out if the file was removed before it was locked.
func (h *Hold) readState(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if h.LastUsed = info.ModTime(); info.Size() == 0 {
		return nil
	}
	encoded, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, &h.State)
}

// SetState returns once the state is on the disk.
func (h *Hold) SetState(state State) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(h.lockFile(), os.O_WRONLY|os.O_CREATE, 0o600) // A draft has none yet.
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
		_ = os.Chtimes(h.lockFile(), now, now) // It fails for a workspace that has just been removed.
	}
}

// Expires returns when the workspace's ttl will run out unless it is used, or the zero time.
func (w *Workspace) Expires() time.Time {
	if info, err := os.Stat(w.lockFile()); err == nil && w.TTL > 0 {
		return info.ModTime().Add(w.TTL)
	}
	return time.Time{}
}

// Unlock ends the hold.
func (h *Hold) Unlock() { _ = h.lock.Close() }
