package host

import (
	"context"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/workspace"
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
func (h *Host) gate(ctx context.Context, use workspace.Use, do func(context.Context, *storage.Storage) error) error {
	return h.call(ctx, nil, func(ctx context.Context, g *generation) error {
		s, err := h.storage()
		if err == nil && use.Outside {
			err = g.learnHostPaths(ctx)
		}
		if err != nil {
			return err
		}
		return do(ctx, s)
	})
}
