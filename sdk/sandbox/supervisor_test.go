package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// fakeDriver's agents answer each exec with the number of their sandbox as its exit code.
type fakeDriver struct {
	started, stopped atomic.Int32
	// failStarts and failStops are how many of the next calls fail.
	failStarts, failStops atomic.Int32
	startTakes, execTakes time.Duration
	separates             bool
}

func (d *fakeDriver) Start(ctx context.Context, spec Spec) (*Sandbox, error) {
	number := d.started.Add(1)
	made := &Sandbox{Stop: func(context.Context) error {
		if d.failStops.Add(-1) >= 0 {
			return errors.New("device busy")
		}
		d.stopped.Add(1)
		return nil
	}}
	spec.Progress("pulling")
	select {
	case <-time.After(d.startTakes):
	case <-ctx.Done():
		return made, ctx.Err()
	}
	if d.failStarts.Add(-1) >= 0 {
		return made, errors.New("no room")
	}
	near, far := net.Pipe()
	made.Stream = near
	mux.New(far, mux.Agent, func(c *mux.Channel) {
		defer c.Close()
		switch kind, _, _ := (&wire.Reader{From: c}).Next(); kind {
		case wire.KindHello:
			_, _ = c.Write(wire.Encode(wire.KindWelcome, wire.Welcome{Separates: d.separates}))
		case wire.KindExec:
			time.Sleep(d.execTakes)
			_, _ = c.Write(wire.Encode(wire.KindResult, wire.Result{ExitCode: int(number)}))
		}
	})
	return made, nil
}

// supervise runs a test on a fake clock, and checks that Close leaves no sandbox.
func supervise(t *testing.T, d *fakeDriver, lifecycle Lifecycle, test func(t *testing.T, s *Supervisor)) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSupervisor(Options{Driver: d, Config: Config{Lifecycle: lifecycle}})
		_ = s.Bind(t.Context(), &sdk.Binding{})
		test(t, s)
		if err := s.Close(); err != nil || d.started.Load() != d.stopped.Load() {
			t.Errorf("Close stopped %d of %d sandboxes: %v", d.stopped.Load(), d.started.Load(), err)
		}
	})
}

func execute(ctx context.Context, s *Supervisor, progress func(string)) (sdk.Result, error) {
	files, err := confined.Open(nil)
	if err != nil {
		return sdk.Result{}, err
	}
	defer files.Close()
	req := &sdk.Request{Cwd: "/", Files: files, Stdout: io.Discard, Stderr: io.Discard, Progress: progress}
	if err := s.Prepare(ctx, req); err != nil {
		return sdk.Result{}, err
	}
	return s.Exec(ctx, req)
}

