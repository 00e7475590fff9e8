package sandbox

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mirror"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
)

const (
	// editDelay is how soon a running exec sees the host's edits. It grows where looking for them takes over a tenth of it.
	editDelay, slowestEditDelay = 50 * time.Millisecond, 2 * time.Second
	// fetchGrace is how long a stopped exec's changes may take to come. A host waits two seconds for the result.
	fetchGrace = 1200 * time.Millisecond
)

// RemoteRoots lists the folders that a sandbox with [Sandbox.Remote] set must have. Each is empty at the start, and
// belongs to the user who runs the agent.
func RemoteRoots(binding *sdk.Binding) []string { return mirror.Roots(binding.Mounts) }

// remoteMounts are the mounts as the agent has them.
func remoteMounts(binding *sdk.Binding) (mounts []confined.Mount) {
	for _, root := range RemoteRoots(binding) {
		mounts = append(mounts, confined.Mount{Path: root, Writable: true})
	}
	return mounts
}

// remote keeps a sandbox's copy of the files in step with the host's, around each exec and while any runs. It is
// nil for a sandbox that shares the host's.
type remote struct {
	side    *mirror.Side
	session *mux.Session
	// fetching keeps two execs from spending the same budget.
	fetching sync.Mutex

	mu      sync.Mutex
	tenants map[*tenant]bool
	// unheard holds what happened while no exec was there to be told.
	unheard  mirror.Report
	watching bool
	failure  error
}

// tenant is a running exec. Nothing says which of several changed a file, so they pool their budgets, and each hears of
// all that went wrong while it ran.
type tenant struct {
	diskLeft int64
	report   mirror.Report
}

func openRemote(binding *sdk.Binding, session *mux.Session) (*remote, error) {
	side, err := mirror.OpenHost(binding.Mounts, binding.CacheDir)
	if err != nil {
		return nil, err
	}
	go func() {
		<-session.Done()
		side.Close()
	}()
	return &remote{side: side, session: session, tenants: map[*tenant]bool{}}, nil
}

// prepare brings the copy up to date. The transfer outlives an exec that gives up, since others may share the sandbox.
func (r *remote) prepare(ctx context.Context, progress func(string)) error {
	if r == nil {
		return nil
	}
	done := make(chan error, 1)
	go func() { done <- r.push() }()
	slow := time.NewTimer(editDelay)
	defer slow.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-slow.C:
			progress("sending files to the sandbox")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *remote) push() error {
	report, err := r.side.Push(r.session)
	if err != nil {
		return r.fail(fmt.Errorf("send files to the sandbox: %w", err))
	}
	r.tell(report)
	return nil
}

// fail ends the sandbox, whose files can no longer be trusted to be in step, and returns the first failure.
func (r *remote) fail(err error) error {
	r.mu.Lock()
	if r.failure == nil {
		r.failure = err
	}
	err = r.failure
	r.mu.Unlock()
	r.session.Close()
	return err
}

func (r *remote) tell(report mirror.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.tenants) == 0 {
		r.unheard.Add(report)
	}
	for t := range r.tenants {
		t.report.Add(report)
	}
}

// around runs an exec, and fetches what it changed before it returns the result.
func (r *remote) around(ctx context.Context, req *sdk.Request, exec func() (ending, error)) (sdk.Result, error) {
	if r == nil {
		ended, err := exec()
		return ended.Result, err
	}
	t := r.enter(req.Limits.Disk)
	ended, err := exec()
	result, own := ended.Result, mirror.Report{}
	if err == nil {
		own, err = r.fetch(ctx, t, ended.filesQuiet)
	}
	if err != nil {
		err = r.fail(err)
	}
	for _, line := range r.leave(t) {
		fmt.Fprintln(req.Stderr, "bulkhead:", line)
	}
	switch {
	case result.Limit != "":
	case own.OverBudget:
		result.Limit = sdk.LimitDisk
	case own.Declined && result.ExitCode == 0:
		result.ExitCode, result.Value = 1, nil
	}
	return result, err
}

func (r *remote) enter(disk int64) *tenant {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := &tenant{diskLeft: mirror.Unlimited, report: r.unheard}
	if disk > 0 {
		t.diskLeft = min(disk, t.diskLeft)
	}
	r.tenants[t], r.unheard = true, mirror.Report{}
	if !r.watching {
		r.watching = true
		time.AfterFunc(editDelay, r.passEditsOn)
	}
	return t
}

// leave returns what the exec is to be told.
func (r *remote) leave(t *tenant) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.tenants, t)
	return t.report.Lines()
}

// passEditsOn comes back for as long as any exec runs.
func (r *remote) passEditsOn() {
	r.mu.Lock()
	needed := len(r.tenants) > 0
	r.watching = needed
	r.mu.Unlock()
	if start := time.Now(); needed && r.push() == nil {
		time.AfterFunc(min(max(10*time.Since(start), editDelay), slowestEditDelay), r.passEditsOn)
	}
}

func (r *remote) fetch(ctx context.Context, t *tenant, quiet bool) (mirror.Report, error) {
	// Even if it is quiet, the changes may have gone with another exec's, whose report is still to be told.
	r.fetching.Lock()
	defer r.fetching.Unlock()
	if quiet {
		return mirror.Report{}, nil
	}
	patience, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(fetchGrace, giveUp) })()
	report, err := r.side.Pull(patience, r.session, r.budget())
	if err != nil {
		return report, fmt.Errorf("fetch the sandbox's files: %w", err)
	}
	r.tell(report)
	r.charge(t, report.Added)
	return report, nil
}

func (r *remote) budget() (total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for t := range r.tenants {
		total = min(total+t.diskLeft, mirror.Unlimited)
	}
	return total
}

// charge takes from the execs that go on what was added beyond the budget of the one that has ended.
func (r *remote) charge(ended *tenant, added int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	excess := added - ended.diskLeft
	ended.diskLeft = 0
	for t := range r.tenants {
		share := max(min(excess, t.diskLeft), 0)
		t.diskLeft, excess = t.diskLeft-share, excess-share
	}
}
