package proc

import (
	"bytes"
	"time"
)

// tick is USER_HZ, which is 100 on every architecture that Go runs on.
const tick = 10 * time.Millisecond

// Measure adds up what the processes have used. One that has gone adds nothing.
func Measure(pids []int) Usage {
	var total Usage
	for _, pid := range pids {
		stat := parseStat(read(path(pid, "stat")))
		total.CPU += stat.ownCPU + stat.childrenCPU
		if stat.running {
			total.Processes++
			total.Memory += privateMemory(read(path(pid, "status")))
		}
	}
	return total
}

type stat struct {
	ownCPU, childrenCPU time.Duration
	running             bool
}

func parseStat(text []byte) stat {
	// The fields of /proc/PID/stat, counted from the one after the command's name.
	const state, ownTimes, childrenTimes, threads = 0, 11, 13, 17
	fields := bytes.SplitN(bytes.TrimSpace(text[bytes.LastIndexByte(text, ')')+1:]), []byte(" "), threads+2)
	if len(fields) <= threads {
		return stat{}
	}
	times := func(at int) time.Duration { return time.Duration(number(fields[at])+number(fields[at+1])) * tick }
	// A process whose first thread has ended shows as a zombie while the others run on.
	return stat{times(ownTimes), times(childrenTimes), string(fields[state]) != "Z" || number(fields[threads]) > 1}
}

func privateMemory(status []byte) int64 {
	return (field(status, "\nRssAnon:") + field(status, "\nRssShmem:")) << 10
}

// Written returns how many bytes the processes, and the children that they have waited for, have sent to files or
// other descriptors. That is at least what they added to any disk, short of reserving space with fallocate.
func Written(pids []int) (total int64) {
	for _, pid := range pids {
		total += written(read(path(pid, "io")))
	}
	return total
}

func written(counters []byte) int64 {
	return max(field(counters, "wchar:"), field(counters, "\nwrite_bytes:"))
}

// Name returns a process's command, as ps shows it.
func Name(pid int) string { return string(bytes.TrimSpace(read(path(pid, "comm")))) }
