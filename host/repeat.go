package host

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// followInterval is how often the journal is read for an exec that is being waited for, perhaps another host's.
const followInterval = 20 * time.Millisecond

// claim gives the exec its id. If the caller chose one that has been used, it finds the first run.
func (e *Execution) claim() (err error) {
	req, key := &e.request, datadir.NewID()
	e.entry = journal.Exec{Owner: req.Owner, ID: cmp.Or(req.ID, key), Key: key, Host: e.host.data.Owner.Host, Source: req.Source}
	e.sourceSum = sha256.Sum256([]byte(req.Source))
	if req.ID == "" {
		return nil
	}
	if e.storage, err = e.host.storage(); err != nil {
		return err
	}
	e.entry.Fingerprint, e.entry.Started = e.fingerprint(), time.Now()
	for {
		if e.entered, err = e.storage.Journal.Claim(&e.entry); e.entered || err != nil {
			return err
		}
		first, err := e.storage.Journal.Find(req.Owner, req.ID)
		switch {
		case err != nil:
			return err
		case first == nil:
		case first.Fingerprint != e.entry.Fingerprint:
			return sdk.Refuse(sdk.CodeIDConflict, "the id %q belongs to another request; repeat that one exactly, or use a new id", req.ID)
		case first.Backend != "":
			e.first, e.entry = first, first.Exec
			return nil
		}
		// The first is still waiting to begin, and may yet be refused.
		if err := pause.For(e.ctx, followInterval); err != nil {
			return err
		}
	}
}

// followFirst gives a repeated request the output and the result of the first.
func (e *Execution) followFirst() {
	stdout, stderr := e.writers()
	output := OutputOptions{Follow: true, Stdout: stdout, Stderr: stderr}
	first, truncated := *e.first, false
	var err error
	for {
		var pruned *PrunedError
		if _, err = readOutput(e.ctx, e.storage.Journal, &first, output); !errors.As(err, &pruned) {
			break
		}
		output.Offset, truncated = pruned.Oldest, true
	}
	if err != nil {
		first.Status = Running
		first.Ending = journal.Ending{Message: fmt.Sprintf("stopped following the first run of this id, which goes on: %s", err)}
	}
	if errors.Is(err, fs.ErrNotExist) {
		first.Status, first.Ending.Message = Lost, "lost: the first request with this id was refused after all, and nothing ran; send it again"
	}
	e.setResult(newResult(&e.entry, first.Status, &first.Ending))
	e.result.Truncated = e.result.Truncated || truncated
}
