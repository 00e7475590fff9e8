package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

const stashRef = "refs/stash"

func (g *git) stash() {
	action := "push"
	if len(g.args) > 0 && !strings.HasPrefix(g.args[0], "-") {
		action, g.args = g.args[0], g.args[1:]
	}
	if action == "push" || action == "save" {
		g.pushStash(action == "save")
		return
	}
	var quiet bool
	flags, d := g.call.Flags(), g.newDiffer()
	flags.Bool(&quiet, "-q --quiet", "say nothing")
	if action == "show" {
		d.declare(flags)
	}
	words := g.parseCounted(flags, 0, 1)
	switch action {
	case "list":
		for i, move := range g.repo.Moves(stashRef) {
			g.printf("stash@{%d}: %s\n", i, move.Reason)
		}
	case "clear":
		check(g.repo.DeleteRef(stashRef))
	case "show":
		_, c := g.chosenStash(words)
		d.stat = d.stat || !d.shows()
		d.print(d.refine(g.changesOf(c, pathspec{})))
	case "apply", "pop", "drop":
		n, c := g.chosenStash(words)
		applied := action == "drop" || g.applyStash(c, quiet)
		if action != "drop" && !quiet {
			g.newReport(pathspec{}, "normal", false).printLong("No commits yet")
		}
		if !applied {
			g.printf("%s", choose(action == "pop", "The stash entry is kept in case you need it again.\n", ""))
			exit(1)
		}
		if action != "apply" {
			g.dropStash(n)
			if !quiet {
				g.printf("Dropped %sstash@{%d} (%s)\n",
					choose(len(words) == 0 || !strings.Contains(words[0], "@"), "refs/", ""), n, c.ID)
			}
		}
	default:
		die("stash takes push, pop, apply, list, show, drop or clear, not '%s'", action)
	}
}

func (g *git) chosenStash(words []string) (int, *store.Commit) {
	moves, word := g.repo.Moves(stashRef), itemOr(words, 0, "0")
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(word, "stash@{"), "}"))
	if len(moves) == 0 {
		g.tell("No stash entries found.")
		exit(1)
	} else if err != nil || n < 0 || n >= len(moves) {
		g.refuse("%s is not a valid reference", word)
	}
	return n, g.commit(moves[n].To)
}

func (g *git) dropStash(n int) {
	moves := slices.Delete(g.repo.Moves(stashRef), n, n+1)
	if len(moves) == 0 {
		check(g.repo.DeleteRef(stashRef))
		return
	}
	g.setRef(stashRef, g.ref(stashRef), moves[0].To, "")
	check(g.repo.SetMoves(stashRef, moves))
}

func (g *git) pushStash(operandsAreMessage bool) {
	var message string
	var untracked, keepIndex, quiet bool
	flags := g.call.Flags()
	flags.String(&message, "-m --message=TEXT", "describe the changes")
	flags.Bool(&untracked, "-u --include-untracked", "put untracked files away too")
	flags.Bool(&keepIndex, "-k --keep-index", "leave the staged changes in place")
	flags.Bool(&quiet, "-q --quiet", "say nothing")
	paths := g.parse(flags)
	if operandsAreMessage {
		message, paths = cmp.Or(message, strings.Join(paths, " ")), nil
	}
	g.lockIndex()
	spec, head := g.pathspec(paths), g.head()
	if g.listConflicts() {
		exit(1)
	} else if head.IsZero() {
		g.tell("You do not have the initial commit yet")
		exit(1)
	}
	updates, others := g.workToStash(g.treeOf(head), spec), []store.Staged(nil)
	if untracked {
		others = g.newEntries(slices.DeleteFunc(survey{git: g, spec: spec}.run().others, isFolderName), true)
	}
	g.requireMatches(spec)
	if len(updates)+len(others)+len(g.stagedChanges(g.treeOf(head), spec)) == 0 {
		g.printf("%s", choose(quiet, "", "No local changes to save\n"))
		return
	}
	branch, staged := cmp.Or(g.currentBranch(), "(no branch)"), g.treeWith(g.staged(pathspec{}), nil)
	save := func(tree store.ID, message string, parents ...store.ID) store.ID {
		c := store.Commit{Tree: tree, Parents: parents, Author: g.identity("AUTHOR"),
			Committer: g.identity("COMMITTER"), Message: message}
		return must(g.repo.Write(c.Object()))
	}
	where := fmt.Sprintf("on %s: %s", branch, g.headline(head))
	parents := []store.ID{head, save(staged, "index "+where+"\n", head)}
	if untracked {
		parents = append(parents, save(g.treeWith(nil, others), "untracked files "+where+"\n"))
	}
	message = choose(message == "", "WIP "+where, "On "+branch+": "+message)
	g.setRef(stashRef, g.ref(stashRef), save(g.treeWith(g.staged(pathspec{}), updates), message, parents...), message)
	for _, s := range others {
		g.removeFile(s.Path)
	}
	g.resetAll(choose(keepIndex, staged, g.treeOf(head)), spec)
	g.saveIndex()
	if len(paths) == 0 {
		g.endOperation()
	}
	if !quiet {
		g.println("Saved working directory and index state " + message)
	}
}

