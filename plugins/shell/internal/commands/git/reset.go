package git

import (
	"cmp"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) reset() {
	mode, quiet := "mixed", false
	flags := g.call.Flags()
	flags.On("--soft", "move only HEAD", func() { mode = "soft" })
	flags.On("--mixed", "reset the index too, as is done anyway", func() { mode = "mixed" })
	flags.On("--hard", "reset the worktree too", func() { mode = "hard" })
	flags.Bool(&quiet, "-q --quiet", "say nothing")
	revisions, paths := g.parseDashed(flags)
	if paths == nil && len(revisions) > 0 && revisions[0] == "HEAD" {
		revisions, paths = revisions[:1], revisions[1:]
	}
	revisions, paths = g.separate(revisions, paths)
	revision, from := itemOr(revisions, 0, "HEAD"), g.head()
	to := from
	paths = slices.Concat(revisions[min(len(revisions), 1):], paths)
	if revision != "HEAD" {
		to = g.resolve(revision, store.CommitKind)
	}
	if len(paths) > 0 && mode != "mixed" {
		die("Cannot do %s reset with paths.", mode)
	}
	g.lockIndex()
	switch {
	case mode == "hard":
		g.resetAll(g.treeOf(to), pathspec{})
	case mode == "mixed":
		g.resetIndex(g.treeOf(to), g.pathspec(paths))
	case g.operation() == "merge":
		die("Cannot do a soft reset in the middle of a merge.")
	}
	if mode == "mixed" && !quiet {
		for i, c := range g.unstagedChanges(pathspec{}) {
			g.printf("%s%c\t%s\n", choose(i == 0, "Unstaged changes after reset:\n", ""), c.letter(), c.new.Path)
		}
	}
	g.saveIndex()
	if len(paths) > 0 || to.IsZero() {
		return
	}
	g.setState("ORIG_HEAD", cmp.Or(from, to).String()+"\n")
	g.moveHead(from, to, "reset: moving to "+revision)
	g.endOperation()
	if mode == "hard" && !quiet {
		g.println("HEAD is now at " + g.headline(to))
	}
}
