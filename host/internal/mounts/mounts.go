// Package mounts decides what of the host's disk a backend's guests see, and what in it they can't change.
package mounts

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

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

// Protects reports whether any mount has parts that guests must not change or see.
func (p *Plan) Protects() bool {
	for _, m := range p.Mounts {
		if len(m.ReadOnly)+len(m.Hidden) > 0 {
			return true
		}
	}
	return false
}

// Plan makes the workspace's folders if need be, and returns the mounts for a backend.
func (g *Guard) Plan(w *catalog.Workspace, backend *config.Backend) (*Plan, error) {
	own := filepath.Join(w.Dir, "backends", backend.ID)
	files := confined.Mount{Path: sdk.WorkspaceDir, Source: w.Files, Writable: backend.Access == sdk.AccessWrite}
	if backend.Access == sdk.AccessNone {
		files.Source = filepath.Join(own, "empty")
	}
	// A backend that may not write the workspace must not reach the others through /tmp either.
	scratch := own
	if files.Writable {
		scratch = w.Dir
	}
	adopted := w.Adopted && files.Source == w.Files
	if adopted {
		if err := g.protect(&files, !backend.WriteGit); err != nil {
			return nil, &sdk.Refusal{
				Code: sdk.CodeInvalidWorkspace, Message: fmt.Sprintf("can't use %s as the workspace: %s", w.Files, err),
			}
		}
	}
	plan := &Plan{CacheDir: filepath.Join(own, "cache"), Mounts: []confined.Mount{
		files,
		{Path: sdk.TempDir, Source: filepath.Join(scratch, "tmp"), Writable: true},
		{Path: sdk.HomeDir, Source: filepath.Join(scratch, "home"), Writable: true},
	}}

	key := []byte(w.ID)
	for i, m := range plan.Mounts {
		info, err := root(m.Source, i > 0 || !adopted)
		if err != nil {
			return nil, err
		}
		key = strconv.AppendUint(append(key, ' '), inode(info), 36)
	}
	if plan.Protects() {
		key = fmt.Appendf(key, "%q%q", files.ReadOnly, files.Hidden)
	}
	plan.Key = string(key)
	return plan, nil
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
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if err != nil {
		return "", &sdk.Refusal{Code: sdk.CodeInvalidCwd, Message: fmt.Sprintf(
			"can't start in %.200q: %s; make the directory first, or name one below %s", cwd, err, sdk.WorkspaceDir)}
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
