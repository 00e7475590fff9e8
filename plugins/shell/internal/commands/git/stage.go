package git

import (
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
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

func versionsOf(files []store.Entry) map[string]store.Version {
	versions := make(map[string]store.Version, len(files))
	for _, e := range files {
		versions[e.Path] = e.Version
	}
	return versions
}

func (g *git) move() {
	var force, verbose bool
	flags := g.call.Flags()
	flags.Bool(&force, "-f --force", "replace a file that exists")
	flags.Bool(&verbose, "-v --verbose", "say what is moved")
	words := g.parseCounted(flags, 2, -1)
	typed := words[len(words)-1]
	destination := g.fromTop(typed, g.prefix)
	intoFolder := g.isRealFolder(destination)
	if len(words) > 2 && !intoFolder {
		die("destination '%s' is not a directory", typed)
	}
	g.lockIndex()
	var moves [][2]string
	for _, word := range words[:len(words)-1] {
		from := g.fromTop(word, g.prefix)
		to := choose(intoFolder, path.Join(destination, path.Base(from)), destination)
		problem := g.moveProblem(from, to, force)
		if slices.ContainsFunc(moves, func(m [2]string) bool { return m[1] == to }) {
			problem = "multiple sources for the same target"
		} else if problem == "" && !intoFolder && strings.HasSuffix(typed, "/") && !g.isRealFolder(from) {
			problem, to = "destination directory does not exist", to+"/"
		}
		moves = append(moves, [2]string{from, to})
		if problem != "" {
			die("%s, source=%s, destination=%s", problem, from, to)
		}
	}
	defer g.saveIndex() // What has moved stays moved, even if a later move fails.
	for _, m := range moves {
		g.moveOne(m[0], m[1])
		if verbose {
			g.printf("Renaming %s to %s\n", m[0], m[1])
		}
	}
}

func (g *git) moveProblem(from, to string, force bool) string {
	switch stages := g.stagesOf(from); {
	case from == "" || g.lstat(from) == nil:
		return "bad source"
	case isWithin(to, from):
		return "can not move directory into itself"
	case !store.ValidPath(to):
		return "bad destination"
	case len(stages) == 0 && !g.tracksBelow(from):
		return choose(g.isRealFolder(from), "source directory is empty", "not under version control")
	case len(stages) > 0 && stages[0].Stage > 0:
		return "conflicted"
	case g.lstat(to) != nil && !force:
		return "destination exists"
	}
	return ""
}

func (g *git) moveOne(from, to string) {
	if !g.isRealFolder(parentOf(to)) {
		die("renaming '%s' failed: No such file or directory", from)
	} else if err := g.top.Rename(from, to); err != nil {
		die("renaming '%s' failed: %s", from, command.Reason(err))
	}
	clear(g.realFolders)
	var updates []store.Staged
	for _, s := range g.from(from) {
		if !strings.HasPrefix(s.Path, from) {
			break
		} else if isWithin(s.Path, from) {
			gone := store.Staged{Entry: store.Entry{Path: s.Path}}
			s.Path = to + s.Path[len(from):]
			updates = append(updates, gone, s)
		}
	}
	g.stage(updates)
}
