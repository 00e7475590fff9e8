package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Record is what the journal knows of an exec, whichever host of the data directory ran it.
type Record struct {
	ID      string `json:"id"`
	Owner   string `json:"owner,omitempty"`
	Backend string `json:"backend"`
	// Workspace is a name, or the path of an adopted directory.
	Workspace string    `json:"workspace"`
	Status    Status    `json:"status"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended,omitzero"`
	// Source is only its start in a list, and may be until the exec has begun.
	Source string `json:"source"`
	// OutputSize is how much the exec printed, once it has ended.
	OutputSize int64 `json:"output_size"`
	// Result is nil in a list and while the exec runs. It holds no output, which [Host.ReadOutput] gives.
	Result  *Result  `json:"result,omitempty"`
	Receipt *Receipt `json:"receipt,omitempty"`
}

func newRecord(r *journal.Record) Record {
	return Record{
		ID: r.ID, Owner: r.Owner, Backend: r.Backend, Workspace: r.Workspace, Status: r.Status,
		Started: r.Started, Ended: r.Ended, Source: r.Source, OutputSize: r.OutputSize,
	}
}

// Execs returns up to most of an owner's execs, newest first. Those of a host that died are [Lost].
func (h *Host) Execs(ctx context.Context, owner string, most int) ([]Record, error) {
	const sourceStart = 200
	records := []Record{}
	err := h.withStorage(ctx, func(_ context.Context, s *storage.Storage) error {
		found, err := s.Journal.List(owner, most, sourceStart)
		for i := range found {
			records = append(records, newRecord(&found[i]))
		}
		return storage.Explain(err)
	})
	return records, err
}

// Record returns the whole of one exec's record.
func (h *Host) Record(ctx context.Context, owner, id string) (record Record, err error) {
	err = h.withRecord(ctx, owner, id, func(_ context.Context, _ *storage.Storage, r *journal.Record) error {
		record = newRecord(r)
		if r.Status != Running {
			record.Result = newResult(&r.Exec, r.Status, &r.Ending)
		}
		if r.Receipt == "" {
			return nil
		}
		record.Receipt = &Receipt{Facts: r.Ending.Facts, TeardownError: r.Ending.TeardownError}
		return json.Unmarshal([]byte(r.Receipt), record.Receipt)
	})
	return record, err
}

func (h *Host) withRecord(ctx context.Context, owner, id string, do func(context.Context, *storage.Storage, *journal.Record) error) error {
	return h.withStorage(ctx, func(ctx context.Context, s *storage.Storage) error {
		switch record, err := s.Journal.Find(owner, id); {
		case err != nil:
			return storage.Explain(err)
		case record == nil:
			return noRecord(id)
		default:
			return do(ctx, s, record)
		}
	})
}

func noRecord(id string) error {
	return sdk.Refuse(sdk.CodeNotFound, "the journal has no exec %.80q, or has pruned it; 'bulkhead execs list' shows those that it has", id)
}

// OutputOptions say what ReadOutput reads, and where to.
type OutputOptions struct {
	// Offset counts the bytes of both streams, in the order that they were printed.
	Offset int64
	// Follow goes on until the exec has ended. A running exec's output shows within a tenth of a second.
	Follow bool
	// A stream with no writer is passed over.
	Stdout, Stderr io.Writer
}

// PrunedError says that the journal no longer has some output, and where what it has begins.
type PrunedError = journal.PrunedError

// ReadOutput replays an exec's output, and returns the offset to go on from. If the offset is no longer kept, the error
// is both a [*Refusal] and a [*PrunedError].
func (h *Host) ReadOutput(ctx context.Context, owner, id string, options OutputOptions) (next int64, err error) {
	next = options.Offset
	err = h.withRecord(ctx, owner, id, func(ctx context.Context, s *storage.Storage, record *journal.Record) (err error) {
		if options.Offset < 0 || record.Status != Running && options.Offset > record.OutputSize {
			return sdk.Refuse(sdk.CodeInvalidRequest, "the output has no offset %d", options.Offset)
		}
		next, err = readOutput(ctx, s.Journal, record, options)
		if pruned, ok := errors.AsType[*PrunedError](err); ok {
			return sdk.RefusalFor(&Refusal{Code: sdk.CodeOutputPruned, Message: pruned.Error()}, pruned)
		}
		return err
	})
	return next, err
}

// readOutput keeps record up to date as it follows.
func readOutput(ctx context.Context, j *journal.Journal, record *journal.Record, options OutputOptions) (int64, error) {
	reader := j.NewReader(options.Offset)
	for {
		err := reader.Read(record, func(stderr bool, data []byte) (err error) {
			to := options.Stdout
			if stderr {
				to = options.Stderr
			}
			if to != nil {
				_, err = to.Write(data)
			}
			return cmp.Or(err, ctx.Err())
		})
		if err == nil && options.Follow && record.Status == Running {
			if err = refresh(ctx, j, record); err == nil {
				continue
			}
		}
		return reader.Offset, err
	}
}

func refresh(ctx context.Context, j *journal.Journal, record *journal.Record) error {
	if err := pause.For(ctx, followInterval); err != nil {
		return err
	}
	found, err := j.Refresh(record)
	if err == nil && !found {
		return noRecord(record.ID)
	}
	return storage.Explain(err)
}

// Cancel stops an exec, whichever host runs it, and waits until it has ended. One that has ended is left as it is.
func (h *Host) Cancel(ctx context.Context, owner, id string) error {
	return h.withRecord(ctx, owner, id, func(ctx context.Context, s *storage.Storage, record *journal.Record) (err error) {
		if record.Status == Running {
			err = h.requestCancel(s, &record.Exec)
		}
		for err == nil && record.Status == Running {
			err = refresh(ctx, s.Journal, record)
		}
		return err
	})
}

func (h *Host) requestCancel(s *storage.Storage, entry *journal.Exec) error {
	if e := h.findLive(entry.Owner, entry.ID); e != nil {
		e.cancel(nil)
		return nil
	}
	return storage.Explain(s.Journal.RequestCancel(entry))
}
