package git

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) remove() {
	var cached, recursive, force, quiet, dryRun, lenient bool
	flags := g.call.Flags()
	flags.Bool(&cached, "--cached", "keep the files, and only stop tracking them")
	flags.Bool(&recursive, "-r", "remove whole directories")
	flags.Bool(&force, "-f --force", "remove files that have changes")
	flags.Bool(&quiet, "-q --quiet", "say nothing")
	flags.Bool(&dryRun, "-n --dry-run", "only say what would be removed")
	flags.Bool(&lenient, "--ignore-unmatch", "succeed even if nothing matches")
	spec := g.pathspec(g.parseCounted(flags, 1, -1))
	g.lockIndex()
	var doomed []store.Entry
	for _, s := range g.index() {
		if spec.matches(s.Path) {
			doomed = append(doomed, store.Entry{Path: s.Path})
		}
	}
	doomed = slices.Compact(doomed)
	for _, p := range spec.included {
		if !p.used && !lenient {
			die("pathspec '%s' did not match any files", p.typed)
		} else if p.used && !recursive && (p.text == "" || g.tracksBelow(p.text)) {
			die("not removing '%s' recursively without -r", p.typed)
		}
	}
	if !force {
		g.checkRemovable(doomed, spec, cached)
	}
	for _, e := range doomed {
		if !quiet {
			g.printf("rm '%s'\n", e.Path)
		}
	}
	if dryRun {
		return
	} else if !cached {
		g.checkOut(doomed)
	}
	g.stage(asStaged(doomed))
	g.saveIndex()
}

// checkRemovable refuses to remove content that is held nowhere else.
func (g *git) checkRemovable(doomed []store.Entry, spec pathspec, cached bool) {
	committed := versionsOf(g.filesOf(g.treeOf(g.head()), spec))
	var both, staged, local []string
	for _, e := range doomed {
		s := &g.stagesOf(e.Path)[0]
		now := g.onDisk(s, false)
		switch isStaged, isLocal := committed[e.Path] != s.Version, now.Version != s.Version; {
		case s.Stage > 0, now.Mode == 0:
		case isStaged && isLocal && (!cached || !s.OnlyIntent):
			both = append(both, e.Path)
		case isStaged && !cached:
			staged = append(staged, e.Path)
		case isLocal && !cached:
			local = append(local, e.Path)
		}
	}
	complain := func(names []string, problem, hint string) {
		if len(names) > 0 {
			g.tell("error: the following %s %s:\n    %s\n(use %s-f to force removal)",
				choose(len(names) == 1, "file has", "files have"), problem, strings.Join(names, "\n    "), hint)
		}
	}
	complain(both, "staged content different from both the\nfile and the HEAD", "")
	complain(staged, "changes staged in the index", "--cached to keep the file, or ")
	complain(local, "local modifications", "--cached to keep the file, or ")
	if len(both)+len(staged)+len(local) > 0 {
		exit(1)
	}
}
