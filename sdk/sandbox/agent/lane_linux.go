package agent

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// lane is a confined thread from which guests are forked, one exec after another. They inherit its seccomp filter,
// its Landlock domain and its cgroup, so an exec pays for none of these. Execs that overlap use different lanes.
type lane struct {
	jobs  chan func()
	attr  syscall.SysProcAttr
	group *cgroup.Group // Nil where limits are sampled.
	// These two are set if the lane is a cell.
	keeper *keeper
	door   *os.File
}

// places are where execs run: [lanes] or [cells].
type places interface {
	// take returns a lane that holds the limits.
	take(limits wire.Limits) (*lane, error)
	// put takes it back. It is clean if nothing is left running in it, nor holding its memory.
	put(l *lane, clean bool)
	// inside runs a job where it has the running guests' files and loopback.
	inside(job func())
}

// lanes keeps those that are idle.
type lanes struct {
	options Options
	// shared serves every exec where there is neither Landlock nor a cgroup, and so only one exec at a time.
	shared *lane

	mu   sync.Mutex
	idle []*lane
}

// newLanes makes the first lane, which shows before any exec whether guests can be confined here.
func newLanes(options Options) (*lanes, error) {
	if options.Cgroups != nil || options.landlock >= landlockDomains {
		first, err := newLane(options, 0)
		return &lanes{options: options, idle: []*lane{first}}, err
	}
	// This may be gVisor, which lets any signal through to process 1. So the agent makes all the threads that it
	// should ever need before any guest takes an id, and the filter refuses to signal those.
	reserveThreads(lifelongThreads)
	last, err := lastThread()
	if err != nil {
		return nil, fmt.Errorf("shield the agent's threads: %w", err)
	}
	shared, err := newLane(options, last)
	return &lanes{shared: shared}, err
}

func (ls *lanes) take(limits wire.Limits) (*lane, error) {
	if ls.shared != nil {
		return ls.shared, nil
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for len(ls.idle) > 0 {
		l := ls.idle[len(ls.idle)-1]
		ls.idle = ls.idle[:len(ls.idle)-1]
		// This fails if an earlier guest left more in shared memory than the limit allows.
		if l.limit(limits) == nil {
			return l, nil
		}
		l.close()
	}
	l, err := newLane(ls.options, 0)
	if err != nil {
		return nil, err
	}
	if err := l.limit(limits); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (ls *lanes) put(l *lane, clean bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	switch {
	case l == ls.shared:
	case clean:
		ls.idle = append(ls.idle, l)
	default:
		l.close()
	}
}

func (*lanes) inside(job func()) { job() }

func newLane(options Options, shieldedIDs int) (*lane, error) {
	group, err := options.Cgroups.NewGroup()
	if err != nil {
		return nil, err
	}
	l := startLane(group)
	if l.do(func() { err = l.confine(options, shieldedIDs) }); err != nil {
		l.close()
		return nil, fmt.Errorf("confine guests: %w", err)
	}
	reserveThreads(spareThreads)
	return l, nil
}

// startLane returns one that is yet to be confined.
func startLane(group *cgroup.Group) *lane {
	l := &lane{jobs: make(chan func()), attr: syscall.SysProcAttr{Setsid: true}, group: group}
	go func() {
		runtime.LockOSThread() // For good: the thread ends with the goroutine.
		for job := range l.jobs {
			job()
		}
	}()
	return l
}

// confine runs on the lane's thread.
func (l *lane) confine(options Options, shieldedIDs int) error {
	if l.group != nil {
		if err := l.group.Adopt(&l.attr); err != nil {
			return err
		}
	}
	return confineThread(options, shieldedIDs)
}

func (l *lane) do(job func()) {
	done := make(chan struct{})
	l.jobs <- func() {
		job()
		close(done)
	}
	<-done
}

func (l *lane) start(program string, args []string, attr syscall.ProcAttr) (pid int, err error) {
	attr.Sys = &l.attr
	l.do(func() { pid, err = syscall.ForkExec(program, args, &attr) })
	return pid, err
}

func (l *lane) limit(limits wire.Limits) error {
	if l.group == nil {
		return nil
	}
	return l.group.Limit(limits.Memory, limits.Processes)
}

func (l *lane) close() {
	if l.keeper != nil {
		l.keeper.close()
		_ = l.door.Close() // A nil file is only an error.
	}
	close(l.jobs)
	if l.group != nil {
		l.group.Close()
	}
}
