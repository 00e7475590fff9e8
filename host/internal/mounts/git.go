package mounts

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxSubmoduleDepth is far beyond real use, and ends a loop of links.
const maxSubmoduleDepth = 16

// repositoryPaths returns what git would run hooks or read config from, as the user, if it were run in dir.
func (g *Guard) repositoryPaths(dir string) (paths []guarded, err error) {
	var visit func(worktree string, depth int) error
	visit = func(worktree string, depth int) error {
		dotGit := filepath.Join(worktree, ".git")
		if _, err := os.Lstat(dotGit); err != nil {
			if depth > 0 {
				// Git would take a .git that appeared in a submodule that is not checked out.
				paths = append(paths, guarded{name: worktree}.follow())
			}
			return nil
		}
		gitDir := pointsTo(dotGit, "gitdir:", dotGit)
		common := pointsTo(filepath.Join(gitDir, "commondir"), "", gitDir)
		paths = append(paths, guarded{name: dotGit}.follow())
		if common != dotGit {
			paths = append(paths, guarded{name: gitDir}.follow(), guarded{name: common}.follow())
		}
		// The index is what git itself goes by, and unlike .gitmodules no guest can have changed it.
		submodules, err := g.submodules(gitDir, common)
		if err != nil || depth == maxSubmoduleDepth {
			return err
		}
		for _, submodule := range submodules {
			if err := visit(filepath.Join(worktree, submodule), depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	err = visit(dir, 0)
	return paths, err
}

// pointsTo returns the path that a small file holds after prefix, or otherwise if there is no such file.
func pointsTo(file, prefix, otherwise string) string {
	content, err := readRegular(file, 4096)
	target, ok := strings.CutPrefix(string(content), prefix)
	if target = strings.TrimSpace(target); err != nil || !ok || target == "" {
		return otherwise
	}
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(filepath.Dir(file), target)
}

// readRegular refuses a FIFO or a device, since a guest may have made the repository and they would hang the host.
func readRegular(path string, most int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > most {
		return nil, fmt.Errorf("%s is not a regular file of a sane size", path)
	}
	return os.ReadFile(path)
}

type scannedIndex struct {
	file       fs.FileInfo
	submodules []string
}

func (g *Guard) submodules(gitDir, common string) ([]string, error) {
	index := filepath.Join(gitDir, "index")
	info, err := os.Stat(index)
	if err != nil {
		return nil, nil // Nothing has been added yet.
	}
	g.mu.Lock()
	last, ok := g.indexes[index]
	g.mu.Unlock()
	if ok && os.SameFile(last.file, info) && last.file.ModTime().Equal(info.ModTime()) && last.file.Size() == info.Size() {
		return last.submodules, nil
	}

	hashSize := 20
	if settings, _ := readRegular(filepath.Join(common, "config"), 16<<20); usesSHA256(settings) {
		hashSize = 32
	}
	shared, _ := fs.Glob(os.DirFS(gitDir), "sharedindex.*")
	scanned := scannedIndex{file: info}
	for _, name := range append(shared, "index") {
		content, err := readRegular(filepath.Join(gitDir, name), 1<<30)
		var found []string
		if err == nil {
			found, err = gitlinks(content, hashSize)
		}
		if err != nil {
			return nil, fmt.Errorf("its submodules can't be found, because %s can't be read: %w", filepath.Join(gitDir, name), err)
		}
		scanned.submodules = append(scanned.submodules, found...)
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.indexes == nil {
		g.indexes = map[string]scannedIndex{}
	}
	g.indexes[index] = scanned
	return scanned.submodules, nil
}

func usesSHA256(settings []byte) bool {
	for line := range bytes.Lines(bytes.ToLower(settings)) {
		key, value, _ := bytes.Cut(line, []byte("="))
		if string(bytes.TrimSpace(key)) == "objectformat" {
			return bytes.Contains(value, []byte("sha256"))
		}
	}
	return false
}

// gitlinks returns the paths of the submodules in an index, as gitformat-index(5) lays it out. It reads no extension,
// so that it works on any index that git can write.
func gitlinks(index []byte, hashSize int) (paths []string, err error) {
	const header, modeAt, statSize, gitlink, extended = 12, 24, 40, 0o160000, 0x4000
	if len(index) < header || string(index[:4]) != "DIRC" {
		return nil, errors.New("it is not a git index")
	}
	version, count := binary.BigEndian.Uint32(index[4:]), binary.BigEndian.Uint32(index[8:])
	if version < 2 || version > 4 {
		return nil, fmt.Errorf("its version is %d", version)
	}
	var name []byte
	for rest := index[header:]; count > 0; count-- {
		at := statSize + hashSize + 2
		if len(rest) <= at+2 {
			return nil, io.ErrUnexpectedEOF
		}
		if binary.BigEndian.Uint16(rest[at-2:])&extended != 0 {
			at += 2
		}
		keep := 0
		if version == 4 {
			drop, size := offsetVarint(rest[at:])
			keep, at = len(name)-drop, at+size
		}
		length := bytes.IndexByte(rest[at:], 0)
		if length < 0 || keep < 0 {
			return nil, io.ErrUnexpectedEOF
		}
		name = append(name[:keep], rest[at:at+length]...)
		if binary.BigEndian.Uint32(rest[modeAt:]) == gitlink && filepath.IsLocal(string(name)) {
			paths = append(paths, string(name))
		}
		if at += length + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		rest = rest[min(at, len(rest)):]
	}
	return paths, nil
}

// offsetVarint reads up to four bytes of git's big-endian varint, in which each further byte also adds one.
func offsetVarint(encoded []byte) (value, size int) {
	for i, b := range encoded[:min(len(encoded), 4)] {
		if i > 0 {
			value++
		}
		value, size = value<<7|int(b&0x7f), i+1
		if b < 0x80 {
			break
		}
	}
	return value, size
}
