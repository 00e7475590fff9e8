package toolset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/publish"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	maxJobs      = 16
	maxPublished = 16
	// firstWait is how long a background exec has to show that it starts well.
	firstWait = time.Second
	// maxWait is within the minute after which most clients give up on a call.
	maxWait      = 50 * time.Second
	pollInterval = 50 * time.Millisecond
)

// job is a background exec, from before it starts.
type job struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
}

func (s *Set) addJob(j *job) (remove func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, sdk.Refuse(sdk.CodeClosed, "the tools are closed")
	case len(s.jobs) >= maxJobs:
		return nil, sdk.Refuse(sdk.CodeBusy, "there are %d background execs already; cancel one first", maxJobs)
	}
	s.jobs[j] = true
	return func() {
		j.cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.jobs, j)
		close(j.done)
	}, nil
}

func (s *Set) startJob(call context.Context, req host.Request, ports []uint16) (Result, error) {
	if len(ports) > maxPublished || slices.Contains(ports, 0) {
		return Result{}, mistake("publish takes at most %d ports, each from 1 to 65535", maxPublished)
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(call))
	remove, err := s.addJob(&job{cancel, make(chan struct{})})
	if err != nil {
		cancel(nil)
		return Result{}, err
	}
	// Until the model has heard the id, the exec is the call's.
	defer context.AfterFunc(call, func() { cancel(nil) })()
	req.Stdout, req.Stderr = io.Discard, io.Discard
	var specs []string
	for _, port := range ports {
		specs = append(specs, fmt.Sprint("0:", port)) // Any free one, or a guest could sit where the user expects some service.
	}
	published, err := publish.Listen(specs)
	var execution *host.Execution
	if err == nil {
		execution, err = s.host.Start(ctx, req)
	}
	if err != nil {
		published.Close()
		remove()
		return Result{}, err
	}
	published.Serve(ctx, execution, func(string) {})
	go func() {
		defer remove()
		defer published.Close()
		<-execution.Done()
	}()

	select {
	case <-execution.Done():
	case <-call.Done():
	case <-time.After(firstWait):
	}
	page, err := s.readPage(call, execution.ID(), 0)
	page.Published = map[int]string{}
	for listener, port := range published {
		page.Published[port] = "http://" + listener.Addr().String()
	}
	return s.present(page), err
}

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

// pageWriter takes a few bytes more than it has room for, to see where a character ends.
type pageWriter struct {
	data []byte
	room int
}

func (w *pageWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.room+1-len(w.data))
	if w.data = append(w.data, p[:n]...); len(w.data) > w.room {
		return n, errPageFull
	}
	return n, nil
}

// readFrom goes on from the oldest output that is kept, if the offset is not, and says how much it passed over.
func (s *Set) readFrom(ctx context.Context, id string, offset int64, to io.Writer) (next, dropped int64, err error) {
	for {
		next, err = s.host.ReadOutput(ctx, "", id, host.OutputOptions{Offset: offset + dropped, Stdout: to, Stderr: to})
		pruned := new(host.PrunedError)
		if !errors.As(err, &pruned) || next != offset+dropped || pruned.Oldest <= next {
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
	if hasCode(err, sdk.CodeNotFound) || err == nil && (record.Workspace != ours || cmp.Or(s.options.Backend, record.Backend) != record.Backend) {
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
	full := len(w.data) > w.room
	if full {
		w.data = w.data[:runeStart(w.data, w.room)]
	} else if err != nil && len(w.data) == 0 {
		return page{}, err
	}
	return page{
		ID: id, Status: record.Status, Result: record.Result, Output: shown(string(w.data)),
		NextOffset: offset + dropped + int64(len(w.data)), More: full || err != nil, Dropped: dropped,
	}, nil
}

func (s *Set) present(p page) Result {
	next := fmt.Sprintf(`read_output {"id":%s,"offset":%d}`, quoted(p.ID), p.NextOffset)
	parts := []string{when(p.Dropped > 0, fmt.Sprintf("[%d earlier bytes are no longer kept]", p.Dropped)), p.Output}
	for _, port := range slices.Sorted(maps.Keys(p.Published)) {
		parts = append(parts, when(p.Result == nil, fmt.Sprintf("[port %d is open to the user at %s]", port, p.Published[port])))
	}
	ending := ""
	if p.Result != nil {
		ending = s.ending(p.Result, true)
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
			for deadline := time.Now().Add(min(wait, maxWait)); ; time.Sleep(pollInterval) {
				p, err := s.readPage(ctx, a.ID, a.Offset)
				if err != nil || p.Output != "" || p.Result != nil || time.Now().After(deadline) {
					return s.present(p), err
				}
			}
		})
}

func (s *Set) cancelTool() Tool {
	type arguments struct{ ID string }
	return newTool(Tool{Name: "cancel", Description: "Stop a background exec."},
		map[string]property{"id": {"type": "string"}}, []string{"id"}, func(ctx context.Context, a arguments) (Result, error) {
			record, err := s.record(ctx, a.ID)
			if err != nil {
				return Result{}, err
			}
			if record.Status != host.Running {
				return said("It had already ended, as %s.", record.Status)
			}
			if err := s.host.Cancel(ctx, "", a.ID); err != nil {
				return Result{}, err
			}
			return said("Stopped.")
		})
}
