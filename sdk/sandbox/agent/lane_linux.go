package agent

import (
	"fmt"
	"runtime"
	"strconv"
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
}

// lanes keeps those that are idle.
type lanes struct {
	options Options
	// shared serves every exec where there is neither Landlock nor a cgroup, and so only one exec at a time.
	shared *lane

	mu   sync.Mutex
	idle []*lane
	made int
}

// newLanes makes the first lane, which shows before any exec whether guests can be confined here.
func newLanes(options Options) (*lanes, error) {
	if options.Cgroups != nil || options.landlock >= landlockDomains {
		first, err := newLane("0", options, 0)
		return &lanes{options: options, idle: []*lane{first}}, err
	}
	// This may be gVisor, which lets any signal through to process 1. So the agent makes all the threads that it
	// should ever need before any guest takes an id, and the filter refuses to signal those.
	reserveThreads(32)
	shared, err := newLane("", options, lastThread())
	return &lanes{shared: shared}, err
}

// take returns a lane that holds the limits.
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
	ls.made++
	l, err := newLane(strconv.Itoa(ls.made), ls.options, 0)
	if err != nil {
		return nil, err
	}
	if err := l.limit(limits); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// put takes a lane back, and keeps it if it is clean: with nothing left running, nor holding its memory.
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

func newLane(name string, options Options, shieldedIDs int) (l *lane, err error) {
	l = &lane{jobs: make(chan func()), attr: syscall.SysProcAttr{Setsid: true}}
	if options.Cgroups != nil {
		if l.group, err = options.Cgroups.NewGroup(name); err != nil {
			return nil, err
		}
	}
	go func() {
		runtime.LockOSThread() // For good: the thread ends with the goroutine.
		for job := range l.jobs {
			job()
		}
	}()
	l.do(func() {
		if l.group != nil {
			err = l.group.Adopt(&l.attr)
		}
		if err == nil {
			err = confineThread(options, shieldedIDs)
		}
	})
	if err != nil {
		l.close()
		return nil, fmt.Errorf("confine guests: %w", err)
	}
	reserveThreads(6)
	return l, nil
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
	close(l.jobs)
	if l.group != nil {
		l.group.Close()
	}
}
