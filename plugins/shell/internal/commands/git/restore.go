package git

import (
	"cmp"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"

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

func sideFlags(flags *command.Flags, stage *int) {
	flags.On("--ours", "of a file in conflict, take our side", func() { *stage = ourStage })
	flags.On("--theirs", "take their side", func() { *stage = theirStage })
}

func (g *git) restore() {
	var r restoring
	flags := g.call.Flags()
	flags.String(&r.source, "-s --source=COMMIT", "take the files from COMMIT")
	flags.Bool(&r.staged, "-S --staged", "restore the index")
	flags.Bool(&r.worktree, "-W --worktree", "restore the worktree, as is done without -S")
	sideFlags(flags, &r.side)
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
			g.refuse("path '%s' does not have %s version", name, choose(side == ourStage, "our", "their"))
		}
	}
	for _, s := range g.index() {
		if spec.matches(s.Path) && !s.OnlyIntent && (s.Stage == 0 || s.Stage == side) {
			files = append(files, s.Entry)
		}
	}
	return files
}
