package datadir

import (
	"io/fs"
	"os"
	"path/filepath"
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

// Below returns path as it is reached from dir, with slashes, if it is dir (".") or lies inside it.
func Below(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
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
