package agent

import (
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// keeperMark is no brood's.
const keeperMark = firstMark

// keeper is the first process of a cell. It mounts the cell's /proc and reaps its orphans, and its death ends all in it.
// It is a fork of the agent that runs no program, since starting one would cost more than all the rest of a cell.
type keeper struct {
	// reports is a pipe that holds the usage of each process that it has reaped.
	reports int
	kill    func()
}

// keeperState is all that the fork may touch: it has no runtime, so it can't allocate or grow its stack. It must
// lie on the stack, and point only at constants.
type keeperState struct {
	reports        uintptr
	kind, target   *byte
	outcome        syscall.Errno
	usage          unix.Rusage
	childSignal    uint64
	capsHeader     unix.CapUserHeader
	noCapabilities [2]unix.CapUserData
}

// startKeeper runs on a thread whose children get a new PID namespace. It returns once /proc shows that namespace.
func (f *family) startKeeper() (*keeper, error) {
	ends, err := pipe()
	if err != nil {
		return nil, err
	}
	pid, err := f.forkKeeper(&keeperState{
		reports: uintptr(ends[1]), kind: unsafe.StringData("proc\x00"), target: unsafe.StringData("/proc\x00"),
		childSignal: 1 << (unix.SIGCHLD - 1), capsHeader: unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3},
	})
	closeAll(ends[1])
	if err != nil {
		closeAll(ends[0])
		return nil, os.NewSyscallError("fork", err)
	}
	k := &keeper{reports: ends[0], kill: sync.OnceFunc(func() { _ = unix.Kill(pid, unix.SIGKILL) })}
	outcome := unix.ESRCH // Unless it lives to say otherwise.
	if receive(k.reports, &outcome); outcome != 0 {
		k.close()
		return nil, fmt.Errorf("mount /proc: %w", outcome)
	}
	_, _ = unix.FcntlInt(uintptr(k.reports), unix.F_SETFL, unix.O_NONBLOCK)
	return k, nil
}

// receive reads a value that the keeper wrote whole, and reports whether there was one.
func receive[T any](pipe int, value *T) bool {
	for {
		n, err := unix.Read(pipe, unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value)))
		if err != unix.EINTR {
			return n > 0
		}
	}
}

func (f *family) forkKeeper(state *keeperState) (int, error) {
	// The fork inherits the mask, so no handler of Go's ever runs in it.
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := unix.Setrlimit(markResource, &unix.Rlimit{Cur: keeperMark, Max: unix.RLIM_INFINITY}); err != nil {
		return 0, err
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return 0, err
	}
	pid, errno := state.fork(uintptr(os.Getpagesize()))
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	if errno != 0 {
		return 0, errno
	}
	nudge(f.born)
	return int(pid), nil
}

// fork returns only in the agent. Of the heap, it gives the keeper only the pages around s, which hold these frames: the
// agent would otherwise have to copy every page that it next wrote to.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (s *keeperState) fork(page uintptr) (pid uintptr, errno syscall.Errno) {
	const inert, maskSize, anyChild = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC, 8, ^uintptr(0)
	const arenaSize = 64 << 20 // Go's heap comes in these, aligned. A second one is merely copied.
	here := uintptr(unsafe.Pointer(s))
	arena, frames := here&^(arenaSize-1), here&^(page-1)-page
	_, _, _ = syscall.RawSyscall(unix.SYS_MADVISE, arena, arenaSize, unix.MADV_DONTFORK)
	_, _, _ = syscall.RawSyscall(unix.SYS_MADVISE, frames, 3*page, unix.MADV_DOFORK)
	if pid, _, errno = syscall.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0); pid != 0 || errno != 0 {
		_, _, _ = syscall.RawSyscall(unix.SYS_MADVISE, arena, arenaSize, unix.MADV_DOFORK)
		return pid, errno
	}
	_, _, _ = syscall.RawSyscall(unix.SYS_CLOSE_RANGE, 0, s.reports-1, 0)
	_, _, _ = syscall.RawSyscall(unix.SYS_CLOSE_RANGE, s.reports+1, math.MaxUint32, 0)
	_, _, s.outcome = syscall.RawSyscall6(unix.SYS_MOUNT, uintptr(unsafe.Pointer(s.kind)), uintptr(unsafe.Pointer(s.target)),
		uintptr(unsafe.Pointer(s.kind)), inert, 0, 0)
	if s.outcome == 0 {
		_, _, s.outcome = syscall.RawSyscall(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&s.capsHeader)),
			uintptr(unsafe.Pointer(&s.noCapabilities)), 0)
	}
	_, _, _ = syscall.RawSyscall(unix.SYS_WRITE, s.reports, uintptr(unsafe.Pointer(&s.outcome)), unsafe.Sizeof(s.outcome))
	for {
		_, _, errno = syscall.RawSyscall6(unix.SYS_WAIT4, anyChild, 0, unix.WALL, uintptr(unsafe.Pointer(&s.usage)), 0, 0)
		if errno == 0 {
			_, _, _ = syscall.RawSyscall(unix.SYS_WRITE, s.reports, uintptr(unsafe.Pointer(&s.usage)), unsafe.Sizeof(s.usage))
		} else {
			_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&s.childSignal)), 0, 0, maskSize, 0, 0)
		}
	}
}

// collect adds what the processes used that it has reaped since the last call.
func (k *keeper) collect(total *spent) {
	for usage := new(unix.Rusage); receive(k.reports, usage); {
		total.add(usage)
	}
}

func (k *keeper) close() {
	k.kill()
	closeAll(k.reports)
}
