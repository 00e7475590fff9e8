package toolset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/internal/utf8cut"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	// maxWait is within the minute after which most clients give up on a call.
	maxWait      = 50 * time.Second
	pollInterval = 50 * time.Millisecond
)

// page is a part of an exec's output.
type page struct {
	ID     string      `json:"id"`
	Status host.Status `json:"status"`
	// Output is both streams, in the order that they were printed.
	Output     string `json:"output"`
	NextOffset int64  `json:"next_offset"`
	// More says that there is output after NextOffset already, and Dropped how much before it is no longer kept.
	More    bool  `json:"more,omitempty"`
	Dropped int64 `json:"dropped,omitempty"`
	// Published maps each port to its URL.
	Published map[int]string `json:"published,omitempty"`
	Result    *host.Result   `json:"result,omitempty"`
}

var errPageFull = errors.New("the page is full")

type pageWriter struct {
	data []byte
	room int
}

func (w *pageWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.room-len(w.data))
	if w.data = append(w.data, p[:n]...); n < len(p) {
		return n, errPageFull
	}
	return n, nil
}

// readFrom goes on from the oldest output that is kept, if the offset is not, and says how much it passed over.
func (s *Set) readFrom(ctx context.Context, id string, offset int64, to io.Writer) (next, dropped int64, err error) {
	for {
		next, err = s.host.ReadOutput(ctx, "", id, host.OutputOptions{Offset: offset + dropped, Stdout: to, Stderr: to})
		pruned, ok := errors.AsType[*host.PrunedError](err)
		if !ok || next != offset+dropped || pruned.Oldest <= next {
			return next, dropped, err
		}
		dropped = pruned.Oldest - offset
	}
}

// record finds only the execs that the model could have made itself.
func (s *Set) record(ctx context.Context, id string) (host.Record, error) {
	record, err := s.host.Record(ctx, "", id)
	ours := s.options.Workspace
	if s.options.Dir != "" {
		ours, _ = filepath.Abs(s.options.Dir)
		ours, _ = filepath.EvalSymlinks(ours)
	}
	foreign := record.Workspace != ours || s.options.Backend != "" && record.Backend != s.options.Backend
	if hasCode(err, sdk.CodeNotFound) || err == nil && foreign {
		return host.Record{}, sdk.Refuse(sdk.CodeNotFound, "this workspace has no exec %.80q", id)
	}
	return record, err
}

func (s *Set) readPage(ctx context.Context, id string, offset int64) (page, error) {
	// The status comes first, so that an exec which shows as ended has no output left to come.
	record, err := s.record(ctx, id)
	if err != nil {
		return page{}, err
	}
	w := &pageWriter{room: s.options.MaxOutput}
	_, dropped, err := s.readFrom(ctx, id, offset, w)
	if err != nil && len(w.data) == 0 {
		return page{}, err
	}
	more := err != nil
	if more || record.Result == nil {
		w.data = utf8cut.TrimEnd(w.data) // The next page has the whole character.
	}
	return page{
		ID: id, Status: record.Status, Result: record.Result, Output: shown(string(w.data)),
		NextOffset: offset + dropped + int64(len(w.data)), More: more, Dropped: dropped,
	}, nil
}

// readOutputCall spells the call that goes on from an offset.
func readOutputCall(id string, offset int64) string {
	quoted, _ := json.Marshal(id) // Any string can be encoded.
	return fmt.Sprintf(`read_output {"id":%s,"offset":%d}`, quoted, offset)
}

func (s *Set) present(p page) Result {
	next := readOutputCall(p.ID, p.NextOffset)
	parts := []string{when(p.Dropped > 0, fmt.Sprintf("[%d earlier bytes are no longer kept]", p.Dropped)), p.Output}
	for _, port := range slices.Sorted(maps.Keys(p.Published)) {
		parts = append(parts, when(p.Result == nil, fmt.Sprintf("[port %d is open to the user at %s]", port, p.Published[port])))
	}
	ending := ""
	if p.Result != nil {
		p.Result, ending = s.ending(*p.Result, true)
	}
	switch {
	case p.More:
		parts = append(parts, "[there is more: "+next+"]")
	case p.Result == nil:
		parts = append(parts, "[still running; "+next+" has what follows, and cancel stops it]")
	default:
		parts = append(parts, ending)
	}
	failed := !p.More && p.Result != nil && endedBadly(p.Result) && p.Status != host.Cancelled
	return Result{Text: joinLines(parts...), IsError: failed, Structured: p}
}

func (s *Set) readOutputTool() Tool {
	type arguments struct {
		ID, Wait string
		Offset   int64
	}
	return newTool(Tool{Name: "read_output", ReadOnly: true, Description: "Read the output and status of an exec, running or ended."},
		map[string]property{
			"id": {"type": "string"}, "offset": {"type": "integer"},
			"wait": described("string", `How long to wait for output or the end, such as "20s".`),
		}, []string{"id"}, func(ctx context.Context, a arguments) (Result, error) {
			wait, err := host.ParseDuration(cmp.Or(strings.TrimSpace(a.Wait), "0s"))
			if err != nil {
				return Result{}, mistake("invalid wait: %s", err)
			}
			for deadline := time.Now().Add(min(wait, maxWait)); ; {
				p, err := s.readPage(ctx, a.ID, a.Offset)
				if err != nil || p.Output != "" || p.Result != nil || time.Now().After(deadline) {
					return s.present(p), err
				}
				if err := pause.For(ctx, pollInterval); err != nil {
					return Result{}, err
				}
			}
		})
}
