package wire

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// ChunkSize is the most data that either end puts in one message of a stream.
const ChunkSize = 256 << 10

// ChunkWriter sends what is written to it, in parts of at most ChunkSize.
type ChunkWriter func(data []byte) error

func (send ChunkWriter) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, ChunkSize) {
		if err := send(part); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

// ChunkReader reads the data of a stream's messages.
type ChunkReader struct {
	// Next may give data together with an error, such as [io.EOF].
	Next func() ([]byte, error)

	unread []byte
	err    error
}

func (r *ChunkReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.unread, r.err = r.Next()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

var fileTypes = [...]struct {
	name string
	bits fs.FileMode
}{{"file", 0}, {"dir", fs.ModeDir}, {"link", fs.ModeSymlink}, {"fifo", fs.ModeNamedPipe}, {"socket", fs.ModeSocket}}

var specialBits = [...]struct {
	octal uint64
	bit   fs.FileMode
}{{0o4000, fs.ModeSetuid}, {0o2000, fs.ModeSetgid}, {0o1000, fs.ModeSticky}}

// Mode writes permissions in octal.
func Mode(mode fs.FileMode) string {
	octal := uint64(mode.Perm())
	for _, special := range specialBits {
		if mode&special.bit != 0 {
			octal |= special.octal
		}
	}
	return fmt.Sprintf("%04o", octal)
}

// HostMode undoes Mode.
func HostMode(text string) (fs.FileMode, error) {
	octal, err := strconv.ParseUint(text, 8, 12)
	if err != nil {
		return 0, sdk.Refuse(sdk.CodeInvalidRequest, `the mode %.40q is not octal permissions, such as "0644"`, text)
	}
	mode := fs.FileMode(octal).Perm()
	for _, special := range specialBits {
		if octal&special.octal != 0 {
			mode |= special.bit
		}
	}
	return mode, nil
}

// FileInfo leaves out a link's target.
func FileInfo(info fs.FileInfo) *api.FileInfo {
	m := &api.FileInfo{
		Name: info.Name(), Type: "other", Size: info.Size(), Mode: Mode(info.Mode()), Modified: stamp(info.ModTime()),
	}
	for _, t := range fileTypes {
		if info.Mode().Type() == t.bits {
			m.Type = t.name
		}
	}
	return m
}

// HostFileInfo undoes FileInfo.
func HostFileInfo(m *api.FileInfo) fs.FileInfo { return fileInfo{m} }

type fileInfo struct{ m *api.FileInfo }

func (f fileInfo) Name() string       { return f.m.GetName() }
func (f fileInfo) Size() int64        { return f.m.GetSize() }
func (f fileInfo) ModTime() time.Time { return timeOf(f.m.GetModified()) }
func (f fileInfo) IsDir() bool        { return f.Mode().IsDir() }
func (fileInfo) Sys() any             { return nil }

func (f fileInfo) Mode() fs.FileMode {
	mode, _ := HostMode(f.m.GetMode()) // The server wrote it.
	for _, t := range fileTypes {
		if f.m.GetType() == t.name {
			return mode | t.bits
		}
	}
	return mode | fs.ModeIrregular
}

// Create converts the options of a workspace that is to be made.
func Create(name string, o workspace.Options) *api.CreateRequest {
	return &api.CreateRequest{Workspace: name, Ttl: Duration(o.TTL), Quota: size(o.Quota), Capacity: o.Capacity, Wait: o.Wait}
}

// HostOptions undoes Create.
func HostOptions(m *api.CreateRequest) (workspace.Options, error) {
	var q Quantities
	o := workspace.Options{
		TTL: q.Duration("ttl", m.GetTtl()), Quota: q.Size("quota", m.GetQuota()), Capacity: m.GetCapacity(), Wait: m.GetWait(),
	}
	return o, q.Err
}

// WorkspaceInfo converts the description of a named workspace.
func WorkspaceInfo(i workspace.Info) *api.WorkspaceInfo {
	return &api.WorkspaceInfo{
		Name: i.Name, Created: stamp(i.Created), Expires: stamp(i.Expires), TtlMs: i.TTL.Milliseconds(),
		Quota: i.Quota, Capacity: i.Capacity,
	}
}

// HostWorkspaceInfo undoes WorkspaceInfo.
func HostWorkspaceInfo(m *api.WorkspaceInfo) workspace.Info {
	return workspace.Info{
		Name: m.Name, Created: timeOf(m.Created), Expires: timeOf(m.Expires), TTL: time.Duration(m.TtlMs) * time.Millisecond,
		Quota: m.Quota, Capacity: m.Capacity,
	}
}

// Snapshot converts a snapshot.
func Snapshot(s workspace.Snapshot) *api.Snapshot {
	return &api.Snapshot{Id: s.ID, Taken: stamp(s.Taken), Automatic: s.Automatic, Files: int64(s.Files), Size: s.Size}
}

// HostSnapshot undoes Snapshot. Nil gives the zero value.
func HostSnapshot(m *api.Snapshot) workspace.Snapshot {
	return workspace.Snapshot{
		ID: m.GetId(), Taken: timeOf(m.GetTaken()), Automatic: m.GetAutomatic(), Files: int(m.GetFiles()), Size: m.GetSize(),
	}
}

// Manifest converts a manifest.
func Manifest(m *workspace.Manifest) *api.Manifest {
	return &api.Manifest{Digest: m.Digest, Absent: m.Absent, Files: Each(m.Files, func(f workspace.ManifestFile) *api.ManifestFile {
		return &api.ManifestFile{Path: f.Path, Size: f.Size, Sha256: f.SHA256}
	})}
}

// HostManifest undoes Manifest.
func HostManifest(m *api.Manifest) *workspace.Manifest {
	files := Each(m.GetFiles(), func(f *api.ManifestFile) workspace.ManifestFile {
		return workspace.ManifestFile{Path: f.Path, Size: f.Size, SHA256: f.Sha256}
	})
	return &workspace.Manifest{Digest: m.GetDigest(), Absent: m.GetAbsent(), Files: files}
}
