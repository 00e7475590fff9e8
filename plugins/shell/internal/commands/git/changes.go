package git

import (
	"cmp"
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

// changesOf returns what a commit did to the selected files of its first parent.
func (g *git) changesOf(c *store.Commit, spec pathspec) []change {
	return g.compareTrees(g.treeOf(firstParent(c)), c.Tree, spec)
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

func versionsOf(files []store.Entry) map[string]store.Version {
	versions := make(map[string]store.Version, len(files))
	for _, e := range files {
		versions[e.Path] = e.Version
	}
	return versions
}
