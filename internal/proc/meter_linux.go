package proc

import (
	"bytes"
	"fmt"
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
	status, stat, statm, io, clearRefs int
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
	m.statm, _ = unix.Open(path(pid, "statm"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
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

// Memory returns the resident bytes that the process shares with no other. It costs a fifth of what Peak does.
func (m *Meter) Memory() int64 {
	const resident, shared = 1, 2
	var buf [128]byte
	pages := reread(m.statm, buf[:])
	return (number(nthWord(pages, resident)) - number(nthWord(pages, shared))) * int64(unix.Getpagesize())
}

// Peak returns the highest that the process's memory, as in Usage, has been since ResetPeak.
func (m *Meter) Peak() int64 {
	var buf [4096]byte
	status := reread(m.status, buf[:])
	if m.clearRefs < 0 {
		return privateMemory(status)
	}
	return max(privateMemory(status), (field(status, "\nVmHWM:")-field(status, "\nRssFile:"))<<10)
}

// Halted reports whether the process is stopped or has ended, or has been killed and is about to.
func (m *Meter) Halted() bool {
	// The fields of /proc/PID/stat, counted from the one after the command's name.
	const state, flags, pending = 0, 6, 28
	const exiting, signalled = 0x4, 0x400 // PF_EXITING and PF_SIGNALED.
	var buf [1024]byte
	stat := reread(m.stat, buf[:])
	fields := bytes.TrimLeft(stat[bytes.LastIndexByte(stat, ')')+1:], " ")
	return len(fields) == 0 || bytes.ContainsAny(nthWord(fields, state), "TZX") ||
		number(nthWord(fields, flags))&(exiting|signalled) != 0 || number(nthWord(fields, pending))&(1<<(unix.SIGKILL-1)) != 0
}

func nthWord(words []byte, n int) (word []byte) {
	for ; n >= 0; n-- {
		word, words, _ = bytes.Cut(words, []byte(" "))
	}
	return word
}

// ResetPeak starts a new peak from the present use.
func (m *Meter) ResetPeak() { _, _ = unix.Write(m.clearRefs, []byte("5")) }

// Close releases the files.
func (m *Meter) Close() {
	for _, fd := range []int{m.status, m.stat, m.statm, m.io, m.clearRefs} {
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
