package headstart

import "syscall"

// workerAttributes are those of any worker: a session of its own, and death with its host.
func workerAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
