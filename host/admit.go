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
	backends := e.generation.backendsOf(e.scope)
	if len(backends) == 0 {
		return sdk.Refuse(sdk.CodeForbidden, "the token %q may use no backend", e.scope.name)
	}
	i, err := route.Choose(candidates(ctx, backends), route.Query{Backend: req.Backend, Kind: req.Kind, Require: req.Require})
	if err != nil {
		return err
	}
	b := backends[i]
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
	return b.usable(ctx)
}

// admit takes the workspace and any capacity, and settles what the guest will see and may add.
func (e *Execution) admit() (err error) {
	h, req := e.host, &e.request
	if e.storage, err = h.storage(); err != nil {
		return err
	}
	if req.Dir != "" || len(e.backend.Mounts) > 0 {
		if err := e.generation.learnHostPaths(e.ctx); err != nil {
			return err
		}
	}
	if err := e.holdWorkspace(); err != nil {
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

func (e *Execution) holdWorkspace() error {
	req := &e.request
	release, err := e.scope.reserve(e.storage, req.Workspace)
	if err != nil {
		return err
	}
	defer release()
	how := storage.How{Create: true, Alone: req.Atomic, Token: e.token()}
	e.workspace, err = e.storage.Hold(e.ctx, catalog.Ref{Name: req.Workspace, Dir: req.Dir}, how)
	return err
}

// takeCapacity passes over a pool that the whole workspace holds a slot of.
func (e *Execution) takeCapacity() error {
	names := slices.DeleteFunc(slices.Concat(e.backend.Capacity, e.request.Capacity), func(name string) bool {
		return name == e.workspace.Capacity && name != ""
	})
	if len(names) == 0 {
		return nil
	}
	release, err := e.storage.TakeCapacity(e.ctx, names, func(name string) {
		e.progress(fmt.Sprintf("waiting for a slot of the capacity %q", name))
	})
	if err == nil {
		e.releases = append(e.releases, release)
	}
	return err
}

// ceiling returns the most that the backend gives an exec of this sort.
func (e *Execution) ceiling() Limits {
	if e.request.Background {
		return e.backend.BackgroundLimits
	}
	return e.backend.Limits
}

// settleLimits works out the exec's limits from the backend's, the request's and the room in the workspace.
func (e *Execution) settleLimits() error {
	e.limits = budget.Narrow(e.ceiling(), e.request.Limits)
	room, err := e.workspace.Room()
	if e.quotaBinds = room < e.limits.Disk; e.quotaBinds {
		e.limits.Disk = max(room, 1) // It can still delete.
	}
	return err
}

// learnHostPaths asks the plugins that have settings which host paths they read, since a guest of any other backend
// must not change those either. One that can't answer can't run from them.
func (g *generation) learnHostPaths(ctx context.Context) error {
	for _, b := range g.backends {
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
