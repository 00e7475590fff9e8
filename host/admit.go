package host

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/route"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// route chooses the backend, and checks that it can do what the request asks.
func (e *Execution) route(ctx context.Context) error {
	req := &e.request
	i, err := route.Choose(e.host.candidates(ctx), route.Query{Backend: req.Backend, Kind: req.Kind, Require: req.Require})
	if err != nil {
		return err
	}
	b := e.host.backends[i]
	e.backend, e.descriptor = b, b.descriptor.Load()

	if len(req.Input) > 0 && !e.descriptor.Callable {
		return invalid(sdk.CodeNotCallable,
			"backend %q takes no input; pass the data on standard input, or use a callable backend such as a module's", b.ID)
	}
	for _, limit := range sdk.AllLimits() {
		if *budget.Field(&req.Limits, limit) > 0 && budget.Enforcement(e.descriptor, limit) == sdk.NotEnforced {
			return invalid(sdk.CodeLimitNotEnforced,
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

// admit finds the workspace, and settles what the guest will see of it.
func (e *Execution) admit(ctx context.Context) (err error) {
	h, req := e.host, &e.request
	if e.store, err = h.store(); err != nil {
		return err
	}
	if req.Dir == "" {
		e.workspace, err = e.store.catalog.Named(req.Workspace)
	} else if err = h.learnHostPaths(ctx); err == nil {
		e.workspace, err = e.store.catalog.Adopt(req.Dir)
	}
	if err != nil {
		return storageError(err)
	}
	if e.plan, err = h.guard.Plan(e.workspace, e.backend.Backend); err != nil {
		return storageError(err)
	}
	security := e.descriptor.Capabilities.Security
	if e.plan.Protects() && security.Access == "" && (security.Filesystem == nil || *security.Filesystem) {
		m := e.plan.Mounts[0]
		return invalid(sdk.CodeInvalidWorkspace,
			"guests must not change %q in %s, and backend %q declares no access that it enforces; use a named workspace",
			slices.Concat(m.ReadOnly, m.Hidden)[0], e.workspace.Name, e.backend.ID)
	}
	e.cwd, err = e.plan.CheckCwd(req.Cwd)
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
