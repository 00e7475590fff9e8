package datadir

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Resolve returns the absolute path, with no link in it, of something that exists.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = dir + string(filepath.Separator) + path // Cleaning would misread ".." after a link.
	}
	return filepath.EvalSymlinks(path)
}

// Below returns path as it is reached from dir, with slashes, if it is dir (".") or lies inside it. Both are absolute and
// clean.
func Below(dir, path string) (rel string, ok bool) {
	if path == dir {
		return ".", true
	}
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
	rel, inside := strings.CutPrefix(rest, separator)
	return filepath.ToSlash(rel), ok && inside
}

// RemoveAll is [os.RemoveAll] for a tree in which a guest may have shut folders. No guest may be running in it.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // The second try says what is still in the way.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
