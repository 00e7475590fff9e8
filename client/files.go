package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"syscall"

	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

func (s *store) stat(name string, noFollow bool) (*api.FileInfo, error) {
	return call(s.client.ctx, s, s.client.api.Stat, &api.StatRequest{Workspace: s.name, Path: name, NoFollow: noFollow})
}

func asInfo(m *api.FileInfo, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return wire.HostFileInfo(m), nil
}

func (s *store) Stat(name string) (fs.FileInfo, error)  { return asInfo(s.stat(name, false)) }
func (s *store) Lstat(name string) (fs.FileInfo, error) { return asInfo(s.stat(name, true)) }

func (s *store) ReadLink(name string) (string, error) {
	m, err := s.stat(name, true)
	if err == nil && m.Target == "" {
		err = &fs.PathError{Op: "readlink", Path: name, Err: syscall.EINVAL}
	}
	return m.GetTarget(), err
}

func (s *store) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == "" { // The API takes that for the root.
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrInvalid}
	}
	reply, err := call(s.client.ctx, s, s.client.api.ListFiles, &api.PathRequest{Workspace: s.name, Path: name})
	return wire.Each(reply.GetFiles(), func(m *api.FileInfo) fs.DirEntry {
		return fs.FileInfoToDirEntry(wire.HostFileInfo(m))
	}), err
}

func (s *store) ReadFile(name string) ([]byte, error) {
	part, err := s.read(name, 0, 0)
	if err != nil {
		return nil, err
	}
	defer part.close()
	content := bytes.NewBuffer(make([]byte, 0, min(part.info.Size(), 1<<30)+bytes.MinRead))
	_, err = content.ReadFrom(part)
	return content.Bytes(), err
}

// part is a stream of a file's bytes.
type part struct {
	wire.ChunkReader
	info  fs.FileInfo
	close func()
}

func (s *store) read(name string, offset, length int64) (*part, error) {
	m := &api.ReadFileRequest{Workspace: s.name, Path: name, Offset: offset, Length: length}
	if err := s.narrow(m); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(s.client.ctx)
	stream, err := s.client.api.ReadFile(ctx, m)
	if err != nil {
		defer cancel()
		return nil, s.client.explain(ctx, err)
	}
	p := &part{close: func() {
		cancel()
		_ = stream.Close() // It only reports the cancelling.
	}}
	if !stream.Receive() {
		defer p.close()
		return nil, s.client.explain(ctx, errors.Join(stream.Err(), io.ErrUnexpectedEOF))
	}
	p.info = wire.HostFileInfo(stream.Msg().Info)
	p.Next = func() ([]byte, error) {
		switch {
		case p.info.IsDir():
			return nil, &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
		case stream.Receive():
			return stream.Msg().Data, nil
		case stream.Err() != nil:
			return nil, s.client.explain(ctx, stream.Err())
		}
		return nil, io.EOF
	}
	return p, nil
}

func (s *store) Open(name string) (fs.File, error) {
	first, err := s.read(name, 0, 0)
	if err != nil {
		return nil, err
	}
	f := &file{store: s, name: name, info: first.info, part: first}
	f.List = func() ([]fs.DirEntry, error) { return s.ReadDir(name) }
	f.ctx, f.cancel = context.WithCancel(context.Background())
	context.AfterFunc(f.ctx, first.close)
	return f, nil
}

// file reads from one stream, and from another after a seek. It fails rather than mix two versions of a file.
type file struct {
	workspace.DirReader
	store *store
	name  string
	info  fs.FileInfo
	// ctx ends with Close, and every stream with it.
	ctx    context.Context
	cancel func()

	offset int64
	part   *part
}

var errChanged = errors.New("the file has changed since it was opened")

func (f *file) reopen(offset, length int64) (*part, error) {
	if f.ctx.Err() != nil {
		return nil, &fs.PathError{Op: "read", Path: f.name, Err: fs.ErrClosed}
	}
	p, err := f.store.read(f.name, offset, length)
	if err == nil && (p.info.Size() != f.info.Size() || !p.info.ModTime().Equal(f.info.ModTime())) {
		p.close()
		return nil, &fs.PathError{Op: "read", Path: f.name, Err: errChanged}
	}
	return p, err
}

func (f *file) Read(p []byte) (n int, err error) {
	if f.part != nil && f.ctx.Err() == nil {
		// The server drops a stream that is left unread for long, so one that fails gets a successor.
		if n, err = f.part.Read(p); err == nil || err == io.EOF {
			f.offset += int64(n)
			return n, err
		}
		f.part.close()
	}
	if f.part, err = f.reopen(f.offset, 0); err != nil {
		return 0, err
	}
	context.AfterFunc(f.ctx, f.part.close)
	n, err = f.part.Read(p)
	f.offset += int64(n)
	return n, err
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	part, err := f.reopen(offset, int64(len(p)))
	if err != nil {
		return 0, err
	}
	defer part.close()
	n, err := io.ReadFull(part, p)
	if err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	_, _ = part.Read(make([]byte, 1)) // Reading to the end keeps the connection for the next call.
	return n, err
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.info.Size()
	}
	if offset < 0 {
		return 0, &fs.PathError{Op: "seek", Path: f.name, Err: syscall.EINVAL}
	}
	if offset != f.offset && f.part != nil {
		f.part.close()
		f.part = nil
	}
	f.offset = offset
	return offset, nil
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *file) Close() error {
	f.cancel()
	return nil
}
