// Package mounts decides what of the host's disk a backend's guests see, and what in it they can't change.
package mounts

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

const separator = string(filepath.Separator)

// Plan is one backend's view of one workspace, as things stand now.
type Plan struct {
	Mounts   []confined.Mount
	CacheDir string
	// Key differs whenever a worker that was bound to another plan would be wrong for this one.
	Key string
}

// Writable returns the host folders that guests can add to.
func (p *Plan) Writable() (dirs []string) {
	for _, m := range p.Mounts {
		if m.Writable {
			dirs = append(dirs, m.Source)
		}
	}
	return dirs
}

// Protected returns the host path of something in the mounts that guests must not change or see, if there is any.
func (p *Plan) Protected() string {
	for _, m := range p.Mounts {
		if paths := slices.Concat(m.ReadOnly, m.Hidden); len(paths) > 0 {
			return filepath.Join(m.Source, paths[0])
		}
	}
	return ""
}

// Root returns the mount of a workspace's files for the host's own use, which obeys the same rules as a guest's.
func (g *Guard) Root(w *catalog.Workspace) (confined.Mount, error) {
	if _, err := root(w.Files, !w.Adopted); err != nil {
		return confined.Mount{}, err
	}
	if w.Adopted {
		return g.Foreign(sdk.WorkspaceDir, w.Files, true, true)
	}
	return confined.Mount{Path: sdk.WorkspaceDir, Source: w.Files, Writable: true}, nil
}

// Foreign returns the mount of a folder outside the data directory, with all that must be protected in it.
func (g *Guard) Foreign(path, source string, writable, protectGit bool) (confined.Mount, error) {
	m := confined.Mount{Path: path, Source: source, Writable: writable}
	if err := g.protect(&m, protectGit); err != nil {
		return m, sdk.Refuse(sdk.CodeInvalidWorkspace, "can't use %s: %s", source, err)
	}
	return m, nil
}

// Plan makes the workspace's folders if need be, and returns the mounts for a backend.
func (g *Guard) Plan(w *catalog.Workspace, backend *config.Backend) (*Plan, error) {
	p := &planner{
		guard: g, backend: backend, own: w.BackendDir(backend.ID), mounts: make([]confined.Mount, 0, 4),
		key: append(make([]byte, 0, 128), w.ID...),
	}
	p.addWorkspace(w)
	// A backend whose access is narrowed must not reach the others through /tmp either.
	scratch := w.Dir
	if backend.Narrowed() {
		scratch = p.own
	}
	p.add(confined.Mount{Path: sdk.TempDir, Source: scratch + separator + "tmp", Writable: true}, true)
	p.add(confined.Mount{Path: sdk.HomeDir, Source: scratch + separator + "home", Writable: true}, true)
	for _, extra := range backend.Mounts {
		source, err := datadir.Resolve(extra.Source)
		p.fail(err)
		m, err := g.Foreign(extra.Path, source, extra.Access == sdk.AccessWrite, !backend.WriteGit)
		p.fail(err)
		p.add(m, false)
	}
	return &Plan{Mounts: p.mounts, CacheDir: p.own + separator + "cache", Key: string(p.key)}, p.err
}

// planner gathers mounts until the first error.
type planner struct {
	guard   *Guard
	backend *config.Backend
	own     string

	mounts []confined.Mount
	key    []byte
	err    error
}

func (p *planner) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *planner) add(m confined.Mount, ours bool) {
	if p.err != nil {
		return
	}
	info, err := root(m.Source, ours)
	if p.fail(err); err != nil {
		return
	}
	p.mounts = append(p.mounts, m)
	p.key = strconv.AppendUint(append(append(p.key, ' '), m.Path...), inode(info), 36)
	if len(m.ReadOnly)+len(m.Hidden) > 0 {
		p.key = fmt.Appendf(p.key, "%q%q", m.ReadOnly, m.Hidden)
	}
}

func (p *planner) addWorkspace(w *catalog.Workspace) {
	whole := confined.Mount{Path: sdk.WorkspaceDir, Source: w.Files, Writable: p.backend.Access == sdk.AccessWrite}
	if w.Adopted && p.backend.Access != sdk.AccessNone {
		var err error
		whole, err = p.guard.Foreign(whole.Path, whole.Source, whole.Writable, !p.backend.WriteGit)
		p.fail(err)
	}
	switch {
	case p.backend.Access == sdk.AccessNone:
		p.add(confined.Mount{Path: sdk.WorkspaceDir, Source: filepath.Join(p.own, "empty")}, true)
	case p.backend.ReadPaths == nil && p.backend.WritePaths == nil:
		p.add(whole, !w.Adopted)
	default:
		_, err := root(whole.Source, !w.Adopted)
		if p.fail(err); p.err == nil {
			p.fail(p.addParts(whole))
		}
	}
}

// root describes a mount's folder. One of our own is made if it is missing, and opened up if a guest has shut it.
func root(dir string, ours bool) (fs.FileInfo, error) {
	info, err := os.Stat(dir)
	switch {
	case !ours:
	case errors.Is(err, fs.ErrNotExist):
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
		return os.Stat(dir)
	case err == nil && info.Mode()&0o700 != 0o700:
		err = os.Chmod(dir, info.Mode()|0o700)
	}
	return info, err
}

// CheckCwd returns the absolute guest path of a directory to start in.
func (p *Plan) CheckCwd(cwd string) (string, error) {
	if cwd = cmp.Or(cwd, sdk.WorkspaceDir); cwd == sdk.WorkspaceDir {
		return cwd, nil
	}
	resolved, err := p.resolveDir(cwd)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", sdk.Refuse(sdk.CodeInvalidCwd,
			"can't start in %.200q: %s; make the directory first, or name one below %s", cwd, err, sdk.WorkspaceDir)
	}
	return resolved, nil
}

func (p *Plan) resolveDir(name string) (string, error) {
	mounted, err := confined.Open(p.Mounts)
	if err != nil {
		return "", err
	}
	defer mounted.Close()
	files := mounted.At(sdk.WorkspaceDir)
	if err := files.Access(name+"/", confined.Executable); err != nil {
		return "", err
	}
	return files.Realpath(name)
}
