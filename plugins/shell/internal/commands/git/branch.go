package git

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) branch() {
	var s switching
	var remove, rename, current, all, onlyRemote, unset bool
	var verbosity int
	var upstream string
	flags := g.call.Flags()
	l := g.newRefListing(flags)
	flags.Bool(&all, "-a --all", "list remote branches too")
	flags.Bool(&onlyRemote, "-r --remotes", "list only those")
	flags.On("-v --verbose", "show each one's commit; twice, its upstream too", func() { verbosity++ })
	flags.Bool(&current, "--show-current", "show the current branch")
	flags.Bool(&remove, "-d --delete", "delete branches that are merged")
	flags.On("-D", "delete branches anyway", func() { remove, s.replace = true, true })
	flags.Bool(&rename, "-m --move", "rename a branch")
	flags.On("-M", "the same, even if the new name exists", func() { rename, s.replace = true, true })
	flags.Bool(&s.replace, "-f --force", "replace a branch that exists")
	flags.String(&upstream, "-u --set-upstream-to=BRANCH", "follow BRANCH")
	flags.Bool(&unset, "--unset-upstream", "follow no branch")
	flags.Bool(&s.track, "-t --track", "follow the branch that is started from")
	flags.Bool(&s.noTrack, "--no-track", "don't")
	flags.Bool(&s.quiet, "-q --quiet", "say nothing")
	words := g.parse(flags)
	switch named := itemOr(words, 0, g.currentBranch()); {
	case current:
		g.printf("%s", choose(named == "", "", named+"\n"))
	case remove:
		g.deleteBranches(words, choose(onlyRemote, remotes, heads), s)
	case rename && len(words) > 0:
		g.renameBranch(choose(len(words) == 2, named, g.currentBranch()), words[len(words)-1], s.replace)
	case rename:
		die("branch name required")
	case unset:
		g.unfollow(named)
	case upstream != "":
		g.follow(named, g.fullRef(upstream), s.quiet)
	case len(words) == 0 || l.list || all || onlyRemote:
		l.printBranches(words, !onlyRemote, all || onlyRemote, verbosity)
	default:
		s.create, s.target = named, itemOr(words, 1, cmp.Or(g.currentBranch(), "HEAD"))
		g.checkNewBranch(named, s.replace)
		g.refuseCurrent(named)
		if g.lookupCommit(s.target).IsZero() {
			die("not a valid object name: '%s'", s.target)
		}
		g.createBranch(s, g.lookupCommit(s.target))
	}
}

func (l *refListing) printBranches(patterns []string, local, remote bool, verbosity int) {
	var rows [][2]string // the label and the reference
	if local && l.currentBranch() == "" && !l.list && l.shape == "" {
		rows = append(rows, [2]string{"* (" + cmp.Or(l.detachedText(), "no branch") + ")", "HEAD"})
	}
	current, _ := l.repo.Ref("HEAD")
	folders := append(choose(local, []string{heads}, nil), choose(remote, []string{remotes}, nil)...)
	for _, name := range l.choose(shortNameFits(patterns), folders...) {
		label := choose(local && strings.HasPrefix(name, remotes), "remotes/", "") + shortRef(name)
		rows = append(rows, [2]string{choose(name == current, "* ", "  ") + label, name})
	}
	width := 0
	for _, row := range rows {
		width = max(width, choose(verbosity > 0, len(row[0]), 0))
	}
	for _, row := range rows {
		switch target, id := l.repo.Ref(row[1]); {
		case target != row[1]:
			l.printf("%-*s -> %s\n", width, row[0], shortRef(target))
		case verbosity == 0:
			l.println(row[0])
		default:
			l.printf("%-*s %s %s%s\n", width, row[0], l.abbreviate(id), l.standing(shortRef(target), verbosity > 1),
				subject(l.commit(id).Message))
		}
	}
}

func (g *git) standing(branch string, named bool) (text string) {
	if g.upstream(branch) != "" {
		text = strings.Trim(choose(named, shortRef(g.upstream(branch)), "")+": "+g.distanceText(branch), ": ")
	}
	return choose(text == "", "", "["+text+"] ")
}

