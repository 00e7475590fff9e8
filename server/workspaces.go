package server

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// named is a message that names a workspace.
type named interface{ GetWorkspace() string }

// in returns the workspace that a message names, as seen by any backend that it names.
func in(ctx context.Context, m named) *workspace.Workspace {
	w := scopeOf(ctx).Workspace(m.GetWorkspace())
	if seen, ok := m.(interface{ GetSeenBy() string }); ok && seen.GetSeenBy() != "" {
		return w.SeenBy(seen.GetSeenBy())
	}
	return w
}

func (*service) ListWorkspaces(ctx context.Context, _ *api.Empty) (*api.WorkspaceList, error) {
	infos, err := scopeOf(ctx).Workspaces(ctx)
	return &api.WorkspaceList{Workspaces: wire.Each(infos, wire.WorkspaceInfo)}, err
}

func (*service) CreateWorkspace(ctx context.Context, m *api.CreateRequest) (*api.Empty, error) {
	options, err := wire.HostOptions(m)
	if err != nil {
		return nil, err
	}
	return done(in(ctx, m).Create(ctx, options))
}

func (*service) DeleteWorkspace(ctx context.Context, m *api.WorkspaceName) (*api.Empty, error) {
	return done(in(ctx, m).Delete(ctx))
}

func (*service) Fork(ctx context.Context, m *api.ForkRequest) (*api.Empty, error) {
	options, err := wire.HostOptions(m.To)
	if err == nil {
		_, err = in(ctx, m).Fork(ctx, m.To.GetWorkspace(), workspace.ForkOptions{Options: options, From: m.Snapshot})
	}
	return done(err)
}

func (*service) Import(ctx context.Context, stream *connect.ClientStream[api.Upload]) (*api.Empty, error) {
	m, archive, err := receive(stream)
	if err != nil {
		return nil, err
	}
	return done(in(ctx, m).ImportFrom(ctx, archive, m.Exclude...))
}

func (*service) Stage(ctx context.Context, stream *connect.ClientStream[api.Upload]) (*api.Manifest, error) {
	m, archive, err := receive(stream)
	if err != nil {
		return nil, err
	}
	manifest, err := in(ctx, m).StageFrom(ctx, archive, m.Absent...)
	if err != nil {
		return nil, err
	}
	return wire.Manifest(manifest), nil
}

func (*service) Verify(ctx context.Context, m *api.VerifyRequest) (*api.Empty, error) {
	return done(in(ctx, m).Verify(ctx, wire.HostManifest(m.Manifest)))
}

func (*service) Export(ctx context.Context, m *api.ExportRequest, stream *connect.ServerStream[api.Chunk]) error {
	return sendAll(stream, func(to io.Writer) error { return export(ctx, m, to) })
}

func export(ctx context.Context, m *api.ExportRequest, to io.Writer) error {
	return in(ctx, m).ExportTo(ctx, to, cmp.Or(workspace.Format(m.Format), workspace.Tar), m.Exclude...)
}

// sendAll sends what write writes, in full chunks.
func sendAll(stream *connect.ServerStream[api.Chunk], write func(io.Writer) error) error {
	to := bufio.NewWriterSize(chunksTo(stream), wire.ChunkSize)
	if err := write(to); err != nil {
		return err
	}
	return to.Flush()
}

func (*service) TakeSnapshot(ctx context.Context, m *api.WorkspaceName) (*api.Snapshot, error) {
	taken, err := in(ctx, m).Snapshot(ctx)
	return wire.Snapshot(taken), err
}

func (*service) ListSnapshots(ctx context.Context, m *api.WorkspaceName) (*api.SnapshotList, error) {
	snapshots, err := in(ctx, m).Snapshots(ctx)
	return &api.SnapshotList{Snapshots: wire.Each(snapshots, wire.Snapshot)}, err
}

func (*service) Restore(ctx context.Context, m *api.RestoreRequest) (*api.Snapshot, error) {
	undo, err := in(ctx, m).Restore(ctx, m.Snapshot)
	return wire.Snapshot(undo), err
}

func (*service) ListChanges(ctx context.Context, m *api.CompareRequest) (*api.ChangeList, error) {
	changes, err := in(ctx, m).Changes(ctx, m.Snapshot, m.Exclude...)
	return &api.ChangeList{Changes: wire.Changes(changes)}, err
}

func (*service) Diff(ctx context.Context, m *api.CompareRequest, stream *connect.ServerStream[api.Chunk]) error {
	return sendAll(stream, func(to io.Writer) error { return in(ctx, m).Diff(ctx, m.Snapshot, to, m.Exclude...) })
}
