package host

import (
	"errors"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/fair"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// maxMemory leaves a quarter of the machine to the host itself, idle workers and the page cache, unless the config says.
func maxMemory(cfg *config.Config) int64 {
	if cfg.Server.MaxMemory > 0 {
		return cfg.Server.MaxMemory
	}
	return proc.MachineMemory() / 4 * 3
}

// memoryLimit is the exec's.
func (e *Execution) memoryLimit() int64 { return budget.Narrow(e.ceiling(), e.request.Limits).Memory }

// takeTurn waits until the exec's token is within its max_workers.
func (e *Execution) takeTurn() error {
	if e.scope == nil {
		return nil
	}
	if most := e.generation.config.Server.MaxMemory; most > 0 && e.memoryLimit() > most {
		return sdk.Refuse(sdk.CodeTooLarge, "the exec's memory limit of %s is above the server's max_memory of %s; ask for less",
			units.FormatSize(e.memoryLimit()), units.FormatSize(most))
	}
	return e.pass(&e.scope.workers, 1, "one of the token's workers")
}

// takeMemory reserves all that a token's exec may use. It comes after the worker, so that no exec in a pool's queue
// keeps memory from the other backends.
func (e *Execution) takeMemory() error {
	if e.scope == nil {
		return nil
	}
	return e.pass(&e.host.memory, e.memoryLimit(), "memory under the server's max_memory")
}

func (e *Execution) pass(gate *fair.Gate, amount int64, what string) error {
	claim := fair.Claim{Owner: e.scope.name, Key: e.request.Workspace, Amount: amount}
	err := gate.Take(e.ctx, claim, func() { e.progress("waiting for " + what) })
	if errors.Is(err, fair.ErrFull) {
		return sdk.RefuseForNow(sdk.CodeQueueFull,
			"the token %q has %d execs waiting for %s; try again later", e.scope.name, fair.MaxWaiting, what)
	}
	if err == nil {
		e.releases = append(e.releases, func() { gate.Give(amount) })
	}
	return err
}
