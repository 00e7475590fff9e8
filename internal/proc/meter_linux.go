package proc

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// CanMeasure reports whether this system tells a process's CPU time and memory.
const CanMeasure = true

// Meter measures one long-lived process exactly, and cheaply enough to do so around each short job.
type Meter struct {
	clock             int32
	status, clearRefs int
}

// NewMeter keeps the process's files open, so that a later process with the same id is never mistaken for it.
func NewMeter(pid int) (*Meter, error) {
	const scheduledTime = 2 // CPUCLOCK_SCHED, as clock_getcpuclockid(3) encodes it.
	status, err := unix.Open(path(pid, "status"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, errors.New("open " + path(pid, "status") + ": " + err.Error())
	}
	clearRefs, _ := unix.Open(path(pid, "clear_refs"), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	return &Meter{clock: int32(^pid<<3 | scheduledTime), status: status, clearRefs: clearRefs}, nil
}

// CPU returns the time that the process's threads have run, or zero once it has gone.
func (m *Meter) CPU() time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(m.clock, &spent)
	return time.Duration(spent.Nano())
}

// Memory returns the private resident bytes now, and at their highest since ResetPeak.
func (m *Meter) Memory() (now, peak int64) {
	var buf [2048]byte
	n, _ := unix.Pread(m.status, buf[:], 0)
	status := buf[:max(n, 0)]
	now = privateMemory(status)
	if m.clearRefs < 0 {
		return now, now
	}
	return now, max(now, (field(status, "\nVmHWM:")-field(status, "\nRssFile:"))<<10)
}

// ResetPeak starts a new peak from the present use.
func (m *Meter) ResetPeak() { _, _ = unix.Write(m.clearRefs, []byte("5")) }

// Close releases the files.
func (m *Meter) Close() {
	_ = unix.Close(m.status)
	_ = unix.Close(m.clearRefs)
}

var lastPID = sync.OnceValue(func() int {
	fd, _ := unix.Open("/proc/sys/kernel/ns_last_pid", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd
})

// LastID returns the id that the kernel last gave to any process or thread, or zero if it won't say. While that stays
// the same nothing has forked, which is far cheaper to learn than a list of descendants.
func LastID() int64 {
	var buf [16]byte
	n, _ := unix.Pread(lastPID(), buf[:], 0)
	return field(buf[:max(n, 0)], "")
}