// workToStash returns how the worktree differs from the index, in all the files that a reset to the tree would touch.
func (g *git) workToStash(tree store.ID, spec pathspec) []store.Staged {
	files := g.filesOf(tree, spec)
	committed := versionsOf(files)
	updates := slices.DeleteFunc(g.trackedUpdates(spec, true), func(s store.Staged) bool {
		return s.Mode == 0 && committed[s.Path].Mode == 0
	})
	for _, e := range files {
		if len(g.stagesOf(e.Path)) == 0 {
			updates = append(updates, g.onDisk(&store.Staged{Entry: e}, true))
		}
	}
	return updates
}

func isFolderName(name string) bool { return strings.HasSuffix(name, "/") }

// applyStash reports whether the changes went in without a conflict.
func (g *git) applyStash(c *store.Commit, quiet bool) bool {
	g.lockIndex()
	if g.listConflicts() {
		return false
	}
	var untracked []change
	if len(c.Parents) > 2 {
		untracked = g.compareTrees(store.ID{}, g.treeOf(c.Parents[2]), pathspec{})
	}
	m := merger{git: g, ourLabel: "Updated upstream", theirLabel: "Stashed changes"}
	m.run(g.treeOf(firstParent(c)), g.treeWith(g.staged(pathspec{}), nil), c.Tree)
	if !g.isClear(slices.Concat(m.changes, untracked), "merge") {
		return false
	} else if c.Tree == g.treeOf(firstParent(c)) && !quiet {
		g.println("Already up to date.")
	}
	clean := m.finish()
	g.checkOut(targets(untracked))
	if clean { // Only new files stay staged.
		var earlier []store.Entry
		for _, change := range m.changes {
			if change.old.Mode != 0 {
				earlier = append(earlier, change.old)
			}
		}
		g.stage(asStaged(earlier))
	}
	g.saveIndex()
	return clean
}

// putAway stashes any local changes for an operation that needs none, and returns the entry or the zero ID. The entry
// stays in the list meanwhile, so that nothing is lost if the operation dies.
func (g *git) putAway() store.ID {
	g.requireConcluded()
	if !g.isDirty() {
		return store.ID{}
	}
	g.args = []string{"--quiet", "--message=autostash"}
	g.pushStash(false)
	g.println("Created autostash: " + g.abbreviate(g.ref(stashRef)))
	return g.ref(stashRef)
}

// bringBack undoes putAway.
func (g *git) bringBack(stashed store.ID) {
	n := slices.IndexFunc(g.repo.Moves(stashRef), func(move store.Move) bool { return move.To == stashed })
	switch {
	case stashed.IsZero():
	case g.operation() != "" || !g.applyStash(g.commit(stashed), true):
		g.tell("The autostash could not be applied cleanly. Your changes are safe in the stash.")
	default:
		g.tell("Applied autostash.")
		if n >= 0 {
			g.dropStash(n)
		}
	}
}
