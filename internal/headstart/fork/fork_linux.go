package fork

import "syscall"

// Begin starts the copy as any worker is started: in a session of its own, to die with its host. It must be called from an init
// function, which runs on the thread that never ends.
func Begin() {
	var started Copy
	var theirs [3]uintptr
	for i := range theirs {
		var ends [2]int
		if syscall.Pipe2(ends[:], syscall.O_CLOEXEC) != nil {
			return
		}
		if i == 0 {
			ends[0], ends[1] = ends[1], ends[0]
		}
		started.Streams[i], theirs[i] = ends[0], uintptr(ends[1])
		defer syscall.Close(ends[1])           //nolint:errcheck // Nothing was written to it.
		_ = syscall.SetNonblock(ends[0], true) // It fails only for a bad descriptor.
	}
	var err error
	started.PID, err = syscall.ForkExec(Command, []string{Title}, &syscall.ProcAttr{
		Dir: "/", Files: theirs[:], Sys: &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err == nil {
		Started = &started
	}
}
