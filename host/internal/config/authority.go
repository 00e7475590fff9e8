package config

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Within reports whether a slash-separated path is dir or lies below it.
func Within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

func (r *reader) readMount(backend *Backend, b block) {
	mount := Mount{Path: path.Clean(b.label()), Access: sdk.AccessRead}
	taken := []string{sdk.WorkspaceDir, sdk.TempDir, sdk.HomeDir, "/proc", "/dev"}
	for _, other := range backend.Mounts {
		taken = append(taken, other.Path)
	}
	overlap := slices.IndexFunc(taken, func(dir string) bool { return Within(mount.Path, dir) || Within(dir, mount.Path) })
	switch {
	case !path.IsAbs(mount.Path) || mount.Path == "/":
		r.reportIn(b, "Invalid mount path", `The label is where guests see the folder, such as "/data".`)
	case overlap >= 0:
		r.reportIn(b, "Invalid mount path", fmt.Sprintf(`It overlaps %s. Choose a place of its own, such as "/data".`, taken[overlap]))
	}
	r.read(b, schema{
		"access": oneOf(r, &mount.Access, string(sdk.AccessRead), string(sdk.AccessWrite)),
		"source": typed(r, "a string", private, func(source string) string {
			var err error
			if mount.Source, err = r.hostPath(source); err != nil {
				return sentence(err)
			}
			if info, err := os.Stat(mount.Source); source == "" || err != nil || !info.IsDir() {
				return fmt.Sprintf("There is no folder %q.", source)
			}
			return ""
		}),
	})
	r.require(b, "source", "Say which folder of the host's it shows.")
	backend.Mounts = append(backend.Mounts, mount)
}

// workspacePaths takes paths from the workspace's root, with or without "/workspace/" in front.
func (r *reader) workspacePaths(into *[]string) field {
	return typed(r, `a list of paths in the workspace, such as ["src", "README.md"]`, shown, func(names []string) string {
		paths := []string{}
		for _, name := range names {
			clean := strings.TrimPrefix(path.Clean(name), sdk.WorkspaceDir+"/")
			switch {
			case path.IsAbs(clean) || clean == "." || Within(clean, ".."):
				return fmt.Sprintf("%q is not a path inside the workspace.", name)
			case strings.ContainsAny(clean, "*?\\\x00"):
				return fmt.Sprintf("%q must be a plain path with forward slashes. A folder stands for all that is in it.", name)
			}
			paths = append(paths, clean)
		}
		*into = paths
		return ""
	})
}

func (r *reader) checkAuthority(b *Backend) {
	if b.WritePaths != nil && b.Access != sdk.AccessWrite {
		r.reportOn(b, "write_paths", "Invalid write_paths", `It narrows access = "write", which this backend lacks.`)
	}
	if b.ReadPaths != nil && b.Access == sdk.AccessNone {
		r.reportOn(b, "read_paths", "Invalid read_paths", `It can't widen access = "none".`)
	}
}

// Narrowed reports whether the backend's guests may do less than write the whole workspace.
func (b *Backend) Narrowed() bool {
	return b.Access != sdk.AccessWrite || b.WritePaths != nil || b.ReadPaths != nil
}
