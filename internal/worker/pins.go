package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// crowded is how many entries a folder above a pinned file's own may have, for them to be mirrored.
const crowded = 1024

// Sum returns a file's SHA-256 as a pin holds it.
func Sum(path string) (string, error) { return sumAndCopy(path, io.Discard) }

func sumAndCopy(path string, to io.Writer) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(hash, to), file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func checkPin(path, want string, copyTo io.Writer) error {
	switch got, err := sumAndCopy(path, copyTo); {
	case err != nil:
		return fmt.Errorf("a pinned file can't be read: %w", err)
	case got != want:
		return fmt.Errorf("%s has the SHA-256 %s, not the pinned one; restore the file or update the pin", path, got)
	}
	return nil
}

// mirror is a private folder that stands for the file system's root. A file could change between being hashed and being
// started, so each pinned file is copied here as it is hashed, and the copy is what starts. Links to all that lies
// beside and above the original let it find its libraries as usual.
type mirror string

// startFromCopies checks the pins, and points the command at the copies. It returns the pins that the command does
// not name, which the plugin may yet open by their own paths.
func (m mirror) startFromCopies(cmd *exec.Cmd, pins map[string]string) (unnamed map[string]string, err error) {
	unnamed = map[string]string{}
	var originals []string
	for path, want := range pins {
		original, err := filepath.EvalSymlinks(path)
		if err != nil {
			return nil, fmt.Errorf("a pinned file can't be read: %w", err)
		}
		if err := m.copy(original, want); err != nil {
			return nil, err
		}
		originals = append(originals, original)
		if !m.redirect(cmd, path, original) {
			unnamed[path] = want
		}
	}
	linked := map[string]bool{}
	for _, original := range originals {
		if err := m.linkNeighbours(original, linked); err != nil {
			return nil, fmt.Errorf("mirror a pinned file's folder: %w", err)
		}
	}
	return unnamed, nil
}

func (m mirror) of(path string) string {
	return filepath.Join(string(m), strings.TrimPrefix(path, filepath.VolumeName(path)))
}

func (m mirror) copy(original, want string) error {
	info, err := os.Stat(original)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(m.of(original)), 0o700); err != nil {
		return err
	}
	// A child that was forked meanwhile would hold the copy open for writing, and then it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(m.of(original), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode()&0o555|0o400)
	if errors.Is(err, fs.ErrExist) { // Two pins lead to one file.
		return checkPin(m.of(original), want, io.Discard)
	}
	if err != nil {
		return err
	}
	return errors.Join(checkPin(original, want, file), file.Close())
}

func (m mirror) redirect(cmd *exec.Cmd, path, original string) (named bool) {
	point := func(arg *string) {
		name := *arg
		if !filepath.IsAbs(name) {
			name = filepath.Join(cmd.Dir, name)
		}
		if resolved, _ := filepath.EvalSymlinks(name); resolved == original || filepath.Clean(name) == path {
			*arg, named = m.of(original), true
		}
	}
	point(&cmd.Path)
	for i := range cmd.Args[1:] {
		point(&cmd.Args[1+i])
	}
	return named
}

func (m mirror) linkNeighbours(original string, linked map[string]bool) error {
	for below, dir := original, filepath.Dir(original); dir != below; below, dir = dir, filepath.Dir(dir) {
		if linked[dir] {
			continue
		}
		entries, _ := os.ReadDir(dir) // One that can't be listed can still be passed through.
		if below != original && len(entries) > crowded {
			continue
		}
		linked[dir] = true
		for _, entry := range entries {
			neighbour := filepath.Join(dir, entry.Name())
			if err := os.Symlink(neighbour, m.of(neighbour)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}
