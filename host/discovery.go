package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/route"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Backend is what discovery says about a backend. Only Ready, Problem and the tools of MCP servers ever change.
type Backend struct {
	ID          string `json:"id"`
	Type        string `json:"type"`
	Description string `json:"description"`
	// SourceKind is "shell", "module", a plugin's own word, or "unknown". SourceInferred says that the operator
	// stated it, and not the plugin.
	SourceKind     string `json:"source_kind"`
	SourceInferred bool   `json:"source_inferred"`
	// Callable says that the backend takes Request.Input and returns Result.Value.
	Callable bool `json:"callable"`
	Default  bool `json:"default"`
	// Disabled is set by enabled = false. Such a backend is never launched.
	Disabled bool `json:"disabled,omitempty"`
	// Ready says that a call would start at once.
	Ready bool `json:"ready"`
	// Problem is set when the backend can't work here.
	Problem      *Problem                `json:"problem,omitempty"`
	Capabilities sdk.Capabilities        `json:"capabilities"`
	Limits       map[sdk.Limit]LimitInfo `json:"limits"`

	// Network is nil unless the backend has one.
	Network *NetworkInfo `json:"network,omitempty"`
	// Tools are those that guests may call, and ToolDeclarations is the same in TypeScript, for a model's prompt.
	Tools            []ToolInfo `json:"tools,omitempty"`
	ToolDeclarations string     `json:"tool_declarations,omitempty"`
	// ToolProblems says why any are missing.
	ToolProblems []string `json:"tool_problems,omitempty"`
	// Approve holds the patterns for what waits for a yes: names of tools, or "exec".
	Approve []string `json:"approve,omitempty"`
}

// Problem is a cause and its remedy.
type Problem = sdk.Problem

// LimitInfo is the most that a request can have of a budget, and how it is held on this machine.
type LimitInfo struct {
	// Max is in milliseconds, bytes or processes.
	Max         int64           `json:"max"`
	Enforcement sdk.Enforcement `json:"enforcement"`
}

// Format writes Max as a person would type it.
func (i LimitInfo) Format(limit sdk.Limit) string {
	if budget.IsTime(limit) {
		return budget.Format(limit, i.Max*int64(time.Millisecond))
	}
	return budget.Format(limit, i.Max)
}

// Backends lists the backends in config order. It launches the plugins that have not yet described themselves, and
// the servers of their tools, but starts no sandbox. One that fails is listed with a Problem.
func (h *Host) Backends(ctx context.Context) ([]Backend, error) { return h.discover(ctx, nil) }

func (h *Host) discover(ctx context.Context, scope *Scope) (list []Backend, err error) {
	err = h.call(ctx, scope, func(ctx context.Context, g *generation) error {
		backends := g.backendsOf(scope)
		list = make([]Backend, len(backends))
		var asking sync.WaitGroup
		for i, b := range slices.SortedFunc(slices.Values(backends), func(a, b *backend) int { return a.Order - b.Order }) {
			asking.Go(func() { list[i] = b.discover(ctx, b == backends[0]) })
		}
		asking.Wait()
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}

// Backend is Backends for the one with the id.
func (h *Host) Backend(ctx context.Context, id string) (Backend, error) {
	return h.discoverOne(ctx, nil, id)
}

func (h *Host) discoverOne(ctx context.Context, scope *Scope, id string) (info Backend, err error) {
	err = h.call(ctx, scope, func(ctx context.Context, g *generation) error {
		backends := g.backendsOf(scope)
		i, err := route.Find(candidates(ctx, backends), id)
		if err == nil {
			info = backends[i].discover(ctx, i == 0)
		}
		return cmp.Or(err, ctx.Err())
	})
	return info, err
}

// backendsOf returns those that a scope may use, in routing order. A token that names its backends has no disabled one.
func (g *generation) backendsOf(scope *Scope) []*backend {
	if scope == nil || scope.token.Load().Backends == nil {
		return g.backends
	}
	return slices.DeleteFunc(slices.Clone(g.backends), func(b *backend) bool { return !b.Enabled || !scope.mayUse(b) })
}

func candidates(ctx context.Context, backends []*backend) []route.Candidate {
	candidates := make([]route.Candidate, len(backends))
	for i, b := range backends {
		candidates[i] = route.Candidate{
			ID: b.ID, Enabled: b.Enabled, StatedKind: b.SourceKind,
			Describe: func() (*sdk.Descriptor, error) { return b.describe(ctx) },
		}
		if b.Enabled {
			candidates[i].StatedKind = cmp.Or(b.SourceKind, b.Plugin.SourceKind)
		}
	}
	return candidates
}

func (b *backend) discover(ctx context.Context, isDefault bool) Backend {
	info := Backend{
		ID: b.ID, Type: b.PluginName, Description: b.mask(b.Description), Default: isDefault, Disabled: !b.Enabled,
		SourceKind: cmp.Or(b.SourceKind, sdk.KindUnknown), SourceInferred: b.SourceKind != "",
		Limits: map[sdk.Limit]LimitInfo{},
	}
	if !b.Enabled {
		info.Problem = &Problem{Cause: "it is disabled", Remedy: "remove enabled = false from its block"}
		return info
	}
	info.Network, info.Approve = describeNetwork(b.Network), slices.Clone(b.Approve)
	info.Tools, info.ToolProblems = b.listTools(ctx)
	info.ToolDeclarations = tools.Declarations(info.Tools)
	d, err := b.describe(ctx)
	if err == nil {
		b.fill(&info, d)
		info.Problem, err = b.problem(ctx, true)
	}
	var mistakes Diagnostics
	switch {
	case errors.As(err, &mistakes):
		info.Problem = &Problem{Cause: err.Error(), Remedy: "correct the config"}
	case err != nil:
		info.Problem = &Problem{Cause: err.Error(), Remedy: "check the plugin's command and its log"}
	}
	info.Ready = info.Problem == nil && b.pool.Ready()
	return info
}

func (b *backend) fill(info *Backend, d *sdk.Descriptor) {
	info.Type, info.Description = cmp.Or(d.Type, info.Type), cmp.Or(info.Description, d.Description)
	info.SourceKind, info.Callable = cmp.Or(d.SourceKind, sdk.KindUnknown), d.Callable
	info.SourceInferred = b.SourceKind != "" && b.wire.GetSourceKind() != b.SourceKind
	// A deep copy, since routing goes by the original.
	encoded, _ := json.Marshal(d.Capabilities)
	_ = json.Unmarshal(encoded, &info.Capabilities)
	for _, limit := range sdk.AllLimits() {
		most := *budget.Field(&b.Limits, limit)
		if budget.IsTime(limit) {
			most = time.Duration(most).Milliseconds()
		}
		info.Limits[limit] = LimitInfo{Max: most, Enforcement: budget.Enforcement(d, limit)}
	}
}
