//go:build !linux

package proc

import (
	"os"
	"time"
)

// CanMeasure reports whether this system tells a process's CPU time and memory.
const CanMeasure = false

// CanList reports whether Descendants works.
func CanList() bool { return false }

// Descendants finds none on this system.
func Descendants(int) []int { return nil }

// KillTree ends only pid itself on this system.
func KillTree(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill()
	}
}

// Measure finds nothing on this system.
func Measure([]int) Usage { return Usage{} }

// Written finds nothing on this system.
func Written([]int) int64 { return 0 }

// Name finds nothing on this system.
func Name(int) string { return "" }

// SeccompFilters is unknown on this system.
func SeccompFilters(int) (count int64, known bool) { return 0, false }

// LastID is unknown on this system.
func LastID() int64 { return 0 }

// Meter reads zero on this system.
type Meter struct{}

// NewMeter returns a meter that reads zero.
func NewMeter(int) (*Meter, error) { return &Meter{}, nil }

// CPU returns zero.
func (*Meter) CPU() time.Duration { return 0 }

// ChildrenCPU returns zero.
func (*Meter) ChildrenCPU() time.Duration { return 0 }

// Written returns zero.
func (*Meter) Written() int64 { return 0 }

// Memory returns zero.
func (*Meter) Memory() int64 { return 0 }

// Peak returns zero.
func (*Meter) Peak() int64 { return 0 }

// Halted can't tell.
func (*Meter) Halted() bool { return false }

// ResetPeak does nothing.
func (*Meter) ResetPeak() {}

// Close does nothing.
func (*Meter) Close() {}

// MachineMemory is zero, for unknown, on this system.
func MachineMemory() int64 { return 0 }
