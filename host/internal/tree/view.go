// Package tree reads a workspace's files into a tree of hashes, and finds how the files differ from such a tree.
// It goes through the confined file system, since guests may be changing the files meanwhile.
package tree

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// View is the part of a folder that an operation is about. Its paths are relative, clean and slash-separated.
type View struct {
	// Files has the folder as its working directory.
	Files *confined.FS
	// Protected paths are not the host's to record or change.
	Protected []string
	Exclude   Exclude
}

// Skips reports whether a path, whose parent is in the view, is left out of it.
func (v *View) Skips(name string, dir bool) bool {
	return slices.ContainsFunc(v.Protected, func(p string) bool { return strings.EqualFold(p, name) }) || v.Exclude.Matches(name, dir)
}

// HoldsProtected reports whether something protected lies below dir.
func (v *View) HoldsProtected(dir string) bool {
	return slices.ContainsFunc(v.Protected, func(p string) bool { return strings.HasPrefix(p, dir+"/") })
}

// List returns what is in a folder, in the byte order of the names.
func (v *View) List(dir string) ([]*confined.Info, error) {
	entries, err := v.Files.ReadDirInfo(dir)
	if len(v.Protected)+len(v.Exclude) == 0 {
		return entries, err
	}
	return slices.DeleteFunc(entries, func(e *confined.Info) bool { return v.Skips(Join(dir, e.Name()), e.IsDir()) }), err
}

// Open opens a file for reading, even one that its owner has shut.
func (v *View) Open(name string, info *confined.Info) (*confined.File, error) {
	defer v.Files.OpenUp(name, info, 0o400)()
	return v.Files.Open(name)
}

// Join returns the path of an entry of dir.
func Join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// Exclude holds globs as .gitignore has them: one with no slash matches a name at any depth, one with a slash matches
// from the root, one that ends in a slash matches only folders, and "**" crosses folders.
type Exclude []string

// Check returns a refusal for a glob that is malformed.
func (e Exclude) Check() error {
	for _, glob := range e {
		if strings.Trim(glob, "/") == "" || !doublestar.ValidatePattern(glob) {
			return sdk.Refuse(sdk.CodeInvalidRequest, `%q is not a glob; write one such as "node_modules", "*.log" or "build/**"`, glob)
		}
	}
	return nil
}

// Matches looks at the path itself, and not at its parents.
func (e Exclude) Matches(name string, dir bool) bool {
	return slices.ContainsFunc(e, func(glob string) bool {
		glob, onlyDirs := strings.CutSuffix(glob, "/")
		subject := name
		if !strings.Contains(glob, "/") {
			subject = path.Base(name)
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return (dir || !onlyDirs) && doublestar.MatchUnvalidated(glob, subject)
	})
}

// Covers is Matches for the path or any parent of it.
func (e Exclude) Covers(name string, dir bool) bool {
	for ; len(e) > 0 && name != "."; name, dir = path.Dir(name), true {
		if e.Matches(name, dir) {
			return true
		}
	}
	return false
}
