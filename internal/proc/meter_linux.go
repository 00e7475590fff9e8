package proc

import (
	"bytes"
	"fmt"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// CanMeasure reports whether this system tells a process's CPU time and memory.
const CanMeasure = true

// Meter measures one long-lived process exactly, and cheaply enough to do so around each short job.
type Meter struct {
	clock int32
	// A file that this kernel lacks is -1, and reads as empty.
	status, stat, io, clearRefs int
}

// NewMeter keeps the process's files open, so that a later process with the same id is never mistaken for it.
func NewMeter(pid int) (*Meter, error) {
	const scheduledTime = 2 // CPUCLOCK_SCHED, as clock_getcpuclockid(3) encodes it.
	m := &Meter{clock: int32(^pid<<3 | scheduledTime)}
	var err error
	if m.status, err = unix.Open(path(pid, "status"), unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return nil, fmt.Errorf("open %s: %w", path(pid, "status"), err)
	}
	m.stat, _ = unix.Open(path(pid, "stat"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	m.io, _ = unix.Open(path(pid, "io"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	m.clearRefs, _ = unix.Open(path(pid, "clear_refs"), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	return m, nil
}

func reread(fd int, buf []byte) []byte {
	n, _ := unix.Pread(fd, buf, 0)
	return buf[:max(n, 0)]
}

// ChildrenCPU returns the time of the children that the process has waited for.
func (m *Meter) ChildrenCPU() time.Duration {
	var buf [1024]byte
	return parseStat(reread(m.stat, buf[:])).childrenCPU
}

// Written is [Written] for this process.
func (m *Meter) Written() int64 {
	var buf [512]byte
	return written(reread(m.io, buf[:]))
}

// CPU returns the time that the process's threads have run, or zero once it has gone.
func (m *Meter) CPU() time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(m.clock, &spent)
	return time.Duration(spent.Nano())
}

// Status reads the process's state and memory.
func (m *Meter) Status() Status {
	var buf [4096]byte
	text := reread(m.status, buf[:])
	status := Status{Memory: privateMemory(text), Halted: halted(text)}
	status.Peak = status.Memory
	if m.clearRefs >= 0 {
		status.Peak = max(status.Memory, (field(text, "\nVmHWM:")-field(text, "\nRssFile:"))<<10)
	}
	return status
}

func halted(status []byte) bool {
	const halting = 1<<(unix.SIGKILL-1) | 1<<(unix.SIGSTOP-1)
	pending, _ := strconv.ParseUint(string(word(status, "\nShdPnd:")), 16, 64)
	state := word(status, "\nState:")
	return len(state) == 0 || bytes.ContainsAny(state, "TZX") || pending&halting != 0
}

// ResetPeak starts a new peak from the present use.
func (m *Meter) ResetPeak() { _, _ = unix.Write(m.clearRefs, []byte("5")) }

// Close releases the files.
func (m *Meter) Close() {
	for _, fd := range []int{m.status, m.stat, m.io, m.clearRefs} {
		_ = unix.Close(fd)
	}
}

var lastPID = sync.OnceValue(func() int {
	fd, _ := unix.Open("/proc/sys/kernel/ns_last_pid", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd
})

// LastID returns the id that the kernel last gave to any process or thread, or zero if it won't say. While that stays
// the same nothing has forked, which is far cheaper to learn than a list of descendants.
func LastID() int64 {
	var buf [16]byte
	return field(reread(lastPID(), buf[:]), "")
}
