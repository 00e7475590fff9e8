package agent

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mirror"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

const (
	// Samples come further apart, up to slowestPoll, where one costs more than a tenth of the time between them.
	fastestPoll, slowestPoll = 10 * time.Millisecond, 100 * time.Millisecond
	maxLeftovers             = 16
	exitCannotRun            = 126
)

// runner runs guests.
type runner struct {
	family  *family
	places  places
	ports   *ports
	trust   trust
	files   *mirror.Side
	disks   disks
	oom     *cgroup.OOMCounter
	program string
	args    []string
	env     []string
	// turn is held by each exec where they can't be separated. The plugin sends one at a time, but may have given up on
	// the last before it was over.
	turn      sync.Mutex
	separates bool
	gVisor    bool
}

func (r *runner) run(c *mux.Channel, records *wire.Reader, request wire.Exec) error {
	streams, err := openStreams(c, records, request)
	if err != nil {
		return err
	}
	defer streams.close()
	result, err := r.place(c, request, streams)
	if err != nil {
		return err
	}
	streams.drain()
	result.FilesQuiet = r.files.Quiet()
	_, err = c.Write(wire.Encode(wire.KindResult, result))
	return err
}

// place runs the guest in a lane of its own.
func (r *runner) place(c *mux.Channel, request wire.Exec, streams *streams) (wire.Result, error) {
	if !r.separates {
		r.turn.Lock()
		defer r.turn.Unlock()
	}
	lane, err := r.places.take(request.Limits)
	if err != nil {
		return wire.Result{}, err
	}
	result, clean, err := r.supervise(c, request, lane, streams)
	r.places.put(lane, clean)
	return result, err
}

// supervise runs the guest until nothing of it is left.
func (r *runner) supervise(
	c *mux.Channel, request wire.Exec, lane *lane, streams *streams,
) (result wire.Result, clean bool, err error) {
	env, err := r.variables(request)
	if err != nil {
		return result, true, err
	}
	attr := syscall.ProcAttr{Dir: string(request.Cwd), Env: env, Files: streams.guest}
	budget := newBudget(request.Limits, &r.disks, lane.group, r.oom)
	brood, err := r.family.start(budget.sampledProcesses(), lane.keeper, func() (int, error) {
		return lane.start(r.program, r.args, attr)
	})
	streams.start()
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // Only the fork's own errors are bare.
		if r.gVisor && !r.separates {
			// There a guest that did start can open the pipe on which Go learns of a failure, and fake one to leave processes
			// behind. No other exec is running.
			_ = unix.Kill(-1, unix.SIGKILL)
		}
		streams.complain(fmt.Sprintf("can't run %s in %s: %v\n", r.program, request.Cwd, errno))
		return wire.Result{ExitCode: exitCannotRun, Limit: budget.check(nil, spent{})}, false, nil
	}
	if err != nil {
		return result, true, err
	}
	defer brood.forget(r.trust.clearSharedMemory)

	result, running := watch(brood, budget, c.Interrupted())
	if running {
		if survivors := brood.end(); survivors > 0 {
			result.Teardown = fmt.Sprintf("%d processes were killed and have not yet ended", survivors)
		}
		brood.inspect(func(pids []int, spent spent) { result.Limit = cmp.Or(result.Limit, budget.check(pids, spent)) })
	}
	result.CPU, result.PeakMemory = budget.cpu, max(budget.peakMemory, briefPeak(brood, budget))
	return result, result.Limit != wire.LimitMemory && result.Teardown == "", nil
}

// variables are the sandbox's, under those that the exec is due, under the request's.
func (r *runner) variables(request wire.Exec) ([]string, error) {
	due, err := r.outsideVariables(request)
	if err != nil {
		return nil, err
	}
	var requested []string
	for _, variable := range request.Env {
		requested = append(requested, string(variable))
	}
	env := overlay(overlay(r.env, append(due, "PWD="+string(request.Cwd))), requested)
	if request.Network {
		env = withNodeProxy(env)
	}
	return env, nil
}

// watch waits until the guest exits, passes a limit or is interrupted, and reports whether any of it may be running.
func watch(brood *brood, budget *budget, interrupted <-chan struct{}) (result wire.Result, running bool) {
	poll := time.NewTimer(fastestPoll)
	defer poll.Stop()
	for result.Limit == "" {
		select {
		case <-interrupted:
			return wire.Result{ExitCode: 128 + int(unix.SIGKILL)}, true
		case <-brood.exited:
			result.ExitCode = exitCode(brood.status)
			brood.inspect(func(pids []int, spent spent) {
				result.Limit, result.Leftovers, running = budget.check(pids, spent), names(pids), len(pids) > 0
			})
			return result, running
		case <-poll.C:
			start := time.Now()
			brood.inspect(func(pids []int, spent spent) { result.Limit = budget.check(pids, spent) })
			poll.Reset(min(max(10*time.Since(start), fastestPoll), slowestPoll))
		}
	}
	return result, true
}

func exitCode(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// names lists the commands of the processes that still run, each once.
func names(pids []int) (found []string) {
	for _, pid := range pids {
		name := proc.Name(pid)
		if name != "" && !slices.Contains(found, name) && proc.Measure([]int{pid}).Processes > 0 {
			if found = append(found, name); len(found) == maxLeftovers {
				break
			}
		}
	}
	return found
}

// briefPeak is the size of a process that grew and ended between two samples. The kernel's figure starts at the
// agent's own size and includes mapped files, so it stands in only where sampling has plainly missed something.
func briefPeak(brood *brood, budget *budget) int64 {
	var own unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &own)
	brood.family.mu.Lock()
	defer brood.family.mu.Unlock()
	peak := brood.spent.resident - int64(own.Maxrss)<<10 //nolint:unconvert // Not on every architecture.
	if budget.limits.Memory > 0 {
		return min(peak, budget.limits.Memory)
	}
	return peak
}
