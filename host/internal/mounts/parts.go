package mounts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// part is a file or folder of the workspace that is mounted on its own.
type part struct {
	rel           string
	writable, dir bool
}

// addParts holds write_paths and read_paths with nothing but mounts, which every plugin understands. Under the parts
// lies the whole workspace, read-only, or for read_paths a frame of empty mount points.
func (p *planner) addParts(whole confined.Mount) error {
	parts, err := findParts(whole, p.backend)
	if err != nil {
		return err
	}
	under := whole
	under.Writable, under.ReadOnly = false, nil
	if p.backend.ReadPaths != nil {
		under = confined.Mount{Path: sdk.WorkspaceDir}
		if under.Source, err = frame(p.own, parts); err != nil {
			return err
		}
	}
	p.add(under, false)
	for _, part := range parts {
		p.add(confined.Mount{
			Path: path.Join(whole.Path, part.rel), Source: filepath.Join(whole.Source, part.rel), Writable: part.writable, NoFollow: true,
			ReadOnly: rebase(whole.ReadOnly, part.rel), Hidden: rebase(whole.Hidden, part.rel),
		}, false)
	}
	return nil
}

// findParts makes a write path that is missing, as a folder, and passes over a read path that is.
func findParts(whole confined.Mount, backend *config.Backend) (parts []part, err error) {
	mounted, err := confined.Open([]confined.Mount{whole})
	if err != nil {
		return nil, err
	}
	defer mounted.Close()
	files := mounted.At(whole.Path)
	writes := outermost(slices.Clone(backend.WritePaths), nil)
	for _, rel := range slices.Concat(outermost(slices.Clone(backend.ReadPaths), writes), writes) {
		forWriting := slices.Contains(writes, rel)
		covers := func(dir string) bool { return config.Within(strings.ToLower(rel), strings.ToLower(dir)) }
		writable := whole.Writable && (forWriting || backend.WritePaths == nil) && !slices.ContainsFunc(whole.ReadOnly, covers)
		info, err := plainPath(files, rel)
		if errors.Is(err, fs.ErrNotExist) && forWriting && writable {
			if err = files.MkdirAll(rel, 0o755); err == nil {
				info, err = plainPath(files, rel)
			}
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, sdk.Refuse(sdk.CodeInvalidWorkspace, "backend %q can't be given the path %q: %s", backend.ID, rel, err)
		default:
			parts = append(parts, part{rel: rel, writable: writable, dir: info.IsDir()})
		}
	}
	return parts, nil
}

// plainPath describes a file or folder that is reached through no link.
func plainPath(files *confined.FS, rel string) (info *confined.Info, err error) {
	at := "."
	for element := range strings.SplitSeq(rel, "/") {
		at = path.Join(at, element)
		if info, err = files.Lstat(at); err != nil {
			return nil, err
		}
		if !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is a link or a special file; put a real one in its place", at)
		}
	}
	return info, nil
}

func rebase(paths []string, dir string) (below []string) {
	for _, name := range paths {
		if rest, ok := strings.CutPrefix(name, dir+"/"); ok {
			below = append(below, rest)
		}
	}
	return below
}

// frame returns a folder that holds a mount point for each part and nothing else. No guest can write to it.
func frame(own string, parts []part) (string, error) {
	name := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	dir := filepath.Join(own, fmt.Sprintf("frame-%x", name[:8]))
	err := os.MkdirAll(dir, 0o755)
	for _, part := range parts {
		point := filepath.Join(dir, part.rel)
		if _, statErr := os.Stat(point); statErr == nil {
			continue
		}
		if part.dir {
			err = errors.Join(err, os.MkdirAll(point, 0o755))
		} else {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(point), 0o755), os.WriteFile(point, nil, 0o644))
		}
	}
	return dir, err
}
