package sdk

import "time"

// Limits are the budgets of one exec. Zero means that none is set.
type Limits struct {
	Timeout time.Duration
	CPU     time.Duration
	// Memory is in bytes of private resident memory.
	Memory int64
	// Output is in bytes of standard output, standard error and value together.
	Output int64
	// Disk is in bytes that the exec may add to its mounts.
	Disk int64
	// Processes is how many may run at once.
	Processes int64
}

// Limit names one budget.
type Limit string

// The budgets.
const (
	LimitTimeout   Limit = "timeout"
	LimitCPU       Limit = "cpu"
	LimitMemory    Limit = "memory"
	LimitOutput    Limit = "output"
	LimitDisk      Limit = "disk"
	LimitProcesses Limit = "processes"
)

// AllLimits lists the budgets in the order that they are shown.
func AllLimits() []Limit {
	return []Limit{LimitTimeout, LimitCPU, LimitMemory, LimitOutput, LimitDisk, LimitProcesses}
}

// Enforcement says how a limit is held.
type Enforcement string

// The ways to hold a limit.
const (
	// Hard is never overshot.
	Hard Enforcement = "hard"
	// Sampled may be overshot by what a guest does in one poll.
	Sampled Enforcement = "sampled"
	// NotEnforced is not held at all.
	NotEnforced Enforcement = "none"
)
