package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// Workspace returns the server's workspace of that name. The paths that its Import and Export take are this machine's.
func (c *Client) Workspace(name string) *workspace.Workspace {
	return &workspace.Workspace{Store: &store{client: c, name: name}}
}

// Directory returns a workspace whose every call is refused, since no caller names a path of the server's.
func (*Client) Directory(string) *workspace.Workspace { return workspace.NoDirectory() }

// Workspaces lists the workspaces that the token may use.
func (c *Client) Workspaces(ctx context.Context) ([]workspace.Info, error) {
	reply, err := c.api.ListWorkspaces(ctx, &api.Empty{})
	return wire.Each(reply.GetWorkspaces(), wire.HostWorkspaceInfo), c.explain(ctx, err)
}

// store is a workspace on the server.
type store struct {
	client *Client
	name   string
	// backend is set, even if to nothing, once the workspace is seen by one.
	backend  *string
	progress func(files int, size int64)
}

// narrow has a message go through the backend that the workspace is seen by, and refuses one that can't.
func (s *store) narrow(message any) error {
	if s.backend == nil {
		return nil
	}
	m := message.(proto.Message).ProtoReflect()
	field := m.Descriptor().Fields().ByName("seen_by")
	if field == nil || *s.backend == "" {
		return workspace.ErrNotSeenBy(*s.backend)
	}
	m.Set(field, protoreflect.ValueOfString(*s.backend))
	return nil
}

func (s *store) SeenBy(backend string) *workspace.Workspace {
	seen := *s
	seen.backend = &backend
	return &workspace.Workspace{Store: &seen}
}

// call makes a unary call.
func call[Request, Reply any](
	ctx context.Context, s *store, do func(context.Context, *Request) (*Reply, error), m *Request,
) (*Reply, error) {
	if err := s.narrow(m); err != nil {
		return nil, err
	}
	reply, err := do(ctx, m)
	return reply, s.client.explain(ctx, err)
}

// change makes a call that has nothing to say.
func change[Request any](ctx context.Context, s *store, do func(context.Context, *Request) (*api.Empty, error), m *Request) error {
	_, err := call(ctx, s, do, m)
	return err
}

// WithProgress counts each transfer as one file.
func (s *store) WithProgress(report func(files int, size int64)) *workspace.Workspace {
	reporting := *s
	reporting.progress = report
	return &workspace.Workspace{Store: &reporting}
}

func (s *store) report(size int64) {
	if s.progress != nil {
		s.progress(1, size)
	}
}

func (s *store) Create(ctx context.Context, options workspace.Options) error {
	return change(ctx, s, s.client.api.CreateWorkspace, wire.Create(s.name, options))
}

func (s *store) Delete(ctx context.Context) error {
	return change(ctx, s, s.client.api.DeleteWorkspace, &api.WorkspaceName{Workspace: s.name})
}

func (s *store) Fork(ctx context.Context, name string, options workspace.ForkOptions) (*workspace.Workspace, error) {
	m := &api.ForkRequest{Workspace: s.name, To: wire.Create(name, options.Options), Snapshot: options.From}
	if err := change(ctx, s, s.client.api.Fork, m); err != nil {
		return nil, err
	}
	return s.client.Workspace(name), nil
}

func (s *store) MkdirAll(ctx context.Context, name string, perm fs.FileMode) error {
	return change(ctx, s, s.client.api.MakeDir, &api.ModeRequest{Workspace: s.name, Path: name, Mode: wire.Mode(perm)})
}

func (s *store) Chmod(ctx context.Context, name string, perm fs.FileMode) error {
	return change(ctx, s, s.client.api.Chmod, &api.ModeRequest{Workspace: s.name, Path: name, Mode: wire.Mode(perm)})
}

func (s *store) Symlink(ctx context.Context, target, name string) error {
	return change(ctx, s, s.client.api.Symlink, &api.SymlinkRequest{Workspace: s.name, Path: name, Target: target})
}

func (s *store) Rename(ctx context.Context, oldName, newName string) error {
	return change(ctx, s, s.client.api.Rename, &api.RenameRequest{Workspace: s.name, Path: oldName, To: newName})
}

func (s *store) RemoveAll(ctx context.Context, name string) error {
	return change(ctx, s, s.client.api.Remove, &api.PathRequest{Workspace: s.name, Path: name})
}

func (s *store) WriteFile(ctx context.Context, name string, content io.Reader, perm fs.FileMode) error {
	_, err := upload(ctx, s, s.client.api.WriteFile, &api.Upload{Path: name, Mode: wire.Mode(perm)}, content)
	return err
}

