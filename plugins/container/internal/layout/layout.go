// Package layout turns a binding into the list of mounts that a driver makes, in the order that it must make them.
package layout

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Mount shows a host file or folder at a guest path.
type Mount struct {
	Source, Target string
	Dir, Writable  bool
	// Hidden covers Target with something empty. Source is what it hides.
	Hidden bool
	// Root is the Source of the binding's mount that this one is, or lies in. It is empty for a system folder.
	Root string

	info fs.FileInfo
	// noFollow says that no link may lead to Root.
	noFollow bool
}

// SourceOr returns what to mount, given an empty folder and an empty file.
func (m Mount) SourceOr(emptyDir, emptyFile string) string {
	switch {
	case !m.Hidden:
		return m.Source
	case m.Dir:
		return emptyDir
	default:
		return emptyFile
	}
}

// Layout is all the mounts of a sandbox, each after those that it lies in.
type Layout []Mount

// Plan lays out the system folders, which are read-only at their own paths, and the binding's mounts. Private is a
// folder that must not show through a system folder.
func Plan(system []string, private string, mounts []confined.Mount) (Layout, error) {
	var l Layout
	for _, folder := range system {
		if err := l.addSystem(folder, private); err != nil {
			return nil, err
		}
	}
	for _, mount := range mounts {
		if err := l.addBound(mount); err != nil {
			return nil, err
		}
	}
	for _, m := range l {
		// A protected path is its own mount point.
		if !m.Hidden && (m.Root == "" || m.Root == m.Source) {
			if err := makeMountPoint(m, mounts); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(l, func(a, b Mount) int { return cmp.Compare(len(a.Target), len(b.Target)) })
	return l, nil
}

// Changed reports whether something has been replaced on the host. The kernel drops a mount from a file that an editor
// saves by renaming, which would leave a protected path open.
func (l Layout) Changed() bool {
	return slices.ContainsFunc(l, func(m Mount) bool {
		if m.Root == "" {
			return false
		}
		if m.noFollow {
			if root, _ := filepath.EvalSymlinks(m.Root); root != m.Root {
				return true
			}
		}
		info, err := os.Lstat(m.Source)
		return err != nil || !os.SameFile(info, m.info)
	})
}

func (l *Layout) add(m Mount) (err error) {
	if m.info, err = os.Lstat(m.Source); err != nil {
		return err
	}
	if m.info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s must be protected from guests, but is a symbolic link: put the real thing there", m.Source)
	}
	m.Dir = m.info.IsDir()
	*l = append(*l, m)
	return nil
}

func (l *Layout) addSystem(folder, private string) error {
	source, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return err
	}
	if err := l.add(Mount{Source: source, Target: folder}); err != nil || private == "" {
		return err
	}
	if private, err = filepath.EvalSymlinks(private); err != nil {
		return err
	}
	if _, inside := below(source, private); inside {
		return fmt.Errorf("%s lies in the data directory, which guests must not see", folder)
	}
	if sub, inside := below(private, source); inside {
		return l.add(Mount{Source: private, Target: path.Join(folder, sub), Hidden: true})
	}
	return nil
}

func (l *Layout) addBound(mount confined.Mount) error {
	root, err := filepath.EvalSymlinks(mount.Source)
	if err != nil {
		return err
	}
	if mount.NoFollow && root != filepath.Clean(mount.Source) {
		return fmt.Errorf("%s is reached through a symbolic link: put the real thing there", mount.Source)
	}
	at := func(sub string) Mount {
		return Mount{Source: filepath.Join(root, sub), Target: path.Join(mount.Path, sub), Root: root, noFollow: mount.NoFollow}
	}
	for _, sub := range append([]string{"."}, parts(mount)...) {
		m := at(sub)
		m.Hidden = slices.Contains(mount.Hidden, sub)
		m.Writable = mount.Writable && !m.Hidden && !slices.Contains(mount.ReadOnly, sub)
		if err := l.add(m); err != nil {
			return err
		}
	}
	return nil
}

// parts lists the paths below a mount that need a mount of their own, parents first. Those are the protected paths and
// the writable folders above them, since a mount point can't be moved or removed.
func parts(mount confined.Mount) (subs []string) {
	inside := func(sub string, others []string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(sub, other+"/") })
	}
	writable := func(sub string) bool { return mount.Writable && !inside(sub, mount.ReadOnly) }
	for _, sub := range slices.Concat(mount.ReadOnly, mount.Hidden) {
		if inside(sub, mount.Hidden) {
			continue
		}
		if slices.Contains(mount.Hidden, sub) {
			subs = append(subs, sub)
		}
		for ; sub != "."; sub = path.Dir(sub) {
			if writable(sub) {
				subs = append(subs, sub)
			}
		}
	}
	slices.Sort(subs)
	return slices.Compact(subs)
}

// makeMountPoint makes the place for a mount that lies inside another, which may be read-only in the sandbox.
func makeMountPoint(m Mount, mounts []confined.Mount) error {
	var outer confined.Mount
	for _, mount := range mounts {
		if strings.HasPrefix(m.Target, mount.Path+"/") && len(mount.Path) > len(outer.Path) {
			outer = mount
		}
	}
	if outer.Path == "" {
		return nil
	}
	root, err := os.OpenRoot(outer.Source)
	if err != nil {
		return err
	}
	defer root.Close()
	sub, _ := below(m.Target, outer.Path)
	if _, err = root.Lstat(sub); errors.Is(err, fs.ErrNotExist) {
		if m.Dir {
			err = root.MkdirAll(sub, 0o755)
		} else {
			err = errors.Join(root.MkdirAll(path.Dir(sub), 0o755), root.WriteFile(sub, nil, 0o644))
		}
	}
	if err != nil {
		return fmt.Errorf("make the mount point %s: %w", m.Target, err)
	}
	for ; sub != "."; sub = path.Dir(sub) {
		if info, err := root.Lstat(sub); err != nil || info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("a symbolic link is in the way of the mount point %s", m.Target)
		}
	}
	return nil
}

// below returns name relative to dir, if it is dir or lies in it.
func below(name, dir string) (string, bool) {
	sub, err := filepath.Rel(dir, name)
	return filepath.ToSlash(sub), err == nil && filepath.IsLocal(sub)
}
