package host

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/route"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// route chooses the backend, and checks that it can do what the request asks.
func (e *Execution) route() error {
	ctx, req := e.ctx, &e.request
	i, err := route.Choose(e.host.candidates(ctx), route.Query{Backend: req.Backend, Kind: req.Kind, Require: req.Require})
	if err != nil {
		return err
	}
	b := e.host.backends[i]
	e.backend, e.descriptor = b, b.descriptor.Load()

	if len(req.Input) > 0 && !e.descriptor.Callable {
		return sdk.Refuse(sdk.CodeNotCallable,
			"backend %q takes no input; pass the data on standard input, or use a callable backend such as a module's", b.ID)
	}
	for _, limit := range sdk.AllLimits() {
		if *budget.Field(&req.Limits, limit) > 0 && budget.Enforcement(e.descriptor, limit) == sdk.NotEnforced {
			return sdk.Refuse(sdk.CodeLimitNotEnforced,
				"backend %q can't hold a %s limit on this machine; leave the limit out or use another backend", b.ID, limit)
		}
	}
	problem, err := b.problem(ctx, false)
	if problem != nil {
		message := fmt.Sprintf("backend %q can't work here: %s", b.ID, problem.Cause)
		if problem.Remedy != "" {
			message += "; " + problem.Remedy
		}
		return &Refusal{Code: sdk.CodeUnavailable, Message: message}
	}
	return err
}

// admit takes the workspace and any capacity, and settles what the guest will see and may add.
func (e *Execution) admit() (err error) {
	h, req := e.host, &e.request
	if e.storage, err = h.storage(); err != nil {
		return err
	}
	if req.Dir != "" || len(e.backend.Mounts) > 0 {
		if err := h.learnHostPaths(e.ctx); err != nil {
			return err
		}
	}
	e.workspace, err = e.storage.Hold(e.ctx, catalog.Ref{Name: req.Workspace, Dir: req.Dir}, storage.How{Create: true, Alone: req.Atomic})
	if err != nil {
		return err
	}
	if err := e.takeCapacity(); err != nil {
		return err
	}
	if e.plan, err = h.guard.Plan(e.workspace.Workspace, e.backend.Backend); err != nil {
		return err
	}
	security := e.descriptor.Capabilities.Security
	if path := e.plan.Protected(); path != "" && security.Access == "" && (security.Filesystem == nil || *security.Filesystem) {
		return sdk.Refuse(sdk.CodeInvalidWorkspace,
			"guests must not change %s, and backend %q declares no access that it enforces; use a named workspace", path, e.backend.ID)
	}
	e.cwd, err = e.plan.CheckCwd(req.Cwd)
	return err
}

// takeCapacity passes over a pool that the whole workspace holds a slot of.
func (e *Execution) takeCapacity() (err error) {
	names := slices.DeleteFunc(slices.Concat(e.backend.Capacity, e.request.Capacity), func(name string) bool {
		return name == e.workspace.Capacity && name != ""
	})
	if len(names) > 0 {
		e.releaseCapacity, err = e.storage.TakeCapacity(e.ctx, names, func(name string) {
			e.progress(fmt.Sprintf("waiting for a slot of the capacity %q", name))
		})
	}
	return err
}

// settleLimits works out the exec's limits from the backend's, the request's and the room in the workspace.
func (e *Execution) settleLimits() error {
	e.ceiling = e.backend.Limits
	if e.request.Background {
		e.ceiling = e.backend.BackgroundLimits
	}
	e.limits = budget.Narrow(e.ceiling, e.request.Limits)
	room, err := e.workspace.Room()
	if e.quotaBinds = room < e.limits.Disk; e.quotaBinds {
		e.limits.Disk = max(room, 1) // It can still delete.
	}
	return err
}

// learnHostPaths asks the plugins that have settings which host paths they read, since a guest of any other backend
// must not change those either. One that can't answer can't run from them.
func (h *Host) learnHostPaths(ctx context.Context) error {
	for _, b := range h.backends {
		if b.Enabled && string(b.Settings) != "{}" {
			if _, err := b.describe(ctx); err != nil && ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

// guestEnv returns the guest's variables in the order of their names.
func (e *Execution) guestEnv() (env [][]byte) {
	variables := e.request.Env
	if len(e.backend.GuestEnv) > 0 {
		variables = maps.Clone(e.backend.GuestEnv)
		maps.Copy(variables, e.request.Env)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, []byte(name+"="+variables[name]))
	}
	return env
}
