package host

import "github.com/bulkhead-run/bulkhead/host/internal/journal"

// Record is what the journal knows of an exec.
type Record = journal.Record

// Execs returns up to most of an owner's execs, newest first, from every host of the data directory. Those of a host
// that died are [Lost].
func (h *Host) Execs(owner string, most int) ([]Record, error) {
	if err := h.enter(); err != nil {
		return nil, err
	}
	defer h.calls.Done()
	s, err := h.store()
	if err != nil {
		return nil, err
	}
	if err := h.data.Reap(s.journal.MarkLost); err != nil {
		return nil, storageError(err)
	}
	records, err := s.journal.List(owner, most)
	return records, storageError(err)
}
