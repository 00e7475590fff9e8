package git

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"path"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// maxFiles bounds the paths of a tree, which can name the same subtree again and again.
const maxFiles = 5_000_000

// change is how one file differs. Both sides have a path, and the side on which it is absent has no mode.
type change struct {
	old, new store.Entry
	// similarity is a percentage, for a rename.
	similarity int
	unmerged   bool
}

func (c change) renames() bool { return c.old.Path != c.new.Path }

func (c change) letter() byte {
	switch {
	case c.unmerged:
		return 'U'
	case c.renames():
		return 'R'
	case c.old.Mode == 0:
		return 'A'
	case c.new.Mode == 0:
		return 'D'
	case c.old.Mode.Type() != c.new.Mode.Type():
		return 'T'
	}
	return 'M'
}

// compare returns the differences of two sorted lists.
func compare(before, after []store.Entry) (changes []change) {
	for len(before)+len(after) > 0 {
		var c change
		order := choose(len(before) == 0, 1, -1)
		if len(before) > 0 && len(after) > 0 {
			order = cmp.Compare(before[0].SortKey(), after[0].SortKey())
		}
		if order <= 0 {
			c.old, c.new.Path, before = before[0], before[0].Path, before[1:]
		}
		if order >= 0 {
			c.new, c.old.Path, after = after[0], after[0].Path, after[1:]
		}
		if c.old != c.new {
			changes = append(changes, c)
		}
	}
	return changes
}

// compareTrees does not look into the subtrees that are the same. The zero ID is an empty tree.
func (g *git) compareTrees(before, after store.ID, spec pathspec) (changes []change) {
	var descend func(before, after store.ID, prefix string)
	visited := 0
	descend = func(before, after store.ID, prefix string) {
		g.checkStopped()
		for _, c := range compare(must(g.repo.ReadTree(before, prefix)), must(g.repo.ReadTree(after, prefix))) {
			if visited++; visited > maxFiles {
				die("a tree holds more than %d files", maxFiles)
			}
			if name := c.new.Path; c.old.Mode != store.Directory && c.new.Mode != store.Directory {
				if spec.matches(name) {
					changes = append(changes, c)
				}
			} else if spec.reaches(name) {
				descend(c.old.ID, c.new.ID, name+"/")
			}
		}
	}
	descend(before, after, "")
	return changes
}

// filesOf returns the files of a tree.
func (g *git) filesOf(tree store.ID, spec pathspec) []store.Entry {
	return targets(g.compareTrees(store.ID{}, tree, spec))
}

func targets(changes []change) []store.Entry {
	entries := make([]store.Entry, len(changes))
	for i, c := range changes {
		entries[i] = c.new
	}
	return entries
}

// withConflicts puts a mark in the place of the change of each path that is in conflict.
func (g *git) withConflicts(changes []change, spec pathspec) []change {
	conflicted := g.conflicted(spec)
	changes = slices.DeleteFunc(changes, func(c change) bool {
		_, found := slices.BinarySearch(conflicted, c.new.Path)
		return found
	})
	for _, name := range conflicted {
		changes = append(changes, change{old: store.Entry{Path: name}, new: store.Entry{Path: name}, unmerged: true})
	}
	return sortChanges(changes)
}

func sortChanges(changes []change) []change {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.new.Path, b.new.Path) })
	return changes
}

func (g *git) stagedChanges(tree store.ID, spec pathspec) []change {
	return g.withConflicts(compare(g.filesOf(tree, spec), g.staged(spec)), spec)
}

func (g *git) unstagedChanges(spec pathspec) []change {
	return g.withConflicts(compare(g.staged(spec), g.working(spec)), spec)
}

func (g *git) isDirty() bool {
	return len(g.stagedChanges(g.treeOf(g.head()), pathspec{}))+len(g.unstagedChanges(pathspec{})) > 0
}

// maxRenamePairs bounds how many pairs of files are compared by content.
const maxRenamePairs = 1_000_000

// findRenames joins removed and added files that are at least half the same.
func (g *git) findRenames(changes []change) []change {
	var removed, added []int
	byID := map[store.ID][]int{}
	for i, c := range changes {
		if c.letter() == 'D' {
			removed, byID[c.old.ID] = append(removed, i), append(byID[c.old.ID], i)
		} else if c.letter() == 'A' {
			added = append(added, i)
		}
	}
	used := map[int]bool{}
	join := func(from, to, similarity int) {
		if !used[from] && !changes[to].renames() && changes[from].old.Mode.Type() == changes[to].new.Mode.Type() {
			changes[to].old, changes[to].similarity, used[from] = changes[from].old, similarity, true
		}
	}
	for _, sameName := range [...]bool{true, false} {
		for _, to := range added {
			for _, from := range byID[changes[to].new.ID] {
				g.checkStopped()
				if !sameName || path.Base(changes[from].old.Path) == path.Base(changes[to].new.Path) {
					join(from, to, 100)
				}
			}
		}
	}
	removed = slices.DeleteFunc(removed, func(i int) bool { return used[i] })
	added = slices.DeleteFunc(added, func(i int) bool { return changes[i].renames() })
	for _, p := range g.similarPairs(changes, removed, added) {
		join(p.from, p.to, p.similarity)
	}
	var kept []change
	for i, c := range changes {
		if !used[i] {
			kept = append(kept, c)
		}
	}
	return kept
}

type pairing struct{ from, to, similarity int }

// similarPairs returns the likely renames, the best first.
func (g *git) similarPairs(changes []change, removed, added []int) (pairs []pairing) {
	if count := len(removed) * len(added); count == 0 || count > maxRenamePairs {
		return nil
	}
	seed := maphash.MakeSeed()
	prints := make([]fingerprint, len(removed))
	for i, from := range removed {
		prints[i] = newFingerprint(seed, g.content(changes[from].old.Version))
	}
	for _, to := range added {
		target := newFingerprint(seed, g.content(changes[to].new.Version))
		for i, from := range removed {
			if similarity := target.similarity(prints[i]); similarity >= 50 {
				pairs = append(pairs, pairing{from, to, similarity})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pairing) int { return b.similarity - a.similarity })
	return pairs
}

// fingerprint counts the bytes of a file by the line, or the piece of a long line, that they are in.
type fingerprint struct {
	size   int
	pieces map[uint64]int
}

func newFingerprint(seed maphash.Seed, content []byte) fingerprint {
	f := fingerprint{len(content), map[uint64]int{}}
	for line := range bytes.Lines(content) {
		for piece := range slices.Chunk(line, 64) {
			f.pieces[maphash.Bytes(seed, piece)] += len(piece)
		}
	}
	return f
}

func (f fingerprint) similarity(other fingerprint) int {
	larger, shared := max(f.size, other.size, 1), 0
	if 2*min(f.size, other.size) < larger {
		return 0
	}
	for piece, count := range f.pieces {
		shared += min(count, other.pieces[piece])
	}
	return int(int64(shared) * 100 / int64(larger))
}
