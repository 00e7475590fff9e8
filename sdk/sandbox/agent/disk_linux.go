package agent

import (
	"io/fs"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/proc"
)

// witness is what shows how much a guest wrote to a file system. Each is worse than the one before.
type witness int

const (
	// dirtiedPages is the kernel's count of the pages that a process has dirtied on a block device.
	dirtiedPages witness = iota
	// writtenBytes is its count of all that a process has written, to pipes and sockets too.
	writtenBytes
	// livingWriters is that count under gVisor, which forgets it when the process ends.
	livingWriters
)

// disks are the file systems that guests can write to.
type disks struct {
	paths   []string
	devices []uint64
	witness witness
}

func (d *disks) add(path string, info fs.FileInfo) {
	device := uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // Not on every architecture.
	var stat unix.Statfs_t
	if slices.Contains(d.devices, device) || unix.Statfs(path, &stat) != nil {
		return
	}
	d.paths, d.devices = append(d.paths, path), append(d.devices, device)
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC:
	case unix.V9FS_MAGIC: // As gVisor shows every mount.
		d.witness = livingWriters
	default:
		d.witness = max(d.witness, writtenBytes)
	}
}

func (d *disks) free() []int64 {
	free := make([]int64, len(d.paths))
	for i, path := range d.paths {
		free[i], _ = proc.FreeSpace(path)
	}
	return free
}

// diskMeter counts what an exec adds as the lesser of how far free space has fallen and how much the exec has written.
// Neither would do alone: others write to the same disk, and a guest writes over its own files.
type diskMeter struct {
	disks *disks
	limit int64
	// mostFree is the highest that free space has been, so that what others delete gives the guest no room.
	mostFree []int64
	written  int64

	// Under livingWriters, unseen is how far free space fell while processes ended whose count is lost.
	unseen, lastFallen int64
	lastEnded          time.Duration
}

func newDiskMeter(disks *disks, limit int64) *diskMeter {
	return &diskMeter{disks: disks, limit: limit, mostFree: disks.free()}
}

func (m *diskMeter) fallen() (total int64) {
	for i, free := range m.disks.free() {
		m.mostFree[i] = max(m.mostFree[i], free)
		if m.disks.witness == livingWriters { // Mounts of one disk seem to be different ones.
			total = max(total, m.mostFree[i]-free)
		} else {
			total += m.mostFree[i] - free
		}
	}
	return total
}

func (m *diskMeter) over(pids []int, spent spent, usage proc.Usage) bool {
	fallen := m.fallen()
	if ended := spent.cpu + usage.ChildrenCPU; m.disks.witness == livingWriters {
		if ended != m.lastEnded {
			m.unseen += max(0, fallen-m.lastFallen)
		}
		m.lastEnded, m.lastFallen = ended, fallen
	}
	if fallen <= m.limit {
		return false
	}
	count := proc.Written
	if m.disks.witness == dirtiedPages {
		count = proc.Dirtied
	}
	m.written = max(m.written, m.unseen+spent.written+count(pids))
	return m.written > m.limit
}
