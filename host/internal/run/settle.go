package run

import (
	"encoding/json"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/journal"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Outcome is how a run ended.
type Outcome struct {
	Status   journal.Status
	ExitCode *int
	Limit    sdk.Limit
	// Reason says why it was lost or cancelled, or killed for something other than a plain budget.
	Reason string
	Value  json.RawMessage

	Wall, CPU     time.Duration
	PeakMemory    int64
	Leftovers     []string
	Facts         map[string]string
	TeardownError string

	// SpaceTaken is how much the data directory's free space fell meanwhile, whoever took it.
	SpaceTaken int64
	// WorkerFit is false if the worker must be killed.
	WorkerFit bool
}

func (r *Run) settle() Outcome {
	v := r.watch.end()
	orderly := r.broken == nil && (r.result != nil || r.refusal != nil)
	o := Outcome{
		Wall: r.watch.wall, CPU: time.Duration(r.result.GetCpuNanos()), PeakMemory: r.result.GetPeakMemoryBytes(),
		Leftovers: r.result.GetLeftovers(), Facts: r.result.GetFacts(), TeardownError: r.result.GetTeardownError(),
		SpaceTaken: r.watch.floor.taken(), WorkerFit: orderly && (v == nil || !v.atOnce),
	}

	// A guest that was quick enough to overspend between two samples has still overspent.
	var overspent sdk.Limit
	if gauge := r.watch.gauge; gauge != nil {
		overspent = gauge.Check(r.output.Load())
		o.CPU, o.PeakMemory = gauge.CPU, gauge.PeakMemory
		leftovers := gauge.Leftovers()
		o.Leftovers = append(o.Leftovers, leftovers...)
		o.WorkerFit = o.WorkerFit && len(leftovers) == 0 && overspent != sdk.LimitMemory
	}
	if r.Limits.Output > 0 && r.output.Load() > r.Limits.Output {
		overspent = sdk.LimitOutput
	}

	endedByItself := orderly && r.result != nil && r.result.ExitCode != nil
	switch {
	case v != nil && (!v.callerSlow || !endedByItself):
		o.Status, o.Limit, o.Reason = v.status, v.limit, v.reason
	case r.result.GetLimit() != "":
		o.Status, o.Limit = journal.Killed, sdk.Limit(r.result.GetLimit())
	case overspent != "":
		o.Status, o.Limit = journal.Killed, overspent
	case r.result == nil || r.broken != nil:
		o.Status, o.Reason = journal.Lost, r.whyBroken()
	case !endedByItself:
		o.Status, o.Reason, o.WorkerFit = journal.Lost, "broke the protocol: its result has no exit code", false
	default:
		o.Status, o.ExitCode, o.Value = journal.Failed, new(int(r.result.GetExitCode())), r.result.GetValueJson()
		if *o.ExitCode == 0 {
			o.Status = journal.Completed
		}
	}
	if o.Limit == sdk.LimitDisk && r.watch.floor.narrowed {
		o.Reason = r.watch.floor.reason()
	}
	return o
}
