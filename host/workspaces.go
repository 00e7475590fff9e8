package host

import (
	"context"
	"slices"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/route"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Workspace returns the workspace of that name. It is made by the first exec or write that names it.
func (h *Host) Workspace(name string) *workspace.Workspace {
	return workspace.New(h.gate, catalog.Ref{Name: name}, "")
}

// Directory returns the workspace whose files are a directory of the host's, as in [Request.Dir].
func (h *Host) Directory(path string) *workspace.Workspace {
	return workspace.New(h.gate, catalog.Ref{Dir: path}, "")
}

// Workspaces lists the named workspaces, and then the directories that have been adopted.
func (h *Host) Workspaces(ctx context.Context) ([]workspace.Info, error) {
	return workspace.List(ctx, h.gate)
}

// gate runs a workspace's call.
func (h *Host) gate(ctx context.Context, use storage.Use, do func(context.Context, storage.Inside) error) error {
	return h.gateFor(ctx, nil, use, do)
}

func (h *Host) gateFor(ctx context.Context, scope *Scope, use storage.Use, do func(context.Context, storage.Inside) error) error {
	return h.call(ctx, scope, func(ctx context.Context, g *generation) (err error) {
		var in storage.Inside
		if in.Storage, err = h.storage(); err != nil {
			return err
		}
		if use.Backend != "" {
			if in.Backend, err = fileBackend(ctx, g.backendsOf(scope), use.Backend); err != nil {
				return err
			}
		}
		if use.Outside || in.Backend != nil && len(in.Backend.Mounts) > 0 {
			if err := g.learnHostPaths(ctx); err != nil {
				return err
			}
		}
		return do(ctx, in)
	})
}

// fileBackend returns a backend whose mounts say all that its guests can do with files unasked.
func fileBackend(ctx context.Context, backends []*backend, id string) (*config.Backend, error) {
	i, err := route.Choose(candidates(ctx, backends), route.Query{Backend: id})
	if err != nil {
		return nil, err
	}
	b := backends[i]
	switch security := b.descriptor.Load().Capabilities.Security; {
	case security.Filesystem == nil || !*security.Filesystem || security.Access == "" || security.Access == sdk.AccessNone:
		return nil, sdk.Refuse(sdk.CodeForbidden, "backend %q declares no access to files", id)
	case slices.Contains(b.Approve, config.ApproveExec):
		return nil, sdk.Refuse(sdk.CodeForbidden, "backend %q asks before every exec, so its files are reached only by one", id)
	case security.Access == sdk.AccessRead && b.Access != sdk.AccessRead:
		narrowed := *b.Backend
		narrowed.Access = sdk.AccessRead
		return &narrowed, nil
	}
	return b.Backend, nil
}
