// Package budget works out an exec's limits and how each is held, and measures a worker against them from outside.
package budget

import (
	"strconv"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Field returns where a limit is kept. A time is in nanoseconds.
func Field(limits *sdk.Limits, limit sdk.Limit) *int64 {
	switch limit {
	case sdk.LimitTimeout:
		return (*int64)(&limits.Timeout)
	case sdk.LimitCPU:
		return (*int64)(&limits.CPU)
	case sdk.LimitMemory:
		return &limits.Memory
	case sdk.LimitOutput:
		return &limits.Output
	case sdk.LimitDisk:
		return &limits.Disk
	case sdk.LimitProcesses:
		return &limits.Processes
	default:
		return nil
	}
}

// IsTime reports whether a limit is a duration.
func IsTime(limit sdk.Limit) bool { return limit == sdk.LimitTimeout || limit == sdk.LimitCPU }

// Format writes a limit's value as a person would type it.
func Format(limit sdk.Limit, value int64) string {
	switch {
	case IsTime(limit):
		return units.FormatDuration(time.Duration(value))
	case limit == sdk.LimitProcesses:
		return strconv.FormatInt(value, 10)
	default:
		return units.FormatSize(value)
	}
}

// Narrow returns the least of each of the backend's limits and those that the request sets.
func Narrow(backend, request sdk.Limits) sdk.Limits {
	for _, limit := range sdk.AllLimits() {
		if asked, effective := *Field(&request, limit), Field(&backend, limit); asked > 0 {
			*effective = min(*effective, asked)
		}
	}
	return backend
}

// Enforcement says how a limit is held for a plugin on this machine.
func Enforcement(d *sdk.Descriptor, limit sdk.Limit) sdk.Enforcement {
	return system{proc.CanMeasure, proc.CanList}.enforcement(d, limit)
}

// system is what the host can learn about a worker from outside.
type system struct {
	canMeasure bool
	canList    func() bool
}

func (s system) enforcement(d *sdk.Descriptor, limit sdk.Limit) sdk.Enforcement {
	switch declared := d.Limits[limit]; {
	case limit == sdk.LimitTimeout || limit == sdk.LimitOutput:
		return sdk.Hard
	case declared == sdk.Hard || declared == sdk.Sampled:
		return declared
	case d.Supervises || !s.canMeasure:
		return sdk.NotEnforced
	case mayFork(d) && !s.canList():
		return sdk.NotEnforced
	default:
		return sdk.Sampled
	}
}

func mayFork(d *sdk.Descriptor) bool {
	native := d.Capabilities.Security.Native
	return native == nil || *native || d.Limits[sdk.LimitProcesses] == ""
}
