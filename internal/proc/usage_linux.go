package proc

import (
	"bytes"
	"os"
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
		total.ChildrenCPU += stat.childrenCPU
		if stat.running {
			total.Processes++
			total.Threads += stat.threads
			total.Memory += residentMemory(pid)
		}
	}
	return total
}

type stat struct {
	ownCPU, childrenCPU time.Duration
	threads             int64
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
	count := number(fields[threads])
	return stat{times(ownTimes), times(childrenTimes), count, string(fields[state]) != "Z" || count > 1}
}

// residentMemory asks another thread if the first has ended, since that one no longer shows any.
func residentMemory(pid int) int64 {
	if memory := privateMemory(read(path(pid, "status"))); memory > 0 {
		return memory
	}
	threads, _ := os.ReadDir(path(pid, "task"))
	for _, thread := range threads {
		if memory := privateMemory(read(path(pid, "task/"+thread.Name()+"/status"))); memory > 0 {
			return memory
		}
	}
	return 0
}

func privateMemory(status []byte) int64 {
	if !bytes.Contains(status, []byte("\nRssAnon:")) {
		return field(status, "\nVmRSS:") << 10 // All that gVisor tells.
	}
	return (field(status, "\nRssAnon:") + field(status, "\nRssShmem:")) << 10
}

// Written returns how many bytes the processes, and the children that they have waited for, have sent to files or
// other descriptors. That is at least what they added to any disk, short of reserving space with fallocate.
func Written(pids []int) int64 { return sumCounters(pids, written) }

// Dirtied is Written for a file system on a block device, where the kernel can leave out pipes and sockets.
func Dirtied(pids []int) int64 { return sumCounters(pids, dirtied) }

func written(counters []byte) int64 { return max(field(counters, "wchar:"), dirtied(counters)) }
func dirtied(counters []byte) int64 { return field(counters, "\nwrite_bytes:") }

func sumCounters(pids []int, count func(counters []byte) int64) (total int64) {
	for _, pid := range pids {
		counters := read(path(pid, "io"))
		if counters == nil && residentMemory(pid) > 0 {
			return 1 << 60 // It lives and hides its counters, so it may have written anything.
		}
		total += count(counters)
	}
	return total
}

// Proportional is Usage.Memory with each page that the processes share counted once. It reads their page tables.
func Proportional(pids []int) (total int64) {
	for _, pid := range pids {
		if pages := read(path(pid, "smaps_rollup")); bytes.Contains(pages, []byte("\nPss_Anon:")) {
			total += (field(pages, "\nPss_Anon:") + field(pages, "\nPss_Shmem:")) << 10
		} else {
			total += residentMemory(pid)
		}
	}
	return total
}

// Name returns a process's command, as ps shows it.
func Name(pid int) string { return string(bytes.TrimSpace(read(path(pid, "comm")))) }

// SeccompFilters returns how many filters a process is under, if the kernel says.
func SeccompFilters(pid int) (count int64, known bool) {
	filters := word(read(path(pid, "status")), "\nSeccomp_filters:")
	return number(filters), len(filters) > 0
}
