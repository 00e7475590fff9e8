package agent

import (
	"fmt"
	"os/signal"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// shield protects the agent from guests, which run as the same user.
func shield() error {
	// Nobody may trace a process that is not dumpable, or reach its memory and descriptors through /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("refuse tracing: %w", err)
	}
	// A core dump would land in the workspace, or go to a handler outside the sandbox.
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return fmt.Errorf("turn core dumps off: %w", err)
	}
	unix.Umask(0o022)
	// No lane may run on the first thread: what is done to that one is done to the process.
	runtime.LockOSThread()
	return dropSignalHandlers()
}

// dropSignalHandlers leaves guests no signal to send. The kernel drops each one that process 1 has no handler for,
// but Go installs handlers for all, and most of them exit.
func dropSignalHandlers() error {
	const lastSignal, maskSize = 64, 8
	var defaultAction [4]uint64
	for number := unix.Signal(1); number <= lastSignal; number++ {
		// Go needs its handlers for the last two, and neither exits.
		if number == unix.SIGKILL || number == unix.SIGSTOP || number == unix.SIGURG || number == unix.SIGPIPE {
			continue
		}
		// Told this, Go no longer resets the handler in every fork, which under gVisor is much of a fork's cost.
		signal.Ignore(number)
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(number),
			uintptr(unsafe.Pointer(&defaultAction)), 0, maskSize, 0, 0)
		if errno != 0 {
			return fmt.Errorf("reset signal %d: %w", number, errno)
		}
	}
	return nil
}
