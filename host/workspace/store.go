package workspace

import (
	"context"
	"io"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Workspace is a name or a directory, and holds nothing open. It is safe for concurrent use. Its own methods are those
// that take this machine's files, and its [Store] has the rest.
type Workspace struct{ Store }

// Store is where a workspace is kept: in this process's host, or on a server.
type Store interface {
	fs.ReadDirFS
	fs.ReadFileFS
	fs.ReadLinkFS
	fs.StatFS
	// Open implements [fs.FS]. The file is also an [io.Seeker] and an [io.ReaderAt], and keeps nobody from the workspace.
	Open(name string) (fs.File, error)

	// Create makes a named workspace with options. One that exists is refused.
	Create(ctx context.Context, options Options) error
	// Delete removes the workspace with its snapshots, and ends its sandboxes. An adopted directory's own files stay.
	Delete(ctx context.Context) error
	// Fork makes a new workspace with a copy of the files, which shares nothing with this one. It has no snapshots, and an
	// empty /tmp and HOME. Its execs' receipts carry the same staged manifest.
	Fork(ctx context.Context, name string, options ForkOptions) (*Workspace, error)
	// WithProgress returns the same workspace, whose long calls report how many files and bytes they have reached so far.
	WithProgress(report func(files int, size int64)) *Workspace
	// SeenBy returns the same workspace through a backend's own mounts, with exactly its guests' access. A name may then
	// also be an absolute path of theirs, such as /tmp/plot.png, and a read makes the workspace if there is none. Only the
	// calls on single paths work. A backend that declares no access to files, or asks before every exec, is refused.
	SeenBy(backend string) *Workspace

	// WriteFile streams content into a file, and makes the folders above it. Readers see all of the old content or all of
	// the new. A file that exists keeps its permissions, and a link is written through.
	WriteFile(ctx context.Context, name string, content io.Reader, perm fs.FileMode) error
	// MkdirAll makes a folder and those above it.
	MkdirAll(ctx context.Context, name string, perm fs.FileMode) error
	// Symlink makes name a link to target, as a guest would see that.
	Symlink(ctx context.Context, target, name string) error
	// Rename moves a file or folder, and replaces a file that is there.
	Rename(ctx context.Context, oldName, newName string) error
	// Chmod sets a file's permissions.
	Chmod(ctx context.Context, name string, perm fs.FileMode) error
	// RemoveAll removes a file, or a folder and all in it. One that does not exist is no error.
	RemoveAll(ctx context.Context, name string) error

	// ImportFrom is [Workspace.Import] for a stream of a tar, tar.gz or zip archive.
	ImportFrom(ctx context.Context, archive io.Reader, exclude ...string) error
	// ExportTo streams the workspace as an archive.
	ExportTo(ctx context.Context, to io.Writer, format Format, exclude ...string) error
	// StageFrom is [Workspace.Stage] for a stream of an archive.
	StageFrom(ctx context.Context, archive io.Reader, absent ...string) (*Manifest, error)
	// Verify checks that the workspace still has every file of a manifest as it was staged, and none of its absent paths.
	// If not, the refusal names what differs.
	Verify(ctx context.Context, manifest *Manifest) error

	// Snapshot records the files as they are, and returns once that is on the disk. It does not stop running execs, so it
	// may catch one half way.
	Snapshot(ctx context.Context) (Snapshot, error)
	// Snapshots lists those that are kept, oldest first.
	Snapshots(ctx context.Context) ([]Snapshot, error)
	// Restore brings a snapshot back. It first takes one of what it replaces, and returns that, so it can be undone. It takes
	// the workspace alone.
	Restore(ctx context.Context, id string) (undo Snapshot, err error)
	// Changes lists how the files differ from a snapshot.
	Changes(ctx context.Context, id string, exclude ...string) ([]Change, error)
	// Diff writes the patch that takes a snapshot to the files as they are, for git apply. Like git, it leaves out empty
	// folders, all permissions but the executable bit, and whatever is inside a .git.
	Diff(ctx context.Context, id string, to io.Writer, exclude ...string) error
}

// New is for package host. Token names who asks, if that is not the host's own program.
func New(gate storage.Gate, ref catalog.Ref, token string) *Workspace {
	return &Workspace{&local{gate: gate, ref: ref, token: token}}
}

// ErrNoDirectory is the refusal for a token that names a directory to adopt.
func ErrNoDirectory() error {
	return sdk.Refuse(sdk.CodeForbidden, "a token can't name a directory of the host's; name a workspace, and import the directory into it")
}

// ErrNotSeenBy is the refusal for a call on a whole workspace, which can't be held to a backend's mounts.
func ErrNotSeenBy(backend string) error {
	return sdk.Refuse(sdk.CodeForbidden, "through backend %q only single paths can be read and changed", backend)
}

// NoDirectory returns a workspace whose every call is refused with ErrNoDirectory.
func NoDirectory() *Workspace { return refused(ErrNoDirectory()) }

func refused(err error) *Workspace {
	return New(func(context.Context, storage.Use, func(context.Context, storage.Inside) error) error { return err }, catalog.Ref{}, "")
}
