package git

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// trackedUpdates returns the selected entries whose files differ, as they now are.
func (g *git) trackedUpdates(spec pathspec, keep bool) (updates []store.Staged) {
	index := g.index()
	for i := range index {
		if s := &index[i]; spec.matches(s.Path) && (i == 0 || index[i-1].Path != s.Path) {
			if now := g.onDisk(s, keep); now.Version != s.Version || s.Stage > 0 || s.OnlyIntent {
				updates = append(updates, now)
			}
		}
	}
	return updates
}

// newEntries returns entries for files and repositories that are not tracked.
func (g *git) newEntries(names []string, keep bool) (entries []store.Staged) {
	for _, name := range names {
		now := g.onDisk(&store.Staged{Entry: store.Entry{Path: strings.TrimSuffix(name, "/")}}, keep)
		if now.Mode == 0 {
			die("'%s' does not have a commit checked out", name)
		}
		entries = append(entries, now)
	}
	return entries
}

func (g *git) add() {
	var all, onlyTracked, force, dryRun, verbose, intent bool
	var chmod string
	flags := g.call.Flags()
	flags.Bool(&all, "-A --all", "with no path, add the whole worktree")
	flags.Bool(&onlyTracked, "-u --update", "add only files that are tracked")
	flags.Bool(&force, "-f --force", "add ignored files too")
	flags.Bool(&dryRun, "-n --dry-run", "only say what would be added")
	flags.Bool(&verbose, "-v --verbose", "say what is added")
	flags.Bool(&intent, "-N --intent-to-add", "track new files without their content")
	flags.String(&chmod, "--chmod=+x|-x", "record the files as executable or not")
	words := g.parse(flags)
	if len(words) == 0 && !all && !onlyTracked {
		g.tell("Nothing specified, nothing added.")
		return
	} else if chmod != "" && chmod != "+x" && chmod != "-x" {
		die("--chmod param '%s' must be either -x or +x", chmod)
	}
	spec, keep := g.pathspec(words), !dryRun && !intent
	if !dryRun {
		g.lockIndex()
	}
	updates := g.trackedUpdates(spec, keep)
	if intent {
		updates = nil
	}
	if !onlyTracked {
		updates = append(updates, g.newEntries(survey{git: g, spec: spec, unruly: force}.run().others, keep)...)
	}
	refused := g.ignoredOperands(spec)
	for i, s := range updates {
		if verbose || dryRun {
			g.printf("%s '%s'\n", choose(s.Mode == 0, "remove", "add"), s.Path)
		}
		if intent && !dryRun {
			s.ID = must(g.repo.Write(store.Object{Kind: store.BlobKind}))
			updates[i] = store.Staged{Entry: s.Entry, OnlyIntent: true}
		}
	}
	if !dryRun {
		g.stage(updates)
		for i, s := range g.entries {
			if chmod != "" && s.Mode.Type() == store.Regular.Type() && spec.matches(s.Path) {
				g.entries[i].Mode = choose(chmod == "+x", store.Executable, store.Regular)
			}
		}
		g.saveIndex()
	}
	if len(refused) > 0 {
		g.tell("The following paths are ignored by one of your .gitignore files:\n%s", strings.Join(refused, "\n"))
		if g.enabled("advice.addignoredfile", true) {
			g.tell("hint: Use -f if you really want to add them.")
		}
		exit(1)
	}
}

// ignoredOperands returns the operands that selected nothing because they are ignored. One that names nothing is fatal.
func (g *git) ignoredOperands(spec pathspec) (ignored []string) {
	for _, p := range spec.unused() {
		if p.text == "" {
			continue
		}
		if info := g.lstat(p.text); info == nil {
			die("pathspec '%s' did not match any files", p.typed)
		} else if part := g.ignoredPart(p.text, info.IsDir()); part != "" {
			ignored = append(ignored, part)
		}
	}
	slices.Sort(ignored)
	return slices.Compact(ignored)
}
