package engine

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
)

// discard gives the whole pages of a block back to the system. Their content is lost.
func discard(block, size uintptr) { advise(block, size, unix.MADV_DONTNEED) }

// adviseHuge spares a large buffer most of its page faults.
func adviseHuge(block, size uintptr) { advise(block, size, unix.MADV_HUGEPAGE) }

func advise(block, size uintptr, advice int) {
	mask := uintptr(os.Getpagesize() - 1)
	start, end := (block+mask)&^mask, (block+size)&^mask
	_ = unix.Madvise(sliceAt[byte](start, int(end-start)), advice) // It is only advice.
}

var setZone sync.Once

// useUTC keeps the machine's time zone from guests, by setting TZ for the whole worker.
func useUTC(tls *libc.TLS) {
	setZone.Do(func() {
		if setting, err := libc.CString("TZ=UTC0"); err == nil {
			libc.Xputenv(tls, setting)
		}
	})
}
