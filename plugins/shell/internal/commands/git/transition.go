package git

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// obstacles returns the paths at which making some changes would lose local changes, and those with untracked files.
func (g *git) obstacles(changes []change) (changed, untracked []string) {
	var added pathspec
	for _, c := range changes {
		name, now := c.new.Path, store.Version{}
		if stages := g.stagesOf(name); len(stages) > 0 {
			now = stages[0].Version
			if disk := g.onDisk(&stages[0], false); disk.Mode != 0 && disk.Version != now && now.Mode != store.Submodule {
				changed = append(changed, name)
				continue
			}
		}
		if now != c.old.Version {
			changed = append(changed, name)
		} else if c.new.Mode != 0 {
			for !g.isRealFolder(parentOf(name)) {
				name = parentOf(name)
			}
			if info := g.lstat(name); info != nil && (info.IsDir() || len(g.stagesOf(name)) == 0) {
				added.included = append(added.included, exactly(name))
			}
		}
	}
	if added.included != nil {
		untracked = survey{git: g, spec: added}.run().others
		leaving := versionsOf(targets(changes))
		for _, s := range g.index() { // A file that is staged below a folder that is to become a file.
			if _, leaves := leaving[s.Path]; !leaves && added.matches(s.Path) {
				changed = append(changed, s.Path)
			}
		}
	}
	return changed, untracked
}

// isClear reports whether changes can be made without losing anything, and says so if not.
// The action is "checkout" or "merge".
func (g *git) isClear(changes []change, action string) bool {
	changed, untracked := g.obstacles(changes)
	doing := choose(action == "checkout", "switch branches", action)
	if len(changed) > 0 {
		g.tell("error: Your local changes to the following files would be overwritten by %s:\n\t%s\n"+
			"Please commit your changes or stash them before you %s.", action, strings.Join(changed, "\n\t"), doing)
	}
	if len(untracked) > 0 {
		g.tell("error: The following untracked working tree files would be overwritten by %s:\n\t%s\n"+
			"Please move or remove them before you %s.", action, strings.Join(untracked, "\n\t"), doing)
	}
	if len(changed)+len(untracked) > 0 {
		g.tell("Aborting")
	}
	return len(changed)+len(untracked) == 0
}

// transition takes the index and the worktree from one tree to another, and keeps the local changes.
func (g *git) transition(from, to store.ID, action string) {
	changes := slices.DeleteFunc(g.compareTrees(from, to, pathspec{}), func(c change) bool {
		return g.stagedVersion(c.new.Path) == c.new.Version
	})
	if !g.isClear(changes, action) {
		exit(1)
	}
	g.stage(g.checkOut(targets(changes)))
}

// listConflicts names the files in conflict, and reports whether there are any.
func (g *git) listConflicts() bool {
	names := g.conflicted(pathspec{})
	for _, name := range names {
		g.println(name + ": needs merge")
	}
	return len(names) > 0
}

// resetIndex makes the selected part of the index hold a tree, and leaves the entries that already do.
func (g *git) resetIndex(tree store.ID, spec pathspec) {
	var updates []store.Entry
	for _, s := range g.index() {
		if (s.Stage > 0 || s.OnlyIntent) && spec.matches(s.Path) {
			updates = append(updates, store.Entry{Path: s.Path})
		}
	}
	g.stage(asStaged(append(updates, targets(compare(g.staged(spec), g.filesOf(tree, spec)))...)))
}

// resetAll makes the selected part of the index and of the worktree hold a tree, whatever is lost.
func (g *git) resetAll(tree store.ID, spec pathspec) {
	changes := targets(compare(g.working(spec), g.filesOf(tree, spec)))
	g.resetIndex(tree, spec)
	g.stage(g.checkOut(changes))
}
