package git

import (
	"cmp"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// restoring is a request to bring back files.
type restoring struct {
	source           string // or else the index
	staged, worktree bool
	// overlay keeps the files that the source lacks.
	overlay bool
	side    int
}

func (g *git) restore() {
	var r restoring
	flags := g.call.Flags()
	flags.String(&r.source, "-s --source=COMMIT", "take the files from COMMIT")
	flags.Bool(&r.staged, "-S --staged", "restore the index")
	flags.Bool(&r.worktree, "-W --worktree", "restore the worktree, as is done without -S")
	flags.On("--ours", "of a file in conflict, take our side", func() { r.side = 2 })
	flags.On("--theirs", "take their side", func() { r.side = 3 })
	flags.Accept("-q --quiet", "say nothing")
	paths := g.parse(flags)
	r.worktree = r.worktree || !r.staged
	if r.staged {
		r.source = cmp.Or(r.source, "HEAD")
	}
	if len(paths) == 0 {
		die("you must specify path(s) to restore")
	} else if r.source != "" && g.lookup(r.source).IsZero() {
		die("could not resolve %s", r.source)
	}
	g.restorePaths(r, paths)
}

// restorePaths returns how many files it wrote, and where from.
func (g *git) restorePaths(r restoring, paths []string) (count int, from string) {
	g.lockIndex()
	spec := g.pathspec(paths)
	var wanted []store.Entry
	var tree store.ID
	from = "the index"
	if r.source != "" {
		tree = g.resolve(r.source, store.TreeKind)
		wanted, from = g.filesOf(tree, spec), g.abbreviate(tree)
	} else {
		wanted = g.indexFiles(spec, r.side)
	}
	if r.overlay {
		g.requireMatches(spec)
	}
	changes := slices.DeleteFunc(compare(g.working(spec), wanted), func(c change) bool {
		return c.new.Mode == 0 && (r.overlay || r.source == "")
	})
	g.requireMatches(spec)
	if r.staged && r.overlay {
		g.stage(asStaged(wanted))
	} else if r.staged {
		g.resetIndex(tree, spec)
	}
	if r.worktree {
		g.checkOut(targets(changes))
	}
	g.saveIndex()
	return len(changes), from
}

// indexFiles returns the staged files, and of those in conflict the given side.
func (g *git) indexFiles(spec pathspec, side int) (files []store.Entry) {
	for _, name := range g.conflicted(spec) {
		if side == 0 {
			g.refuse("path '%s' is unmerged", name)
		} else if !slices.ContainsFunc(g.stagesOf(name), func(s store.Staged) bool { return s.Stage == side }) {
			g.refuse("path '%s' does not have %s version", name, choose(side == 2, "our", "their"))
		}
	}
	for _, s := range g.index() {
		if spec.matches(s.Path) && !s.OnlyIntent && (s.Stage == 0 || s.Stage == side) {
			files = append(files, s.Entry)
		}
	}
	return files
}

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
