// Package journal records each exec before it can begin, and again when it ends.
//
// A commit to SQLite would cost more than the rest of a short exec, so a host appends its entries to a spool file of
// its own, which survives its death just as well. Spools are folded into the database in batches: by their host when
// they grow or it closes, and by anyone who is about to read.
package journal

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/egress"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Status is where an exec stands.
type Status string

// The statuses. All but Running are final.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Killed    Status = "killed"
	Cancelled Status = "cancelled"
	Lost      Status = "lost"
)

// Exec is what is known of an exec before it runs.
type Exec struct {
	// Owner scopes ID. Key is unique on its own, and safe in a path.
	Owner, ID, Key         string
	Host, Backend          string
	Workspace, WorkspaceID string
	Started                time.Time
	// Fingerprint is a keyed hash of the request.
	Fingerprint string
	// Receipt is JSON.
	Receipt string
	Source  string
}

// Ending is an exec's result, less its output.
type Ending struct {
	ExitCode      *int              `json:"exit_code,omitempty"`
	Limit         sdk.Limit         `json:"limit,omitempty"`
	Message       string            `json:"message,omitempty"`
	Value         json.RawMessage   `json:"value,omitempty"`
	Wall          time.Duration     `json:"wall,omitempty"`
	CPU           time.Duration     `json:"cpu,omitempty"`
	PeakMemory    int64             `json:"peak_memory,omitempty"`
	Leftovers     []string          `json:"leftovers,omitempty"`
	Facts         map[string]string `json:"facts,omitempty"`
	TeardownError string            `json:"teardown_error,omitempty"`
	Changes       []Change          `json:"changes,omitzero"`
	Network       *egress.Traffic   `json:"network,omitempty"`
}

// Change is one path that an exec changed. The path is bytes, which JSON would mangle as text.
type Change struct {
	Path []byte `json:"path"`
	Kind string `json:"kind"`
}

// Record is all that the journal knows of an exec.
type Record struct {
	Exec
	Status Status
	Ended  time.Time
	Ending Ending
	// OutputSize is how much it printed, once it has ended.
	OutputSize int64

	inlineOutput []byte
}

// Journal is one host's hand in the shared record. It is safe for concurrent use.
type Journal struct {
	db    *database.DB
	data  *datadir.Dir
	keep  func() config.Journal
	spool spool
}

// New returns the journal for the host that has joined data.
func New(db *database.DB, data *datadir.Dir, keep func() config.Journal) *Journal {
	return &Journal{db: db, data: data, keep: keep}
}

// Begin records an exec as running. Its ID was either made by this host, and so is certain to be new, or has been claimed.
// After an error it must be withdrawn.
func (j *Journal) Begin(e *Exec) error {
	if err := j.append(encodeBegin(e)); err != nil {
		return err
	}
	return j.storeSource(e)
}

// Claim takes an ID of the caller's, and reports false if the owner has an exec of that ID already. Until Begin the exec has no
// backend.
func (j *Journal) Claim(e *Exec) (claimed bool, err error) {
	if err := j.foldAll(); err != nil {
		return false, err
	}
	err = j.db.Transaction(func(tx *database.Tx) error {
		size, err := insert(tx, e)
		claimed = size > 0
		return errors.Join(err, addSize(tx, size))
	})
	return claimed, err
}

// End records how an exec ended, and closes its output.
func (j *Journal) End(e *Exec, status Status, ending *Ending, output *Output) error {
	encoded, err := json.Marshal(ending)
	if err != nil {
		return err
	}
	inline, printed, stored := output.close()
	if len(e.Source) > sourceInRow {
		stored += int64(len(e.Source))
	}
	return j.append(encodeEnd(&end{
		owner: e.Owner, id: e.ID, status: status, at: time.Now(), ending: string(encoded),
		inlineOutput: inline, printed: printed, stored: stored,
	}))
}

// Withdraw forgets an exec that is certain not to have begun.
func (j *Journal) Withdraw(e *Exec) error {
	return errors.Join(os.RemoveAll(j.outputDir(e.Key)), j.append(encodeWithdraw(e)))
}

// Settle ends the execs that a dead host was running.
func (j *Journal) Settle(host string) error {
	if err := j.foldHost(host); err != nil {
		return err
	}
	return j.db.Transaction(func(tx *database.Tx) error {
		// One that was only claimed never began, so its ID is free again.
		var freed int64
		err := tx.Query(func(row database.Row) { freed += row.ColumnInt64(0) },
			"DELETE FROM execs WHERE host = ? AND status = 'running' AND backend = '' RETURNING size", host)
		if err = errors.Join(err, addSize(tx, -freed)); err != nil {
			return err
		}
		var lost []*end
		err = tx.Query(func(row database.Row) {
			printed, stored := j.measureOutput(row.ColumnText(2))
			stored += j.storedSource(row.ColumnText(2))
			lost = append(lost, &end{
				owner: row.ColumnText(0), id: row.ColumnText(1), status: Lost, at: time.Now(), printed: printed, stored: stored,
				ending: `{"message":"lost: its host died; the guest may have run in part, so check the workspace before running it again"}`,
			})
		}, "SELECT owner, id, key FROM execs WHERE host = ? AND status = 'running'", host)
		for _, e := range lost {
			size, endErr := e.apply(tx)
			err = errors.Join(err, endErr, addSize(tx, size))
		}
		return err
	})
}

// RequestCancel asks whichever host runs the exec to cancel it.
func (j *Journal) RequestCancel(e *Exec) error {
	err := os.WriteFile(j.cancelFile(e), nil, 0o600)
	if errors.Is(err, os.ErrNotExist) {
		return nil // Its host has gone.
	}
	return err
}

// CancelRequested reports, once, that someone has called RequestCancel.
func (j *Journal) CancelRequested(e *Exec) bool { return os.Remove(j.cancelFile(e)) == nil }

func (j *Journal) cancelFile(e *Exec) string {
	return filepath.Join(j.data.RunDirOf(e.Host), "cancel-"+e.Key)
}
