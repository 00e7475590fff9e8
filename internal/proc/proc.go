// Package proc measures and ends trees of processes from outside them. It imports nothing that would keep a binary
// from being static.
package proc

import "time"

// Usage is what some processes have used.
type Usage struct {
	// CPU includes the children that they have waited for. It moves in ticks of 10 ms.
	CPU time.Duration
	// ChildrenCPU is those children's part.
	ChildrenCPU time.Duration
	// Memory is resident and not backed by a file, in bytes.
	Memory int64
	// Processes counts those that have not ended, and Threads all of theirs.
	Processes, Threads int64
}
