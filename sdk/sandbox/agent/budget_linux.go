package agent

import (
	"io/fs"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// budget measures one exec against its limits.
type budget struct {
	limits wire.Limits
	disks  disks
	group  *cgroup.Group
	before cgroup.Counters

	cpu        time.Duration
	peakMemory int64
	// sampledCPU is the last sample. It falls when a process ends that nobody waits for, and cpu must not.
	sampledCPU time.Duration
	written    int64
	mostFree   int64
}

func newBudget(limits wire.Limits, disks disks, group *cgroup.Group) *budget {
	b := &budget{limits: limits, disks: disks, group: group}
	if group != nil {
		b.before = group.Counters()
	}
	if limits.Disk > 0 {
		b.mostFree = disks.free()
	}
	return b
}

// check takes a sample, and names a limit that has been passed.
func (b *budget) check(pids []int, spent spent) (limit string) {
	usage := proc.Measure(pids)
	b.cpu += max(0, spent.cpu+usage.CPU-b.sampledCPU)
	b.sampledCPU = spent.cpu + usage.CPU
	if over(usage.Memory, b.limits.Memory) {
		// A page that forked processes share was counted for each. The exact figure is too slow to take every time.
		usage.Memory = proc.Proportional(pids)
	}
	b.peakMemory = max(b.peakMemory, usage.Memory)
	outOfMemory, tooMany := over(usage.Memory, b.limits.Memory), over(usage.Threads, b.limits.Processes)
	if b.group != nil {
		now := b.group.Counters()
		b.cpu = now.CPU - b.before.CPU
		outOfMemory, tooMany = now.OutOfMemory > b.before.OutOfMemory, now.Refused > b.before.Refused
	}
	switch {
	case tooMany:
		return wire.LimitProcesses
	case outOfMemory:
		return wire.LimitMemory
	case over(int64(b.cpu), int64(b.limits.CPU)):
		return wire.LimitCPU
	case b.limits.Disk > 0 && b.filledDisk(pids, spent):
		return wire.LimitDisk
	}
	return ""
}

func over(used, limit int64) bool { return limit > 0 && used > limit }

// filledDisk needs two witnesses. Free space also falls for others' writes, and a guest also writes over its own files.
func (b *budget) filledDisk(pids []int, spent spent) bool {
	free := b.disks.free()
	b.mostFree = max(b.mostFree, free)
	if b.mostFree-free <= b.limits.Disk && len(pids) > 0 {
		return false
	}
	count := proc.Dirtied
	if slices.ContainsFunc(b.disks, func(d disk) bool { return !d.countsPages }) {
		count = proc.Written
	}
	b.written = max(b.written, spent.written+count(pids))
	return min(b.written, b.mostFree-free) > b.limits.Disk
}

// disks are the file systems that guests can write to.
type disks []disk

type disk struct {
	path   string
	device uint64
	// countsPages says that the kernel books each page that a process dirties there, which leaves out pipes and sockets.
	countsPages bool
}

func (ds disks) with(path string, info fs.FileInfo) disks {
	device := uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // Not on every architecture.
	var stat unix.Statfs_t
	if slices.ContainsFunc(ds, func(d disk) bool { return d.device == device }) || unix.Statfs(path, &stat) != nil {
		return ds
	}
	booked := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC}
	return append(ds, disk{path, device, slices.Contains(booked, uint32(stat.Type))})
}

func (ds disks) free() (total int64) {
	for _, d := range ds {
		free, _ := proc.FreeSpace(d.path)
		total += free
	}
	return total
}
