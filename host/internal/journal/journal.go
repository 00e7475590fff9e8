// Package journal records each exec before it can begin and again when it ends, so that the execs of a host that died
// can be told from those that finished.
package journal

import (
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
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

// Record is what the journal knows of an exec.
type Record struct {
	ID string `json:"id"`
	// Owner scopes the ID.
	Owner   string `json:"owner,omitempty"`
	Backend string `json:"backend"`
	// Workspace is a name, or the path of an adopted directory.
	Workspace string    `json:"workspace"`
	Status    Status    `json:"status"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended,omitzero"`
}

// Journal is one host's hand in the shared record.
type Journal struct {
	db   *database.DB
	host string
}

// New returns the journal for a host.
func New(db *database.DB, host string) *Journal { return &Journal{db: db, host: host} }

// Begin records an exec as running.
func (j *Journal) Begin(r Record) error {
	return j.db.Exec(
		"INSERT INTO execs (owner, id, host, backend, workspace, started, status) VALUES (?, ?, ?, ?, ?, ?, 'running')",
		r.Owner, r.ID, j.host, r.Backend, r.Workspace, r.Started.UnixMicro())
}

// End records how an exec ended.
func (j *Journal) End(owner, id string, status Status) error {
	return j.db.Exec("UPDATE execs SET status = ?, ended = ? WHERE owner = ? AND id = ?",
		string(status), time.Now().UnixMicro(), owner, id)
}

// Withdraw forgets an exec that is certain not to have begun.
func (j *Journal) Withdraw(owner, id string) error {
	return j.db.Exec("DELETE FROM execs WHERE owner = ? AND id = ?", owner, id)
}

// MarkLost ends the execs that a dead host was running.
func (j *Journal) MarkLost(host string) error {
	return j.db.Exec("UPDATE execs SET status = 'lost', ended = ? WHERE host = ? AND status = 'running'",
		time.Now().UnixMicro(), host)
}

// List returns an owner's latest execs, newest first.
func (j *Journal) List(owner string, most int) (records []Record, err error) {
	err = j.db.Query(func(row database.Row) {
		r := Record{
			ID: row.ColumnText(0), Owner: owner, Backend: row.ColumnText(1), Workspace: row.ColumnText(2),
			Status: Status(row.ColumnText(3)), Started: time.UnixMicro(row.ColumnInt64(4)),
		}
		if ended := row.ColumnInt64(5); ended != 0 {
			r.Ended = time.UnixMicro(ended)
		}
		records = append(records, r)
	}, "SELECT id, backend, workspace, status, started, ended FROM execs WHERE owner = ? ORDER BY started DESC LIMIT ?",
		owner, most)
	return records, err
}
