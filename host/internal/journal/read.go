package journal

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
)

const columns = "owner, id, key, host, backend, workspace, workspace_id, started, ended, status, output_size, fingerprint, receipt"

// Find returns the whole of an exec's record, or nil if there is none.
func (j *Journal) Find(owner, id string) (*Record, error) {
	records, err := j.read("SELECT "+columns+", ending, output, source FROM execs WHERE owner = ? AND id = ?", owner, id)
	if len(records) == 0 {
		return nil, err
	}
	j.loadSource(&records[0])
	return &records[0], err
}

// Refresh brings a running exec's record up to date. It reports false if the record has gone.
func (j *Journal) Refresh(r *Record) (bool, error) {
	records, err := j.read("SELECT "+columns+", ending, output, NULL FROM execs WHERE owner = ? AND id = ? AND key = ?", r.Owner, r.ID, r.Key)
	if len(records) == 0 {
		return false, err
	}
	records[0].Source = r.Source
	*r = records[0]
	return true, err
}

// List returns an owner's latest execs, newest first, with no ending and only the start of the source.
func (j *Journal) List(owner string, most, sourceLength int) ([]Record, error) {
	return j.read("SELECT "+columns+", NULL, NULL, substr(source, 1, ?) FROM execs WHERE +owner = ? ORDER BY rowid DESC LIMIT ?",
		sourceLength, owner, most)
}

// RunningIn returns the execs that are running in a workspace, on any host.
func (j *Journal) RunningIn(workspaceID string) ([]Record, error) {
	return j.read("SELECT "+columns+", NULL, NULL, NULL FROM execs WHERE status = 'running' AND workspace_id = ?", workspaceID)
}

// Completed reports whether the exec with the key ended so.
func (j *Journal) Completed(key string) (bool, error) {
	records, err := j.read("SELECT "+columns+", NULL, NULL, NULL FROM execs WHERE key = ? AND status = 'completed'", key)
	return len(records) > 0, err
}

func (j *Journal) read(query string, args ...any) (records []Record, err error) {
	if err := errors.Join(j.foldAll(), j.data.Reap(j.Settle)); err != nil {
		return nil, err
	}
	var decodeErr error
	err = j.db.Query(func(row database.Row) {
		r := Record{
			Exec: Exec{
				Owner: row.ColumnText(0), ID: row.ColumnText(1), Key: row.ColumnText(2), Host: row.ColumnText(3),
				Backend: row.ColumnText(4), Workspace: row.ColumnText(5), WorkspaceID: row.ColumnText(6),
				Started: time.UnixMicro(row.ColumnInt64(7)), Fingerprint: row.ColumnText(11), Receipt: row.ColumnText(12),
				Source: row.ColumnText(15),
			},
			Status: Status(row.ColumnText(9)), OutputSize: row.ColumnInt64(10), inlineOutput: row.ColumnBlob(14, nil),
		}
		if r.Status != Running {
			r.Ended = time.UnixMicro(row.ColumnInt64(8))
		}
		if ending := row.ColumnRawText(13); len(ending) > 0 {
			decodeErr = errors.Join(decodeErr, json.Unmarshal(ending, &r.Ending))
		}
		records = append(records, r)
	}, query, args...)
	return records, errors.Join(err, decodeErr)
}