func (s *store) ImportFrom(ctx context.Context, archive io.Reader, exclude ...string) error {
	_, err := upload(ctx, s, s.client.api.Import, &api.Upload{Exclude: exclude}, archive)
	return err
}

func (s *store) StageFrom(ctx context.Context, archive io.Reader, absent ...string) (*workspace.Manifest, error) {
	reply, err := upload(ctx, s, s.client.api.Stage, &api.Upload{Absent: absent}, archive)
	if err != nil {
		return nil, err
	}
	return wire.HostManifest(reply), nil
}

// upload sends m, and then the content. If that can't be read to its end, the server is never told of one.
func upload[Reply any](
	ctx context.Context, s *store, open func(context.Context) (*connect.ClientStreamForClientSimple[api.Upload, Reply], error),
	m *api.Upload, content io.Reader,
) (*Reply, error) {
	if err := s.narrow(m); err != nil {
		return nil, err
	}
	stream, err := open(ctx)
	if err != nil {
		return nil, s.client.explain(ctx, err)
	}
	m.Workspace = s.name
	var sent int64
	var readErr error
	for buffer := make([]byte, wire.ChunkSize); stream.Send(m) == nil && !m.End; { // CloseAndReceive has the cause of a failure.
		n, err := content.Read(buffer)
		if m = (&api.Upload{Data: buffer[:n], End: err == io.EOF}); err != nil && !m.End {
			readErr = err
			break
		}
		sent += int64(n)
		s.report(sent)
	}
	reply, err := stream.CloseAndReceive()
	if err = s.client.explain(ctx, err); readErr != nil {
		if _, refused := errors.AsType[*sdk.Refusal](readErr); !refused {
			readErr = fmt.Errorf("%w: %w",
				sdk.Refuse(sdk.CodeInvalidRequest, "nothing was written, because the content can't be read"), readErr)
		}
		return nil, readErr
	}
	return reply, err
}

func (s *store) Verify(ctx context.Context, manifest *workspace.Manifest) error {
	return change(ctx, s, s.client.api.Verify, &api.VerifyRequest{Workspace: s.name, Manifest: wire.Manifest(manifest)})
}

func (s *store) ExportTo(ctx context.Context, to io.Writer, format workspace.Format, exclude ...string) error {
	m := &api.ExportRequest{Workspace: s.name, Format: string(format), Exclude: exclude}
	return download(ctx, s, s.client.api.Export, m, to)
}

func (s *store) Diff(ctx context.Context, id string, to io.Writer, exclude ...string) error {
	return download(ctx, s, s.client.api.Diff, &api.CompareRequest{Workspace: s.name, Snapshot: id, Exclude: exclude}, to)
}

func download[Request any](
	ctx context.Context, s *store, open func(context.Context, *Request) (*connect.ServerStreamForClient[api.Chunk], error),
	m *Request, to io.Writer,
) error {
	if err := s.narrow(m); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	stream, err := open(ctx, m)
	if err != nil {
		defer cancel()
		return s.client.explain(ctx, err)
	}
	defer stream.Close()
	defer cancel()
	for received := int64(0); stream.Receive(); s.report(received) {
		n, err := to.Write(stream.Msg().Data)
		if received += int64(n); err != nil {
			return err
		}
	}
	return s.client.explain(ctx, stream.Err())
}

func (s *store) Snapshot(ctx context.Context) (workspace.Snapshot, error) {
	reply, err := call(ctx, s, s.client.api.TakeSnapshot, &api.WorkspaceName{Workspace: s.name})
	return wire.HostSnapshot(reply), err
}

func (s *store) Snapshots(ctx context.Context) ([]workspace.Snapshot, error) {
	reply, err := call(ctx, s, s.client.api.ListSnapshots, &api.WorkspaceName{Workspace: s.name})
	return wire.Each(reply.GetSnapshots(), wire.HostSnapshot), err
}

func (s *store) Restore(ctx context.Context, id string) (workspace.Snapshot, error) {
	reply, err := call(ctx, s, s.client.api.Restore, &api.RestoreRequest{Workspace: s.name, Snapshot: id})
	return wire.HostSnapshot(reply), err
}

func (s *store) Changes(ctx context.Context, id string, exclude ...string) ([]workspace.Change, error) {
	reply, err := call(ctx, s, s.client.api.ListChanges, &api.CompareRequest{Workspace: s.name, Snapshot: id, Exclude: exclude})
	return wire.HostChanges(reply.GetChanges()), err
}
