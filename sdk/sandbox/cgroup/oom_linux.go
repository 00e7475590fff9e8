package cgroup

import "golang.org/x/sys/unix"

// oomKills labels the count in the files of both versions.
const oomKills = "\noom_kill "

// OOMCounter counts the processes that the kernel has killed because a whole container was at its memory limit.
type OOMCounter struct{ fd int }

// OpenOOMCounter returns that of the container that this process is in, or nil if its runtime shows none.
func OpenOOMCounter() *OOMCounter {
	for _, name := range []string{mountPoint + "/memory.events", mountPoint + "/memory/memory.oom_control"} {
		if fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
			return &OOMCounter{fd}
		}
	}
	return nil
}

// Kills is zero for a nil counter.
func (c *OOMCounter) Kills() int64 {
	if c == nil {
		return 0
	}
	return count(c.fd, oomKills)
}
