package proc

import (
	"bytes"
	"time"
)

// tick is USER_HZ, which is 100 on every architecture that Go runs on.
const tick = 10 * time.Millisecond

// Measure adds up what the processes have used. One that has gone adds nothing.
func Measure(pids []int) Usage {
	// Fields of /proc/PID/stat, counted from the one after the command's name.
	const state, firstTime, lastTime, threads = 0, 11, 14, 17
	var total Usage
	for _, pid := range pids {
		stat := read(path(pid, "stat"))
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= threads {
			continue
		}
		for _, ticks := range fields[firstTime : lastTime+1] {
			total.CPU += time.Duration(number(ticks)) * tick
		}
		// A process whose first thread has ended shows as a zombie while the others run on.
		if string(fields[state]) != "Z" || number(fields[threads]) > 1 {
			total.Processes++
			total.Memory += privateMemory(read(path(pid, "status")))
		}
	}
	return total
}

func privateMemory(status []byte) int64 {
	return (field(status, "\nRssAnon:") + field(status, "\nRssShmem:")) << 10
}

// Written returns how many bytes the processes, and the children that they have waited for, have sent to files or
// other descriptors. That is at least what they added to any disk, short of reserving space with fallocate.
func Written(pids []int) (total int64) {
	for _, pid := range pids {
		counters := read(path(pid, "io"))
		total += max(field(counters, "wchar:"), field(counters, "\nwrite_bytes:"))
	}
	return total
}

// Name returns a process's command, as ps shows it.
func Name(pid int) string { return string(bytes.TrimSpace(read(path(pid, "comm")))) }
