package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

const (
	defaultFileMode = "0644"
	defaultDirMode  = "0755"
)

func describe(w *workspace.Workspace, name string, info fs.FileInfo) *api.FileInfo {
	m := wire.FileInfo(info)
	if info.Mode()&fs.ModeSymlink != 0 {
		m.Target, _ = w.ReadLink(name) // It has only just gone.
	}
	return m
}

func (*service) Stat(ctx context.Context, m *api.StatRequest) (*api.FileInfo, error) {
	w := in(ctx, m)
	stat := w.Stat
	if m.NoFollow {
		stat = w.Lstat
	}
	info, err := stat(m.Path)
	if err != nil {
		return nil, err
	}
	return describe(w, m.Path, info), nil
}

func (*service) ListFiles(ctx context.Context, m *api.PathRequest) (*api.FileList, error) {
	w, dir := in(ctx, m), cmp.Or(m.Path, ".")
	entries, err := w.ReadDir(dir)
	list := &api.FileList{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			list.Files = append(list.Files, describe(w, path.Join(dir, entry.Name()), info))
		}
	}
	return list, err
}

// seekableFile is what a workspace opens.
type seekableFile interface {
	fs.File
	io.Seeker
}

func open(ctx context.Context, m named, name string) (seekableFile, fs.FileInfo, error) {
	file, err := in(ctx, m).Open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file.(seekableFile), info, nil
}

func (*service) ReadFile(ctx context.Context, m *api.ReadFileRequest, stream *connect.ServerStream[api.Chunk]) error {
	if m.Offset < 0 || m.Length < 0 {
		return sdk.Refuse(sdk.CodeInvalidRequest, "an offset or a length can't be negative")
	}
	file, info, err := open(ctx, m, m.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := stream.Send(&api.Chunk{Info: wire.FileInfo(info)}); err != nil || info.IsDir() {
		return err
	}
	if _, err := file.Seek(m.Offset, io.SeekStart); err != nil {
		return err
	}
	buffer := make([]byte, min(max(info.Size(), 4<<10), wire.ChunkSize))
	_, err = io.CopyBuffer(chunksTo(stream), io.LimitReader(file, cmp.Or(m.Length, math.MaxInt64)), buffer)
	return err
}

func chunksTo(stream *connect.ServerStream[api.Chunk]) wire.ChunkWriter {
	return func(data []byte) error { return stream.Send(&api.Chunk{Data: data}) }
}

var errNoEnd = errors.New("the upload stopped before a part that has end set")

// receive returns an upload's first message, and all of its data.
func receive(stream *connect.ClientStream[api.Upload]) (*api.Upload, io.Reader, error) {
	if !stream.Receive() {
		return nil, nil, cmp.Or(stream.Err(), errNoEnd)
	}
	taken := false
	return stream.Msg(), &wire.ChunkReader{Next: func() ([]byte, error) {
		if taken && !stream.Receive() {
			return nil, cmp.Or(stream.Err(), errNoEnd)
		}
		if taken = true; stream.Msg().End {
			return stream.Msg().Data, io.EOF
		}
		return stream.Msg().Data, nil
	}}, nil
}

func (*service) WriteFile(ctx context.Context, stream *connect.ClientStream[api.Upload]) (*api.Empty, error) {
	m, content, err := receive(stream)
	if err != nil {
		return nil, err
	}
	return done(writeFile(ctx, m, content))
}

func writeFile(ctx context.Context, m *api.Upload, content io.Reader) error {
	mode, err := wire.HostMode(cmp.Or(m.Mode, defaultFileMode))
	if err != nil {
		return err
	}
	return in(ctx, m).WriteFile(ctx, m.Path, content, mode)
}

func (*service) MakeDir(ctx context.Context, m *api.ModeRequest) (*api.Empty, error) {
	mode, err := wire.HostMode(cmp.Or(m.Mode, defaultDirMode))
	if err != nil {
		return nil, err
	}
	return done(in(ctx, m).MkdirAll(ctx, m.Path, mode))
}

func (*service) Chmod(ctx context.Context, m *api.ModeRequest) (*api.Empty, error) {
	mode, err := wire.HostMode(m.Mode)
	if err != nil {
		return nil, err
	}
	return done(in(ctx, m).Chmod(ctx, m.Path, mode))
}

func (*service) Symlink(ctx context.Context, m *api.SymlinkRequest) (*api.Empty, error) {
	return done(in(ctx, m).Symlink(ctx, m.Target, m.Path))
}

func (*service) Rename(ctx context.Context, m *api.RenameRequest) (*api.Empty, error) {
	return done(in(ctx, m).Rename(ctx, m.Path, m.To))
}

func (*service) Remove(ctx context.Context, m *api.PathRequest) (*api.Empty, error) {
	return done(in(ctx, m).RemoveAll(ctx, m.Path))
}