func (g *git) checkNewBranch(name string, replace bool) {
	if !store.ValidRef(heads+name) || name == "HEAD" || name[0] == '-' {
		die("'%s' is not a valid branch name", name)
	} else if !replace && !g.ref(heads+name).IsZero() {
		die("a branch named '%s' already exists", name)
	} else if other := g.repo.Blocking(heads + name); other != "" {
		die("cannot lock ref '%s': '%s' exists; cannot create '%[1]s'", heads+name, other)
	}
}

// isInUse reports whether a branch is checked out or being rebased.
func (g *git) isInUse(name string) bool {
	rebase := g.currentRebase()
	return name == g.currentBranch() || rebase != nil && rebase.moving == heads+name
}

// refuseCurrent keeps a branch from being moved under the worktree.
func (g *git) refuseCurrent(name string) {
	if g.isInUse(name) && !g.head().IsZero() && g.top != nil {
		die("cannot force update the branch '%s' checked out at '%s'", name, g.top.Dir())
	}
}

func (g *git) createBranch(s switching, at store.ID) {
	old := g.ref(heads + s.create)
	reason := choose(old.IsZero(), "branch: Created from ", "branch: Reset to ") + cmp.Or(s.target, "HEAD")
	g.setRef(heads+s.create, old, at, reason)
	if start := g.fullRef(s.target); s.track || strings.HasPrefix(start, remotes) && !s.noTrack {
		g.follow(s.create, start, s.quiet)
	}
}

func (g *git) follow(branch, upstream string, quiet bool) {
	remote, name := ".", shortRef(upstream)
	if strings.HasPrefix(upstream, remotes) {
		remote, name, _ = strings.Cut(name, "/")
	} else if !strings.HasPrefix(upstream, heads) {
		die("the requested upstream is not a branch")
	}
	g.setConfig("branch."+branch+".remote", remote)
	g.setConfig("branch."+branch+".merge", heads+name)
	if !quiet {
		g.printf("branch '%s' set up to track '%s'.\n", branch, shortRef(upstream))
	}
}

func (g *git) unfollow(branch string) {
	g.removeSettings(func(key string) bool { return key == "branch."+branch+".remote" || key == "branch."+branch+".merge" })
}

func (g *git) deleteBranches(names []string, prefix string, s switching) {
	if len(names) == 0 {
		die("branch name required")
	}
	status := 0
	for _, name := range names {
		var problem string
		switch id := g.ref(prefix + name); {
		case id.IsZero():
			problem = fmt.Sprintf("branch '%s' not found.", name)
		case prefix == heads && g.isInUse(name):
			problem = fmt.Sprintf("Cannot delete branch '%s' checked out at '%s'", name, cmp.Or(g.top, g.here).Dir())
		case !s.replace && prefix == heads && !g.isAncestor(id, cmp.Or(g.ref(g.upstream(name)), g.head())):
			problem = fmt.Sprintf("The branch '%s' is not fully merged.\n"+
				"If you are sure you want to delete it, run 'git branch -D %[1]s'.", name)
		default:
			check(g.repo.DeleteRef(prefix + name))
			g.removeSection("branch." + name)
			if !s.quiet {
				g.printf("Deleted %sbranch %s (was %s).\n", choose(prefix == remotes, "remote-tracking ", ""), name,
					g.abbreviate(id))
			}
			continue
		}
		g.tell("error: %s", problem)
		status = 1
	}
	exit(status)
}

func (g *git) renameBranch(from, to string, replace bool) {
	id, isCurrent := g.ref(heads+from), from == g.currentBranch()
	if id.IsZero() && !isCurrent || from == "" {
		die("No branch named '%s'.", from)
	} else if from == to {
		return
	}
	g.checkNewBranch(to, replace)
	g.refuseCurrent(to)
	if !id.IsZero() {
		reason := "Branch: renamed " + heads + from + " to " + heads + to
		check(g.repo.SetMoves(heads+to, g.repo.Moves(heads+from)))
		g.setRef(heads+to, g.ref(heads+to), id, reason)
		check(g.repo.DeleteRef(heads + from))
	}
	if isCurrent {
		check(g.repo.SetSymbolic("HEAD", heads+to))
	}
	g.renameSection("branch."+from, "branch."+to)
}
