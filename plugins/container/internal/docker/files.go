package docker

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/moby/moby/api/types/mount"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/layout"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

const agentPath = "/.bulkhead-agent"

var errElsewhere = errors.New("the Docker daemon doesn't see this machine's files; use one that runs here, " +
	"or share the data directory and the workspace with it at the same paths")

// files is what a container is given of this machine.
type files struct {
	layout layout.Layout
	mounts []mount.Mount
	// owner is the workspace's, as uid:gid. With no capabilities, nobody else could write to it.
	owner string
	// modified is when each of the binding's folders had last changed before the container started.
	modified map[string]time.Time
	// trails hold the way to each mount that other guests can reach.
	trails map[string]trail
}

func (d *Driver) planFiles(binding *sdk.Binding) (_ *files, err error) {
	f := &files{modified: map[string]time.Time{}, trails: map[string]trail{}}
	for _, m := range binding.Mounts {
		if m.NoFollow {
			f.trails[m.Path] = trace(m)
		}
	}
	if f.layout, err = layout.Plan(d.options.Toolchains, d.options.DataDir, binding.Mounts); err != nil {
		return nil, err
	}
	uid, gid := os.Getuid(), os.Getgid()
	for _, m := range binding.Mounts {
		info, err := os.Stat(m.Source)
		if err != nil {
			return nil, err
		}
		f.modified[m.Path] = info.ModTime()
		if m.Path == sdk.WorkspaceDir || m.Writable && strings.HasPrefix(m.Path, sdk.WorkspaceDir+"/") && m.NoFollow {
			uid, gid = ownerOf(info)
		}
	}
	f.owner = fmt.Sprintf("%d:%d", uid, gid)
	for _, m := range binding.Mounts {
		// Root may have adopted another user's directory, and made these two for it.
		if (m.Path == sdk.TempDir || m.Path == sdk.HomeDir) && os.Geteuid() == 0 && d.options.User == "" {
			if err := os.Chown(m.Source, uid, gid); err != nil {
				return nil, err
			}
		}
	}

	etc := layout.Etc(uid, gid)
	made, err := makeFiles(binding.CacheDir, etc)
	if err != nil {
		return nil, fmt.Errorf("make the container's own files: %w", err)
	}
	f.bind(d.options.Agent, agentPath, false)
	f.bind(filepath.Join(made, kit.Dir), kit.Dir, false)
	f.bind(d.options.Agent, kit.Tool, false)
	for name := range etc {
		// A user that the operator names is one of the image's.
		if d.options.User == "" || name == "hosts" {
			f.bind(filepath.Join(made, name), "/etc/"+name, false)
		}
	}
	for _, m := range f.layout {
		f.bind(m.SourceOr(filepath.Join(made, "empty-dir"), filepath.Join(made, "empty-file")), m.Target, m.Writable)
	}
	return f, nil
}

func (f *files) bind(source, target string, writable bool) {
	f.mounts = append(f.mounts, mount.Mount{
		Type: mount.TypeBind, Source: source, Target: target, ReadOnly: !writable,
		// An older daemon would leave the mounts below a read-only one writable.
		BindOptions: &mount.BindOptions{NonRecursive: !writable},
	})
}

// makeFiles returns a folder in the cache that is named for what it holds. Other workers may be making the same one, or
// have it mounted.
func makeFiles(cache string, etc map[string]string) (string, error) {
	sum := sha256.Sum256(fmt.Append(nil, etc, kit.Files()))
	dir := filepath.Join(cache, fmt.Sprintf("docker-%x", sum[:8]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	draft := dir + "." + rand.Text()
	defer func() { _ = os.RemoveAll(draft) }()
	err := errors.Join(os.MkdirAll(filepath.Join(draft, "empty-dir"), 0o755), kit.Write(filepath.Join(draft, kit.Dir)))
	files := map[string]string{"empty-file": "", kit.Tool: "", kit.Passage: ""} // The last two are mount points.
	maps.Copy(files, etc)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(draft, name), []byte(content), 0o644))
	}
	if err := errors.Join(err, openToAll(draft)); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) {
		return dir, err
	}
	return dir, nil
}

// openToAll undoes the umask, since the container's user may be anyone.
func openToAll(dir string) error {
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.Chmod(name, 0o755)
		}
		return os.Chmod(name, 0o644)
	})
}

// check tells the right folder from another at the same path on the daemon's machine, without writing to either. The
// right one last changed no earlier than it had before the start, and no later than it has now.
func (f *files) check(m confined.Mount, inside sandbox.MountState) error {
	info, err := os.Stat(m.Source)
	if err != nil {
		return err
	}
	if m.NoFollow && f.trails[m.Path].moved(trace(m)) {
		return sdk.RefuseForNow(sdk.CodeStartFailed, "%s may have been moved while the sandbox started", m.Source)
	}
	// A file-sharing layer may round the time down.
	if inside.Modified.Before(f.modified[m.Path].Truncate(time.Microsecond)) || inside.Modified.After(info.ModTime()) {
		return fmt.Errorf("%w: its %s is another folder", errElsewhere, m.Source)
	}
	if m.Writable && !inside.Writable && info.Mode()&0o200 != 0 {
		return fmt.Errorf("the container's user can't write to %s: set user in the backend's config to its owner, "+
			`which under rootless Docker is "0:0"`, m.Source)
	}
	return nil
}