func mustExecute(t *testing.T, s *Supervisor) sdk.Result {
	t.Helper()
	result, err := execute(t.Context(), s, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestNoSandboxServesTwoExecsUnderPerExec(t *testing.T) {
	d := &fakeDriver{}
	supervise(t, d, PerExec, func(t *testing.T, s *Supervisor) {
		used := map[int]bool{mustExecute(t, s).ExitCode: true}
		if synctest.Wait(); d.started.Load() != 1 {
			t.Errorf("%d sandboxes were started for one exec", d.started.Load())
		}
		for range 9 {
			used[mustExecute(t, s).ExitCode] = true
		}
		if synctest.Wait(); len(used) != 10 || d.stopped.Load() != 10 || d.started.Load() != 11 {
			t.Errorf("ten execs used %d sandboxes; %d were started and %d stopped", len(used), d.started.Load(), d.stopped.Load())
		}
	})
}

func TestFailedTeardownIsReportedBesideTheResultAndTriedAgain(t *testing.T) {
	d := &fakeDriver{}
	d.failStops.Store(3)
	supervise(t, d, PerExec, func(t *testing.T, s *Supervisor) {
		result := mustExecute(t, s)
		if result.ExitCode != 1 || result.TeardownError == nil || !strings.Contains(result.TeardownError.Error(), "device busy") {
			t.Errorf("got %+v", result)
		}
		if time.Sleep(time.Minute); d.stopped.Load() != 1 {
			t.Error("the sandbox was never removed")
		}
		if next := mustExecute(t, s); next.TeardownError != nil {
			t.Errorf("the next result carries %v", next.TeardownError)
		}
	})
}

func TestFailedStartIsRefusedAndTheNextExecTriesAgain(t *testing.T) {
	d := &fakeDriver{}
	d.failStarts.Store(1)
	supervise(t, d, PerWorkspace, func(t *testing.T, s *Supervisor) {
		_, err := execute(t.Context(), s, func(string) {})
		if refusal, ok := errors.AsType[*sdk.Refusal](err); !ok || refusal.Code != sdk.CodeStartFailed ||
			!strings.Contains(refusal.Message, "no room") {
			t.Errorf("got %v", err)
		}
		if first, second := mustExecute(t, s), mustExecute(t, s); first.ExitCode != 2 || second.ExitCode != 2 {
			t.Errorf("the execs ran in sandboxes %d and %d", first.ExitCode, second.ExitCode)
		}
	})
}

func TestSlowStartOutlivesAnExecThatGivesUp(t *testing.T) {
	d := &fakeDriver{startTakes: time.Hour}
	supervise(t, d, PerWorkspace, func(t *testing.T, s *Supervisor) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var steps []string
		_, err := execute(ctx, s, func(step string) { steps = append(steps, step) })
		if !errors.Is(err, context.DeadlineExceeded) || strings.Join(steps, ", ") != "starting a sandbox, pulling" {
			t.Errorf("got %v after %q", err, steps)
		}
		if result := mustExecute(t, s); result.ExitCode != 1 {
			t.Errorf("the next exec ran in sandbox %d", result.ExitCode)
		}
	})
}

// overlap runs execs at once, and counts how many ran in each sandbox and how many were told to try again.
func overlap(t *testing.T, s *Supervisor, execs int) (used map[int]int, refused int) {
	var mu sync.Mutex
	var running sync.WaitGroup
	used = map[int]int{}
	for range execs {
		running.Go(func() {
			result, err := execute(t.Context(), s, func(string) {})
			mu.Lock()
			defer mu.Unlock()
			if refusal, ok := errors.AsType[*sdk.Refusal](err); ok && refusal.Retryable {
				refused++
			} else if used[result.ExitCode]++; err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	return used, refused
}

func TestOverlappingExecsShareASandboxThatSeparatesThem(t *testing.T) {
	d := &fakeDriver{startTakes: time.Second, execTakes: 3 * time.Second, separates: true}
	supervise(t, d, PerWorkspace, func(t *testing.T, s *Supervisor) {
		if used, _ := overlap(t, s, 2*maxSandboxes); used[1] != 2*maxSandboxes || d.started.Load() != 1 {
			t.Errorf("%d sandboxes were started, and used so: %v", d.started.Load(), used)
		}
	})
}

func TestOverlappingExecsGetASandboxEachOrAreRefused(t *testing.T) {
	d := &fakeDriver{startTakes: time.Second, execTakes: 3 * time.Second}
	supervise(t, d, PerWorkspace, func(t *testing.T, s *Supervisor) {
		for range 2 {
			if used, refused := overlap(t, s, maxSandboxes+3); len(used) != maxSandboxes || refused != 3 {
				t.Errorf("%d were refused, and the sandboxes were used so: %v", refused, used)
			}
		}
		time.Sleep(2 * spareLife)
		if result := mustExecute(t, s); d.started.Load() != maxSandboxes || d.stopped.Load() != maxSandboxes-1 {
			t.Errorf("%d were started and %d stopped, and then %d was used", d.started.Load(), d.stopped.Load(), result.ExitCode)
		}
	})
}
