package git

import (
	"path"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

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
