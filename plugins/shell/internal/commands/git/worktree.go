package git

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// worktree is the index, and what has been learned of the files.
type worktree struct {
	entries   []store.Staged
	loaded    bool
	indexLock *store.Lock
	// refreshed is set once an entry remembers its file anew, which is worth saving.
	refreshed  bool
	trustModes bool
	// realFolders says for each folder that was checked whether it is one, with no link on the way.
	realFolders map[string]bool
	// unstored holds a path for each content that has been hashed and may not be in the repository.
	unstored       map[store.ID]string
	attributeFiles map[string][]attributeLine
}

func parentOf(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

func (g *git) isRealFolder(folder string) bool {
	isReal, known := g.realFolders[folder]
	if folder == "" || known {
		return folder == "" || isReal
	}
	info := g.lstat(folder)
	if g.realFolders == nil {
		g.realFolders = map[string]bool{}
	}
	g.realFolders[folder] = info != nil && info.IsDir()
	return g.realFolders[folder]
}

// lstat describes a path of the worktree, or returns nil. What lies beyond a link is not in the worktree.
func (g *git) lstat(name string) *confined.Info {
	g.checkStopped()
	if !g.isRealFolder(parentOf(name)) {
		return nil
	}
	info, err := g.top.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return must(info, err)
}

func (g *git) readFile(name string, info *confined.Info) []byte {
	if info.IsSymlink() {
		return []byte(must(g.top.Readlink(name)))
	} else if info.Size() > store.MaxObject {
		die("'%s' is larger than 1 GiB", name)
	}
	return g.toRepository(name, must(g.top.ReadFile(name)))
}

// onDisk returns an entry as its file now is, with no mode if that is gone. With keep, new content is stored.
func (g *git) onDisk(s *store.Staged, keep bool) store.Staged {
	if s.Skipped || s.AssumeUnchanged {
		return *s
	}
	now, info := store.Staged{Entry: store.Entry{Path: s.Path}}, g.lstat(s.Path)
	if info == nil {
		return now
	} else if info.IsDir() {
		now.Version = g.nestedVersion(s)
		return now
	}
	now.Mode = modeOf(info.Mode())
	if !g.trustModes && !info.IsSymlink() {
		now.Mode = choose(s.Mode == store.Executable, s.Mode, store.Regular)
	}
	now.Remember(info)
	if s.Unchanged(info) && !s.OnlyIntent {
		now.ID = s.ID
		return now
	}
	blob := store.Object{Kind: store.BlobKind, Content: g.readFile(s.Path, info)}
	if now.ID = blob.ID(); keep && !g.repo.Has(now.ID) {
		if filter := g.attributesOf(s.Path).filter; filter != "" {
			die("'%s' needs the filter '%s', which can't run here", s.Path, filter)
		}
		must(g.repo.Write(blob))
	}
	if now.Version == s.Version {
		s.Remember(info)
		g.refreshed = true
	} else if !keep {
		if g.unstored == nil {
			g.unstored = map[store.ID]string{}
		}
		g.unstored[now.ID] = s.Path
	}
	return now
}

// nestedVersion returns the commit of a repository that lies at an entry's path.
func (g *git) nestedVersion(s *store.Staged) store.Version {
	if _, err := g.top.Lstat(s.Path + "/.git"); err == nil {
		nested := &git{call: g.call, here: g.top.At(g.top.Abs(s.Path))}
		nested.discover()
		if nested.repo != nil && nested.top != nil && nested.prefix == "" && !nested.head().IsZero() {
			return store.Version{Mode: store.Submodule, ID: nested.head()}
		}
	}
	return choose(s.Mode == store.Submodule, s.Version, store.Version{})
}

// working returns the tracked files as they are on the disk.
func (g *git) working(spec pathspec) (files []store.Entry) {
	index := g.index()
	for i := range index {
		if s := &index[i]; spec.matches(s.Path) && (i == 0 || index[i-1].Path != s.Path) {
			if now := g.onDisk(s, false); now.Mode != 0 {
				files = append(files, now.Entry)
			}
		}
	}
	return files
}

// content returns what a version holds, whether or not it is stored.
func (g *git) content(v store.Version) []byte {
	g.checkStopped()
	if name, ok := g.unstored[v.ID]; ok && !g.repo.Has(v.ID) {
		return g.readFile(name, must(g.top.Lstat(name)))
	} else if v.Mode == store.Submodule {
		return []byte("Subproject commit " + v.ID.String() + "\n")
	} else if v.Mode == 0 {
		return nil
	}
	return must(g.repo.ReadAs(v.ID, store.BlobKind))
}

// removeFile removes a path from the worktree, and the folders that this leaves empty.
func (g *git) removeFile(name string) {
	if info := g.lstat(name); info != nil && info.IsDir() {
		_ = g.top.Rmdir(name) // A submodule with files in it stays.
	} else if info != nil {
		check(g.top.Unlink(name))
	}
	for folder := parentOf(name); folder != "" && !strings.HasPrefix(g.prefix, folder+"/"); folder = parentOf(folder) {
		if !g.isRealFolder(folder) || g.top.Rmdir(folder) != nil {
			return
		}
		delete(g.realFolders, folder)
	}
}

// makeFolder makes a real folder, in the place of any file or link that is in the way.
func (g *git) makeFolder(folder string) {
	if g.isRealFolder(folder) {
		return
	}
	g.makeFolder(parentOf(folder))
	if g.lstat(folder) != nil {
		check(g.top.Unlink(folder))
	}
	check(g.top.Mkdir(folder, fs.ModePerm&^g.call.Umask()))
	g.realFolders[folder] = true
}

// writeFile puts content at a path of the worktree, in the place of whatever is there.
func (g *git) writeFile(name string, mode store.Mode, content []byte) {
	if mode == store.Submodule {
		g.makeFolder(name)
		return
	}
	g.makeFolder(parentOf(name))
	if g.lstat(name) != nil {
		if g.isRealFolder(name) && g.top.Access(name+"/.git", 0) == nil {
			die("'%s' holds a repository, and will not be replaced", name)
		}
		check(g.top.RemoveAll(name))
		if g.realFolders[name] {
			clear(g.realFolders)
		}
	}
	if mode == store.Symlink {
		check(g.top.Symlink(string(content), name))
		return
	}
	permissions := choose[fs.FileMode](mode == store.Executable, 0o777, 0o666) &^ g.call.Umask()
	file := must(g.top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions))
	_, err := file.Write(g.toWorktree(name, content))
	delete(g.attributeFiles, name)
	check(cmp.Or(err, file.Close()))
}

// checkOut makes the worktree hold some entries, of which those with no mode are removed. It returns them for the index.
func (g *git) checkOut(entries []store.Entry) []store.Staged {
	for _, e := range entries {
		if e.Mode == 0 {
			g.removeFile(e.Path)
		}
	}
	written := make([]store.Staged, len(entries))
	for i, e := range entries {
		written[i].Entry = e
		if e.Mode != 0 {
			g.writeFile(e.Path, e.Mode, g.content(e.Version))
			written[i].Remember(must(g.top.Lstat(e.Path)))
		}
	}
	return written
}
