package agent

import (
	"cmp"
	"runtime"

	"golang.org/x/sys/unix"
)

// The backstop makes forks fail a little above the limits, so that a fork bomb can't starve the sampling that will end
// it. It is RLIMIT_NPROC, which the kernel compares with all of the sandbox's processes and threads. So each guest's is
// the sum of the limits of all the execs that are running.

// raiseBackstop makes room for a new brood in the others, and sets the limit that its first process inherits. The
// caller holds mu, and calls restore once it has forked.
func (f *family) raiseBackstop(newcomer *brood) (restore func()) {
	var own unix.Rlimit
	if !f.backstop || unix.Getrlimit(unix.RLIMIT_NPROC, &own) != nil {
		return func() {}
	}
	const slack, unlimited = 16, 1 << 22
	threads, _ := runtime.ThreadCreateProfile(nil)
	room := func(b *brood) uint64 {
		return uint64(cmp.Or(b.most, unlimited)) + slack
	}
	sum := uint64(threads) + room(newcomer)
	for _, b := range f.broods {
		sum += room(b)
	}
	limit := unix.Rlimit{Cur: min(sum, own.Cur), Max: own.Max}
	newcomer.backstop = limit.Cur
	for _, b := range f.broods {
		if b.backstop < limit.Cur {
			b.backstop = limit.Cur
			// A child that is forked meanwhile may inherit the old limit.
			for range 8 {
				if !b.setBackstop(limit) {
					break
				}
			}
		}
	}
	_ = unix.Setrlimit(unix.RLIMIT_NPROC, &limit)
	return func() { _ = unix.Setrlimit(unix.RLIMIT_NPROC, &own) }
}

// setBackstop reports whether it changed any process's.
func (b *brood) setBackstop(limit unix.Rlimit) (changed bool) {
	for _, pid := range everyone() {
		var old unix.Rlimit
		if markOf(pid) == b.mark && unix.Prlimit(pid, unix.RLIMIT_NPROC, &limit, &old) == nil && old != limit {
			changed = true
		}
	}
	return changed
}
