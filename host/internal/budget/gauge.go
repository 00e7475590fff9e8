package budget

import (
	"time"

	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// timeToPeak is too little processor time to fill more than a few MiB and give them back.
const timeToPeak = time.Millisecond

// Gauge measures one exec on a worker that it has to itself. It is not safe for concurrent use.
type Gauge struct {
	worker *worker.Worker
	limits sdk.Limits
	forks  bool
	// dirs are where the guest can write, if the plugin does not count that itself.
	dirs []string

	lastID     int64
	tree       []int
	startCPU   time.Duration
	startWrite int64
	startFree  []int64

	// CPU and PeakMemory are as of the last Check.
	CPU        time.Duration
	PeakMemory int64
}

// NewGauge starts measuring.
func NewGauge(w *worker.Worker, d *sdk.Descriptor, limits sdk.Limits, writable []string) *Gauge {
	g := &Gauge{worker: w, limits: limits, forks: mayFork(d)}
	if g.forks {
		g.lastID, g.tree = proc.LastID(), w.Helpers()
	}
	if d.Limits[sdk.LimitDisk] == "" {
		g.dirs, g.startWrite = writable, g.written()
		for _, dir := range g.dirs {
			free, _ := proc.FreeSpace(dir)
			g.startFree = append(g.startFree, free)
		}
	}
	w.Meter.ResetPeak()
	g.startCPU = w.Meter.CPU() + g.treeUsage().CPU
	return g
}

// Check takes a sample, and returns the limit that the exec has gone over, if any. Output is how much it has printed.
func (g *Gauge) Check(output int64) sdk.Limit {
	if g.forks {
		// A process can move to another group without forking, so while there is any, look again.
		if id := proc.LastID(); id == 0 || id != g.lastID || len(g.worker.Guests(g.tree)) > 0 {
			g.lastID, g.tree = id, g.worker.Descendants()
		}
	}
	meter, tree := g.worker.Meter, g.treeUsage()
	g.CPU = max(g.CPU, meter.CPU()+tree.CPU-g.startCPU)
	g.PeakMemory = max(g.PeakMemory, meter.Memory()+tree.Memory)
	if g.CPU > timeToPeak {
		g.PeakMemory = max(g.PeakMemory, meter.Peak())
	}
	switch {
	case tree.Processes-int64(len(g.worker.Helpers())) > g.limits.Processes:
		return sdk.LimitProcesses
	case g.PeakMemory > g.limits.Memory:
		return sdk.LimitMemory
	case g.CPU > g.limits.CPU:
		return sdk.LimitCPU
	case g.overDisk(output):
		return sdk.LimitDisk
	default:
		return ""
	}
}

// treeUsage is that of all below the worker, living or waited for.
func (g *Gauge) treeUsage() proc.Usage {
	if !g.forks {
		return proc.Usage{}
	}
	usage := proc.Measure(g.tree)
	usage.CPU += g.worker.Meter.ChildrenCPU()
	return usage
}

// overDisk wants two upper bounds to agree, since each alone could blame the innocent: the guest may have written
// that much and removed it again, and someone else may have taken the space.
func (g *Gauge) overDisk(output int64) bool {
	if len(g.dirs) == 0 || g.written()-g.startWrite-output <= g.limits.Disk {
		return false
	}
	for i, dir := range g.dirs {
		if free, err := proc.FreeSpace(dir); err == nil && g.startFree[i]-free > g.limits.Disk {
			return true
		}
	}
	return false
}

func (g *Gauge) written() int64 { return g.worker.Meter.Written() + proc.Written(g.tree) }

// Leftovers names the processes that the exec had started and that were still there at the last Check. A zombie has
// a name too, so that it costs its worker's life rather than piling up.
func (g *Gauge) Leftovers() (names []string) {
	for _, pid := range g.worker.Guests(g.tree) {
		if name := proc.Name(pid); name != "" {
			names = append(names, name)
		}
	}
	return names
}
