package host

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/host/internal/run"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// finish watches the exec to its end, settles it and records it.
func (e *Execution) finish() {
	defer e.leave()
	defer close(e.done)
	defer e.report(nil)
	if e.first != nil {
		e.followFirst()
		return
	}
	defer e.letGo()
	outcome := e.run.Wait()
	traffic := e.services.withdraw()
	e.returnWorker(outcome.WorkerFit)
	e.storage.Catalog.Note(e.workspace.Workspace, outcome.SpaceTaken, outcome.Wall)

	secrets := e.generation.config.Secrets
	ending := &journal.Ending{
		ExitCode: outcome.ExitCode, Limit: outcome.Limit, Message: secrets.Mask(e.explain(outcome)), Value: outcome.Value,
		Wall: outcome.Wall, CPU: outcome.CPU, PeakMemory: outcome.PeakMemory,
		Leftovers: outcome.Leftovers, Facts: secrets.MaskMap(outcome.Facts), TeardownError: secrets.Mask(outcome.TeardownError),
		Network: traffic,
	}
	if err := e.settleFiles(outcome, ending); err != nil {
		ending.TeardownError = strings.TrimPrefix(ending.TeardownError+"; "+err.Error(), "; ")
	}
	e.recorded(e.storage.Journal.End(&e.entry, outcome.Status, ending, e.output))
	if e.request.Atomic && outcome.Status == Completed {
		e.recorded(e.workspace.Commit())
	}
	e.setResult(newResult(&e.entry, outcome.Status, ending))

	if log := e.backend.log; outcome.Status == Lost || ending.TeardownError != "" {
		log.Warn("exec ended badly", "exec", e.entry.Key, "message", ending.Message, "teardown_error", ending.TeardownError)
	} else if log.IsInfo() {
		log.Info("exec ended", "exec", e.entry.Key, "id", e.entry.ID, "owner", e.entry.Owner, "status", outcome.Status, "limit", outcome.Limit, "wall", outcome.Wall)
	}
}

// setResult adds the output that was buffered.
func (e *Execution) setResult(result *Result) {
	e.result = result
	e.result.Stdout, e.result.Stderr = e.stdout.String(), e.stderr.String()
	e.result.Truncated = result.Truncated || e.stdout.truncated() || e.stderr.truncated()
}

func newResult(entry *journal.Exec, status Status, ending *journal.Ending) *Result {
	result := &Result{
		ID: entry.ID, Backend: entry.Backend, Status: status, ExitCode: ending.ExitCode, Limit: ending.Limit,
		Message: ending.Message, Value: ending.Value, Usage: Usage{Wall: ending.Wall, CPU: ending.CPU, PeakMemory: ending.PeakMemory},
		Leftovers: ending.Leftovers, Facts: ending.Facts, TeardownError: ending.TeardownError, Network: ending.Network,
	}
	if ending.Changes != nil {
		result.Changes = make([]workspace.Change, len(ending.Changes))
		for i, change := range ending.Changes {
			result.Changes[i] = workspace.Change{Path: string(change.Path), Kind: workspace.ChangeKind(change.Kind)}
		}
	}
	return result
}

// noteFilesBefore takes what is needed to roll the exec back, or to say what it changed.
func (e *Execution) noteFilesBefore() (err error) {
	switch {
	case e.request.Atomic:
		e.before, err = e.workspace.BeginAtomic(e.ctx, e.entry.Key)
	case e.request.Changes:
		var scanner *tree.Scanner
		if scanner, err = e.workspace.Scanner(e.request.Exclude, nil); err == nil {
			defer scanner.Files.Close()
			e.before, err = scanner.Scan(e.ctx)
		}
	}
	return err
}

// settleFiles rolls an atomic exec back unless it completed, and lists the changes. A cancelled exec needs both too.
func (e *Execution) settleFiles(outcome run.Outcome, ending *journal.Ending) error {
	ctx := context.WithoutCancel(e.ctx)
	if e.request.Atomic && outcome.Status != Completed {
		if !outcome.WorkerFit {
			time.Sleep(storage.DyingTime)
		}
		if err := e.workspace.RollBack(ctx); err != nil {
			return fmt.Errorf("the files could not be rolled back, so the workspace is closed until they can be: %w", err)
		}
	}
	if !e.request.Changes {
		return nil
	}
	scanner, err := e.workspace.Scanner(e.request.Exclude, nil)
	if err == nil {
		defer scanner.Files.Close()
		changes := []journal.Change{}
		err = scanner.Compare(ctx, e.before, func(p tree.Pair) error {
			path, kind := p.Describe()
			changes = append(changes, journal.Change{Path: []byte(path), Kind: string(kind)})
			return nil
		})
		ending.Changes = changes
	}
	if err != nil {
		ending.Changes = nil
		return fmt.Errorf("the changes could not be listed: %w", err)
	}
	return nil
}

// withdraw undoes the steps of a request that was refused.
func (e *Execution) withdraw() {
	if e.services.withdraw(); e.entered {
		e.recorded(e.storage.Journal.Withdraw(&e.entry))
	}
	if e.workspace != nil && e.request.Atomic && e.workspace.State.Unless == e.entry.Key {
		_ = e.workspace.Commit() // Nothing ran, so a rollback by the next user would find nothing to do.
	}
	e.letGo()
}

// letGo gives back all that the exec holds.
func (e *Execution) letGo() {
	e.host.setLive(e, false)
	if e.inputEnd != nil {
		_ = e.inputEnd.CloseWithError(errExecOver) // It never fails.
	}
	for _, release := range e.releases {
		release()
	}
	if e.workspace != nil {
		e.workspace.Release()
	}
}

// recorded notes a failure of the journal, which must not cost the caller the result.
func (e *Execution) recorded(err error) {
	if err != nil {
		e.host.unrecorded.Store(true)
		e.host.log.Error("the journal missed an exec's end", "exec", e.entry.Key, "error", err)
	}
}

// explain says what happened and what to do, for an exec that did not end by itself.
func (e *Execution) explain(outcome run.Outcome) string {
	switch {
	case outcome.Status == Lost:
		return fmt.Sprintf("lost: backend %q %s; the guest may have run in part, so check the workspace before running it again",
			e.backend.ID, outcome.Reason)
	case outcome.Status == Cancelled:
		return "cancelled: " + whyCancelled(e.ctx, outcome.Reason)
	case outcome.Status != Killed:
		return ""
	case outcome.Reason != "":
		return "killed: " + outcome.Reason
	case outcome.Limit == sdk.LimitDisk && e.quotaBinds:
		return "killed: " + e.workspace.QuotaMessage()
	}
	limit := outcome.Limit
	value := *budget.Field(&e.limits, limit)
	remedy, block := "ask for more", "limits"
	if e.request.Background {
		block = "background_limits"
	}
	if ceiling := e.ceiling(); value == *budget.Field(&ceiling, limit) {
		remedy = fmt.Sprintf("raise %s.%s of backend %q in the config", block, limit, e.backend.ID)
	}
	return fmt.Sprintf("killed: the exec went over its %s limit of %s; make it do less, or %s",
		limit, budget.Format(limit, value), remedy)
}
