package agent

import (
	"time"

	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// budget measures one exec against its limits.
type budget struct {
	limits wire.Limits
	disk   *diskMeter // Nil if there is no limit.
	group  *cgroup.Group
	before cgroup.Counters
	// oom is the whole sandbox's, so when that runs out of memory every exec in it does.
	oom       *cgroup.OOMCounter
	oomBefore int64

	cpu        time.Duration
	peakMemory int64
	// sampledCPU is the last sample. It falls when a process ends that nobody waits for, and cpu must not.
	sampledCPU time.Duration
}

func newBudget(limits wire.Limits, disks *disks, group *cgroup.Group, oom *cgroup.OOMCounter) *budget {
	b := &budget{limits: limits, group: group, oom: oom, oomBefore: oom.Kills()}
	if group != nil {
		b.before = group.Counters()
	}
	if limits.Disk > 0 {
		b.disk = newDiskMeter(disks, limits.Disk)
	}
	return b
}

// sampledProcesses is the limit on processes, or zero if the kernel holds it.
func (b *budget) sampledProcesses() int64 {
	if b.group != nil {
		return 0
	}
	return b.limits.Processes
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
	outOfMemory, tooMany := over(usage.Memory, b.limits.Memory), over(max(usage.Threads, int64(len(pids))), b.limits.Processes)
	if b.group != nil {
		now := b.group.Counters()
		b.cpu = now.CPU - b.before.CPU
		outOfMemory, tooMany = now.OutOfMemory > b.before.OutOfMemory, now.Refused > b.before.Refused
	}
	switch {
	case tooMany:
		return wire.LimitProcesses
	case outOfMemory || b.oom.Kills() > b.oomBefore:
		return wire.LimitMemory
	case over(int64(b.cpu), int64(b.limits.CPU)):
		return wire.LimitCPU
	case b.disk != nil && b.disk.over(pids, spent, usage):
		return wire.LimitDisk
	}
	return ""
}

func over(used, limit int64) bool { return limit > 0 && used > limit }
