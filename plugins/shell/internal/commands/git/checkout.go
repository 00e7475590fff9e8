package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// switching is a request to move HEAD.
type switching struct {
	create, target                 string
	replace, orphan, detach, force bool
	quiet, track, noTrack          bool
}

func (s *switching) declare(flags *command.Flags, create, replace string) {
	flags.String(&s.create, create+"=BRANCH", "make a branch and go to it")
	flags.Func(replace+"=BRANCH", "the same, even if it exists", func(name string) error {
		s.create, s.replace = name, true
		return nil
	})
	flags.Func("--orphan=BRANCH", "go to a new branch with no history", func(name string) error {
		s.create, s.orphan = name, true
		return nil
	})
	flags.Bool(&s.detach, "-d --detach", "go to a commit, on no branch")
	flags.Bool(&s.force, "-f --force --discard-changes", "throw local changes away")
	flags.Bool(&s.quiet, "-q --quiet", "say nothing")
	flags.Bool(&s.track, "-t --track", "follow the branch that is started from")
	flags.Bool(&s.noTrack, "--no-track", "follow no branch")
}

// remoteBranch returns the one remote branch with a name, or "".
func (g *git) remoteBranch(name string) string {
	found := slices.DeleteFunc(g.repo.Refs(remotes), func(ref string) bool {
		_, branch, _ := strings.Cut(shortRef(ref), "/")
		return branch != name
	})
	return choose(len(found) == 1, shortRef(itemOr(found, 0, "")), "")
}

func (g *git) checkout() {
	var s switching
	var side int
	flags := g.call.Flags()
	s.declare(flags, "-b", "-B")
	sideFlags(flags, &side)
	words, paths := g.parseDashed(flags)
	if len(words) > 0 {
		word := choose(words[0] == "-", "@{-1}", words[0])
		if !g.lookup(word).IsZero() || len(words) == 1 && g.remoteBranch(word) != "" {
			s.target, words = word, words[1:]
		} else if s.create != "" {
			die("'%s' is not a commit and a branch '%s' cannot be created from it", word, s.create)
		} else if paths != nil {
			die("invalid reference: %s", word)
		}
	}
	if paths = append(words, paths...); len(paths) == 0 {
		g.switchTo(s, false)
		return
	} else if s.create != "" {
		die("Cannot update paths and switch to branch '%s' at the same time.", s.create)
	}
	count, from := g.restorePaths(restoring{source: s.target, staged: s.target != "", worktree: true, overlay: true,
		side: side}, paths)
	if !s.quiet && !slices.Contains(g.call.Args, "--") {
		g.tell("Updated %s from %s", plural(count, "path"), from)
	}
}

func (g *git) switchCommand() {
	var s switching
	flags := g.call.Flags()
	s.declare(flags, "-c --create", "-C --force-create")
	words := g.parseCounted(flags, 0, 1)
	if len(words) > 0 {
		s.target = choose(words[0] == "-", "@{-1}", words[0])
	} else if s.create == "" && !s.detach {
		die("missing branch or commit argument")
	}
	if operation := g.operation(); operation != "" {
		die("cannot switch branch while a %s is in progress", operation)
	}
	g.switchTo(s, true)
}

// destination settles where a switch leads: a branch, or none, and a commit.
func (g *git) destination(s *switching, strict bool) (branch string, to store.ID) {
	if s.target == "@{-1}" {
		s.target = cmp.Or(g.previousBranch(1), s.target)
	}
	if s.create == "" && !s.detach {
		if s.track {
			_, s.create, _ = strings.Cut(s.target, "/")
		} else if remote := g.remoteBranch(s.target); remote != "" && g.lookup(s.target).IsZero() {
			s.create, s.target = s.target, remote
		} else if s.target == "" || s.target == "HEAD" {
			return g.currentBranch(), g.head()
		} else if id := g.ref(heads + s.target); !id.IsZero() {
			return s.target, id
		}
	}
	if to = g.lookupCommit(cmp.Or(s.target, "HEAD")); to.IsZero() && (s.target != "" || s.create == "") {
		die("invalid reference: %s", cmp.Or(s.target, "HEAD"))
	} else if strict && s.create == "" && !s.detach {
		die("a branch is expected, got commit '%s'", s.target)
	}
	if s.create != "" {
		g.checkNewBranch(s.create, s.replace)
	}
	return s.create, choose(s.orphan && strict, store.ID{}, to)
}

func (g *git) switchTo(s switching, strict bool) {
	g.lockIndex()
	from, left := g.head(), g.currentBranch()
	branch, to := g.destination(&s, strict)
	if s.force {
		g.resetAll(g.treeOf(to), pathspec{})
	} else if g.listConflicts() {
		g.refuse("you need to resolve your current index first")
	} else {
		g.transition(g.treeOf(from), g.treeOf(to), "checkout")
	}
	existed := !g.ref(heads + branch).IsZero()
	if !s.quiet && !to.IsZero() && !s.orphan && (s.create == "" || s.target != "") {
		for _, c := range compare(g.filesOf(g.treeOf(to), pathspec{}), g.working(pathspec{})) {
			g.printPath(string(c.letter())+"\t", c.new.Path, false)
		}
	}
	g.saveIndex()
	if s.create != "" && !s.orphan && !to.IsZero() {
		g.createBranch(s, to)
	}
	if branch == "" {
		g.setState("HEAD", to.String()+"\n")
	} else {
		check(g.repo.SetSymbolic("HEAD", heads+branch))
	}
	g.endOperation()
	if !to.IsZero() && !s.orphan {
		g.logHead(from, to, "checkout: moving from "+cmp.Or(left, from.String())+" to "+cmp.Or(branch, s.target, "HEAD"))
	}
	if !s.quiet {
		g.announceSwitch(s, left, branch, from, existed)
	}
}

func (g *git) headline(id store.ID) string {
	return g.abbreviate(id) + " " + subject(g.commit(id).Message)
}

func (g *git) announceSwitch(s switching, left, branch string, from store.ID, existed bool) {
	if left == "" && from != g.head() {
		g.tell("Previous HEAD position was %s", g.headline(from))
	}
	switch {
	case branch == "":
		g.tell("HEAD is now at %s", g.headline(g.head()))
	case s.create != "" && !existed:
		g.tell("Switched to a new branch '%s'", branch)
	case s.create != "":
		g.tell("%s branch '%s'", choose(left == branch, "Reset", "Switched to and reset"), branch)
	default:
		if s.target != "" && s.target != "HEAD" {
			g.tell("%s '%s'", choose(left == branch, "Already on", "Switched to branch"), branch)
		}
		g.printf("%s", g.tracking(branch))
	}
}
