package worker

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// spawner runs on a thread that never ends, because Pdeathsig fires when the thread that forked does.
var spawner = sync.OnceValue(func() chan<- func() {
	jobs := make(chan func())
	go func() {
		runtime.LockOSThread()
		for job := range jobs {
			job()
		}
	}()
	return jobs
})

func spawn(cmd *exec.Cmd) error {
	// A session of its own keeps the worker from the terminal and from its Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	spawner() <- func() { started <- cmd.Start() }
	return <-started
}

// awaitExit returns while the process is still a zombie, which keeps its id from being reused until finish is called.
func awaitExit(process *os.Process) (finish func() *os.ProcessState) {
	for {
		var info unix.Siginfo
		if unix.Waitid(unix.P_PID, process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil) != unix.EINTR {
			return func() *os.ProcessState { state, _ := process.Wait(); return state }
		}
	}
}

// groups ends process groups when the host does, however it does, and with no help from them.
//
// Each group has a tripwire: a pipe that the host holds both ends of, set to send SIGKILL to the group on any event.
// Nothing is ever written to it, so the only event is the closing of an end. The kernel holds the group itself rather
// than its number, so a later group with the same number is safe.
type groups struct {
	tripwires map[int][2]int
}

// maxGroups bounds the descriptors that one worker can cost.
const maxGroups = 64

func (g *groups) add(group int) error {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return fmt.Errorf("make a tripwire: %w", err)
	}
	if g.tripwires == nil {
		g.tripwires = map[int][2]int{}
	}
	g.tripwires[group] = ends
	for _, end := range ends {
		_, errOwner := unix.FcntlInt(uintptr(end), unix.F_SETOWN, -group)
		_, errSignal := unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, errAsync := unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
		if err := errors.Join(errOwner, errSignal, errAsync); err != nil {
			return fmt.Errorf("set a tripwire: %w", err)
		}
	}
	return nil
}

// follow adds the groups that the worker's descendants have moved to, and drops those that have emptied.
func (g *groups) follow(leader int, descendants []int) {
	for group := range g.tripwires {
		if group != leader && unix.Kill(-group, 0) == unix.ESRCH {
			g.trip(group)
		}
	}
	for _, pid := range descendants {
		group, err := unix.Getpgid(pid)
		if _, known := g.tripwires[group]; err == nil && !known && len(g.tripwires) < maxGroups {
			_ = g.add(group) // It fails for a group that has just ended.
		}
	}
}

func (g *groups) trip(group int) {
	for _, end := range g.tripwires[group] {
		_ = unix.Close(end)
	}
	delete(g.tripwires, group)
}

func (g *groups) kill() {
	for group := range g.tripwires {
		g.trip(group)
	}
}

// shortPath returns a name for dir that leaves room for a socket's path below it, valid until done is called.
func shortPath(dir string) (path string, done func(), err error) {
	if len(dir) <= maxSocketRoot {
		return dir, func() {}, nil
	}
	file, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()), func() { _ = file.Close() }, nil
}

// peerID returns the id of the process that listens at the other end of a Unix socket.
func peerID(conn net.Conn) (pid int) {
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // Without an id there is no meter, which is reported.
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}
