package agent

import (
	"fmt"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Every process of an exec carries the exec's mark as its limit on resident memory, which Linux ignores. A limit is
// inherited through fork, exec, setsid and orphaning, anyone can read it, and the filter lets no guest change it.
const (
	markResource = unix.RLIMIT_RSS
	firstMark    = 1 << 50 // Far above any machine's memory, for the few programs that size buffers by the limit.
)

func markOf(pid int) uint64 {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, markResource, nil, &limit) // A process that has gone has no mark.
	return limit.Cur
}

// family is all the processes in the sandbox. As process 1 the agent inherits each orphan, and reaps it.
type family struct {
	born     chan struct{}
	backstop bool

	// mu is held to fork, to reap and to list, so a list that comes out empty has missed nothing.
	mu       sync.Mutex
	broods   map[uint64]*brood
	lastMark uint64
}

// brood is the processes of one exec.
type brood struct {
	family *family
	mark   uint64
	leader int
	// keeper is set if the brood has a cell, and so is the only one.
	keeper *keeper
	// exited is closed when the leader has, and then status is set.
	exited chan struct{}
	status unix.WaitStatus
	// reaping wakes whoever waits for the brood to shrink.
	reaping chan struct{}
	spent   spent
	// most is how many processes it may have, if no cgroup holds that.
	most     int64
	backstop uint64
}

// spent is what a brood's processes that the agent has reaped used, with their children.
type spent struct {
	cpu     time.Duration
	written int64
	// resident is the largest that any one of them was.
	resident int64
}

func (s *spent) add(usage *unix.Rusage) {
	const block = 512
	s.cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	s.written += int64(usage.Oublock) * block             //nolint:unconvert // Not on every architecture.
	s.resident = max(s.resident, int64(usage.Maxrss)<<10) //nolint:unconvert // Likewise.
}

func newFamily(backstop bool) *family {
	f := &family{backstop: backstop, born: make(chan struct{}, 1), broods: map[uint64]*brood{}, lastMark: firstMark}
	go f.reapForever()
	return f
}

// start marks what fork starts as a new brood.
func (f *family) start(most int64, keeper *keeper, fork func() (pid int, err error)) (*brood, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastMark++
	b := &brood{
		family: f, mark: f.lastMark, most: most, keeper: keeper,
		exited: make(chan struct{}), reaping: make(chan struct{}, 1),
	}
	err := unix.Setrlimit(markResource, &unix.Rlimit{Cur: b.mark, Max: unix.RLIM_INFINITY})
	if err != nil {
		return nil, fmt.Errorf("mark the guest's processes: %w", err)
	}
	defer f.raiseBackstop(b)()
	if b.leader, err = fork(); err != nil {
		return nil, err
	}
	f.broods[b.mark] = b
	nudge(f.born)
	return b, nil
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// nextZombie finds a child that has ended and leaves it unreaped, so that its mark can still be read.
func nextZombie(options int) (pid int, err error) {
	var info unix.Siginfo
	err = unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOWAIT|unix.WALL|options, nil)
	// The child's id follows three ints, aligned as a pointer.
	const word = unsafe.Sizeof(uintptr(0))
	return int(*(*int32)(unsafe.Add(unsafe.Pointer(&info), (12+word-1)/word*word))), err
}

func (f *family) reapForever() {
	for {
		if _, err := nextZombie(0); err == unix.ECHILD {
			<-f.born
			continue
		}
		// One at a time, so that a flood of orphans can't keep the lock from the sampling that would stop it.
		f.mu.Lock()
		f.reapOne()
		f.mu.Unlock()
	}
}

func (f *family) reapOne() bool {
	pid, err := nextZombie(unix.WNOHANG)
	if err != nil || pid == 0 {
		return false
	}
	b := f.broods[markOf(pid)]
	var status unix.WaitStatus
	var usage unix.Rusage
	if _, err := unix.Wait4(pid, &status, unix.WALL, &usage); err != nil || b == nil {
		return true
	}
	b.spent.add(&usage)
	if pid == b.leader {
		b.leader, b.status = 0, status
		close(b.exited)
	}
	nudge(b.reaping)
	return true
}

// forget drops a brood that has ended, and calls idle if no other exec is running. None starts meanwhile.
func (b *brood) forget(idle func()) {
	f := b.family
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.broods, b.mark)
	if len(f.broods) == 0 {
		idle()
	}
}
