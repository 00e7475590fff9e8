package git

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// The stages that hold the two sides of a conflict.
const ourStage, theirStage = 2, 3

func (g *git) index() []store.Staged {
	if !g.loaded {
		g.entries, g.loaded = must(g.repo.ReadIndex()), true
	}
	return g.entries
}

// lockIndex must come before a command reads an index that it will change.
func (g *git) lockIndex() {
	if g.indexLock == nil {
		g.indexLock, g.loaded = must(g.repo.Lock(g.repo.Dir+"/index")), false
	}
}

func (g *git) saveIndex() {
	check(g.indexLock.Commit(store.EncodeIndex(g.index())))
	g.indexLock = nil
}

// saveRefreshed saves what was learned of the files, if that is possible and the index is still the one that was read.
// It only makes the next run faster.
func (g *git) saveRefreshed(read *confined.Info) {
	if !g.refreshed || read == nil {
		return
	}
	if lock, err := g.repo.Lock(g.repo.Dir + "/index"); err == nil {
		if now, err := g.here.Stat(g.repo.Dir + "/index"); err == nil && now.SameFile(read) &&
			now.ChangeTime.Equal(read.ChangeTime) {
			_ = lock.Commit(store.EncodeIndex(g.index()))
		}
		lock.Release()
	}
}

// from returns the index from the first path that is not before name.
func (g *git) from(name string) []store.Staged {
	index := g.index()
	return index[sort.Search(len(index), func(i int) bool { return index[i].Path >= name }):]
}

func (g *git) stagesOf(name string) []store.Staged {
	rest, n := g.from(name), 0
	for n < len(rest) && rest[n].Path == name {
		n++
	}
	return rest[:n:n]
}

func (g *git) stagedVersion(name string) store.Version {
	return itemOr(g.stagesOf(name), 0, store.Staged{}).Version
}

func (g *git) tracksBelow(folder string) bool {
	rest := g.from(folder + "/")
	return len(rest) > 0 && strings.HasPrefix(rest[0].Path, folder+"/")
}

// staged returns the files that the next commit would hold, without those in conflict.
func (g *git) staged(spec pathspec) (files []store.Entry) {
	for _, s := range g.index() {
		if spec.matches(s.Path) && s.Stage == 0 && !s.OnlyIntent {
			files = append(files, s.Entry)
		}
	}
	return files
}

func (g *git) conflicted(spec pathspec) (names []string) {
	for _, s := range g.index() {
		if s.Stage > 0 && spec.matches(s.Path) {
			names = append(names, s.Path)
		}
	}
	return slices.Compact(names)
}

// stage puts entries into the index, in the place of all that clashes with them. An entry with no mode only removes.
func (g *git) stage(updates []store.Staged) {
	replaced, files := map[string]bool{}, map[string]bool{}
	var added []store.Staged
	for _, s := range updates {
		replaced[s.Path] = true
		if s.Mode == 0 {
			continue
		} else if !store.ValidPath(s.Path) {
			die("invalid path '%s'", s.Path)
		}
		added, files[s.Path] = append(added, s), true
		for folder := parentOf(s.Path); folder != ""; folder = parentOf(folder) {
			replaced[folder] = true
		}
	}
	g.entries = append(slices.DeleteFunc(slices.Clone(g.index()), func(s store.Staged) bool {
		folder := parentOf(s.Path)
		for folder != "" && !files[folder] {
			folder = parentOf(folder)
		}
		return replaced[s.Path] || folder != ""
	}), added...)
	slices.SortFunc(g.entries, func(a, b store.Staged) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Stage-b.Stage)
	})
}

func asStaged(entries []store.Entry) []store.Staged {
	staged := make([]store.Staged, len(entries))
	for i, e := range entries {
		staged[i].Entry = e
	}
	return staged
}
