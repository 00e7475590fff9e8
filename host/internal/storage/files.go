package storage

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// scratchPrefix starts the name of a folder that the host is filling inside one of the user's.
const scratchPrefix = ".bulkhead-scratch-"

// View opens the workspace's files under the same rules as a guest's. The caller closes its Files.
func (h *Held) View(exclude tree.Exclude) (*tree.View, error) {
	mount, err := h.storage.Guard.Root(h.Workspace)
	if err != nil {
		return nil, err
	}
	if h.Adopted {
		exclude = withoutScratch(exclude)
	}
	return openView(mount, exclude)
}

// SeenBy opens the workspace as a backend's guests see it or, for nil, as View does. The caller closes it.
func (h *Held) SeenBy(backend *config.Backend) (*confined.FS, error) {
	if backend == nil {
		view, err := h.View(nil)
		if err != nil {
			return nil, err
		}
		return view.Files, nil
	}
	plan, err := h.storage.Guard.Plan(h.Workspace, backend)
	if err != nil {
		return nil, err
	}
	files, err := confined.Open(plan.Mounts)
	if err != nil {
		return nil, err
	}
	return files.At(sdk.WorkspaceDir), nil
}

func withoutScratch(exclude tree.Exclude) tree.Exclude {
	return append(slices.Clip(exclude), scratchPrefix+"*")
}

// ForeignView is View for any folder of the host's. Unless it is to be written, only what is hidden is protected.
func (s *Storage) ForeignView(dir string, writing bool, exclude tree.Exclude) (*tree.View, error) {
	dir, err := datadir.Resolve(dir)
	if err != nil {
		return nil, err
	}
	mount, err := s.Guard.Foreign(sdk.WorkspaceDir, dir, writing, true)
	if err != nil {
		return nil, err
	}
	return openView(mount, withoutScratch(exclude))
}

// Readable is View with all that a guest could read, such as an adopted directory's .git.
func (h *Held) Readable(exclude tree.Exclude) (*tree.View, error) {
	if h.Adopted {
		return h.storage.ForeignView(h.Files, false, exclude)
	}
	return h.View(exclude)
}

func openView(mount confined.Mount, exclude tree.Exclude) (*tree.View, error) {
	if err := exclude.Check(); err != nil {
		return nil, err
	}
	files, err := confined.Open([]confined.Mount{mount})
	if err != nil {
		return nil, err
	}
	return &tree.View{Files: files.At(mount.Path), Protected: slices.Concat(mount.ReadOnly, mount.Hidden), Exclude: exclude}, nil
}

// Quota returns the most that the workspace may store.
func (h *Held) Quota() int64 { return h.storage.QuotaOf(h.Options.Quota) }

// QuotaOf fills in the config's quota for a workspace that has none of its own.
func (s *Storage) QuotaOf(own int64) int64 { return cmp.Or(own, s.config().Storage.Quota) }

// Room returns how much more the workspace may store.
func (h *Held) Room() (int64, error) { return h.storage.Catalog.Room(h.Workspace, h.Quota()) }

// QuotaMessage says that the quota is reached, and what to do.
func (h *Held) QuotaMessage() string {
	return "the workspace would go over its quota of " + units.FormatSize(h.Quota()) +
		", which covers its files, /tmp, HOME and snapshots; delete some, or use a larger quota"
}

// allowance is how much the host may write for a workspace, and the refusal for more.
type allowance struct {
	room    int64
	refusal error
}

// allowance is the lesser of what the quota and the free-space floor leave.
func (h *Held) allowance() (allowance, error) {
	room, err := h.Room()
	a := allowance{room, sdk.Refuse(sdk.CodeQuotaExceeded, "%s", h.QuotaMessage())}
	floor := h.storage.config().Storage.MinFree
	if free, err := proc.FreeSpace(h.storage.data.Path); err == nil && free-floor < room {
		a = allowance{free - floor, sdk.RefuseForNow(sdk.CodeDiskFull,
			"the data directory's disk is down to the %s that must stay free; free some space, or lower storage.min_free",
			units.FormatSize(floor))}
	}
	return a, err
}

// Metered runs write on a session of files that can add no more than the workspace has room for. An adopted
// directory's own files count against nothing.
func (h *Held) Metered(files *confined.FS, write func(*confined.FS) error) error {
	if h.Adopted {
		return write(files)
	}
	allowed, err := h.allowance()
	if err != nil {
		return err
	}
	var exceeded atomic.Bool
	session := files.Session(max(allowed.room, 1), func() { exceeded.Store(true) })
	defer session.Close()
	err = write(session)
	if exceeded.Load() {
		return allowed.refusal
	}
	h.storage.Catalog.Note(h.Workspace, session.Added(), 0)
	return err
}

// Scratch is a folder where files are made whole before anyone sees them.
type Scratch struct {
	Path  string
	Files *confined.FS
}

// scratchRoot is on the same disk as the workspace's files.
func (h *Held) scratchRoot() string {
	if h.Adopted {
		return h.Files
	}
	return filepath.Join(h.Dir, "scratch")
}

// NewScratch makes a scratch folder on the same disk as the workspace's files.
func (h *Held) NewScratch() (*Scratch, error) {
	return h.storage.NewScratch(h.scratchRoot(), h.State.Merging)
}

// NewScratch makes a scratch folder in root. It removes those that dead hosts left there, except the one named keep.
func (s *Storage) NewScratch(root, keep string) (*Scratch, error) {
	owner := s.data.Owner
	prefix := scratchPrefix + owner.Installation + "-"
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		if host, _, _ := strings.Cut(rest, "-"); ours && entry.Name() != keep && owner.Gone(host) {
			_ = datadir.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
	path := filepath.Join(root, prefix+owner.Host+"-"+datadir.NewID())
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	// Made as any other folder there is, so that it and all in it get the same owner.
	parent, err := confined.Open([]confined.Mount{{Path: "/parent", Source: root, Writable: true}})
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := parent.At("/parent").Mkdir(filepath.Base(path), 0o700); err != nil {
		return nil, err
	}
	return openScratch(path)
}

// openScratch follows no link, since in an adopted directory a guest could put one in the folder's place.
func openScratch(path string) (*Scratch, error) {
	files, err := confined.Open([]confined.Mount{{Path: "/scratch", Source: path, Writable: true, NoFollow: true}})
	if err != nil {
		return nil, err
	}
	return &Scratch{Path: path, Files: files.At("/scratch")}, nil
}

// Remove does away with the folder and what is left in it. What it can't remove, a later host will.
func (s *Scratch) Remove() {
	s.Files.Close()
	_ = datadir.RemoveAll(s.Path)
}
