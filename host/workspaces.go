package host

import (
	"context"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/workspace"
)

// Workspace returns the workspace of that name. It is made by the first exec or write that names it.
func (h *Host) Workspace(name string) *workspace.Workspace {
	return workspace.New(h.withGuardedStorage, catalog.Ref{Name: name})
}

// Directory returns the workspace whose files are a directory of the host's, as in [Request.Dir].
func (h *Host) Directory(path string) *workspace.Workspace {
	return workspace.New(h.withGuardedStorage, catalog.Ref{Dir: path})
}

// Workspaces lists the named workspaces, and then the directories that have been adopted.
func (h *Host) Workspaces(ctx context.Context) ([]workspace.Info, error) {
	return workspace.List(ctx, h.withGuardedStorage)
}

// withGuardedStorage is withStorage for a call that may write outside the data directory.
func (h *Host) withGuardedStorage(ctx context.Context, outside bool, do func(context.Context, *storage.Storage) error) error {
	return h.withStorage(ctx, func(ctx context.Context, s *storage.Storage) error {
		if outside {
			if err := h.learnHostPaths(ctx); err != nil {
				return err
			}
		}
		return do(ctx, s)
	})
}
