package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// headOf returns the reference that marks an operation as under way.
func headOf(operation string) string {
	return strings.ToUpper(strings.ReplaceAll(operation, "-", "_")) + "_HEAD"
}

// operation returns the merge, cherry-pick or revert that is waiting to be committed, or "".
func (g *git) operation() string {
	for _, operation := range [...]string{"merge", "cherry-pick", "revert"} {
		if g.state(headOf(operation)) != "" {
			return operation
		}
	}
	return ""
}

func (g *git) requireConcluded() {
	if operation := g.operation(); operation != "" {
		die("You have not concluded your %s (%s exists).", operation, headOf(operation))
	}
}

func (g *git) endOperation() {
	g.removeState("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD")
}

// abandon is rollBack, unless a file that was merged cleanly has been edited since.
func (g *git) abandon(to store.ID) {
	undone := versionsOf(targets(g.stagedChanges(g.treeOf(to), pathspec{})))
	for _, c := range g.unstagedChanges(pathspec{}) {
		if _, lost := undone[c.new.Path]; lost && !c.unmerged && c.new.Mode != 0 {
			g.tell("error: Entry '%s' not uptodate. Cannot merge.", c.new.Path)
			die("Could not reset index file to revision 'HEAD'.")
		}
	}
	g.rollBack(to)
}

// rollBack undoes an operation and returns to a commit. Changes that were never staged are kept.
func (g *git) rollBack(to store.ID) {
	g.lockIndex()
	var touched pathspec
	for _, c := range g.stagedChanges(g.treeOf(to), pathspec{}) {
		touched.included = append(touched.included, exactly(c.new.Path))
	}
	if touched.included != nil {
		g.resetAll(g.treeOf(to), touched)
	}
	g.saveIndex()
	g.moveHead(g.head(), to, "reset: moving to "+choose(to == g.head(), "HEAD", to.String()))
	g.endOperation()
}

func favorFlag(flags *command.Flags, favor *string) {
	flags.Choice(favor, "-X --strategy-option=SIDE", "settle conflicts for ours or theirs", "ours", "theirs")
}

type merging struct {
	favor                                     string
	noForward, onlyForward, squash, stopShort bool
	unrelated, quiet                          bool
}

func (g *git) merge() {
	var o merging
	var abort, resume bool
	flags := g.call.Flags()
	paragraphs := g.messageFlags(flags)
	flags.Bool(&o.noForward, "--no-ff", "always make a merge commit")
	flags.Bool(&o.onlyForward, "--ff-only", "never make one")
	flags.Accept("--ff", "fast-forward when possible")
	flags.Bool(&o.squash, "--squash", "only stage the result")
	flags.Bool(&o.stopShort, "--no-commit", "stop before the commit")
	flags.Bool(&o.unrelated, "--allow-unrelated-histories", "merge without a common ancestor")
	flags.Bool(&o.quiet, "-q --quiet", "say less")
	flags.Bool(&abort, "--abort", "give up the merge under way")
	flags.Bool(&resume, "--continue", "commit it")
	flags.Accept("--no-edit", "start no editor")
	favorFlag(flags, &o.favor)
	switch words := g.parseCounted(flags, 0, 1); {
	case (abort || resume) && g.operation() != "merge":
		die("There is no merge %s (MERGE_HEAD missing).", choose(abort, "to abort", "in progress"))
	case abort:
		g.abandon(g.head())
	case resume:
		g.makeCommit(commitOptions{})
	default:
		word := itemOr(words, 0, "@{u}")
		g.startMerge(choose(word == "-", "@{-1}", word), tidy(*paragraphs...), o)
	}
}

func (g *git) startMerge(word, message string, o merging) {
	g.lockIndex()
	g.refuseConflicts("Merging")
	ours, theirs := g.head(), g.lookupCommit(word)
	g.requireConcluded()
	if theirs.IsZero() {
		g.tell("merge: %s - not something we can merge", word)
		exit(1)
	}
	switch bases := g.mergeBases(theirs, ours); {
	case slices.Contains(bases, theirs):
		g.println("Already up to date.")
	case ours.IsZero() || slices.Contains(bases, ours) && !o.noForward:
		g.fastForward(word, ours, theirs, o)
	case o.onlyForward:
		die("Not possible to fast-forward, aborting.")
	case len(bases) == 0 && !o.unrelated:
		die("refusing to merge unrelated histories")
	default:
		g.mergeCommits(word, cmp.Or(message, g.mergeMessage(word)), g.baseTree(bases), theirs, o)
	}
}

// baseTree returns the tree to merge against. Several common ancestors are merged into one first.
func (g *git) baseTree(bases []store.ID) store.ID {
	tree := g.treeOf(itemOr(bases, 0, store.ID{}))
	for i := 1; i < len(bases); i++ {
		m := merger{git: g, ourLabel: "Temporary merge branch 1", theirLabel: "Temporary merge branch 2"}
		m.run(g.baseTree(g.mergeBases(bases[0], bases[i])), tree, g.treeOf(bases[i]))
		tree = g.treeWith(g.filesOf(tree, pathspec{}), asStaged(targets(m.changes)))
	}
	return tree
}

// treeWith stores the tree that some files make once they have been updated as the index would be.
func (g *git) treeWith(files []store.Entry, updates []store.Staged) store.ID {
	scratch := &git{worktree: worktree{entries: asStaged(files), loaded: true}}
	scratch.stage(updates)
	return must(g.repo.WriteTree(scratch.staged(pathspec{})))
}

func (g *git) mergeMessage(word string) string {
	kind, name := "commit", g.fullRef(word)
	for _, folder := range [...][2]string{{heads, "branch"}, {tags, "tag"}, {remotes, "remote-tracking branch"}} {
		if strings.HasPrefix(name, folder[0]) {
			kind, word = folder[1], shortRef(name)
		}
	}
	return g.mergeTitle(kind + " '" + word + "'")
}

func (g *git) mergeTitle(merged string) string {
	into := cmp.Or(g.currentBranch(), "HEAD")
	return "Merge " + merged + choose(into == "main" || into == "master", "", " into "+into) + "\n"
}

func (g *git) fastForward(word string, from, to store.ID, o merging) {
	if !o.quiet && !from.IsZero() {
		g.printf("Updating %s..%s\n", g.abbreviate(from), g.abbreviate(to))
	}
	g.transition(g.treeOf(from), g.treeOf(to), "merge")
	g.saveIndex()
	if !o.squash {
		g.moveHead(from, to, "merge "+word+": Fast-forward")
	}
	g.printMerged("Fast-forward"+choose(o.squash, "\nSquash commit -- not updating HEAD", ""), from, to, o)
}

func (g *git) printMerged(heading string, from, to store.ID, o merging) {
	if from.IsZero() {
		return
	}
	g.setState("ORIG_HEAD", from.String()+"\n")
	if !o.quiet {
		g.println(heading)
		d := g.newDiffer()
		d.stat, d.summary = true, true
		d.print(d.refine(g.compareTrees(g.treeOf(from), g.treeOf(to), pathspec{})))
	}
}

func (g *git) requireNothingStaged(operation string, status int) {
	if staged := g.stagedChanges(g.treeOf(g.head()), pathspec{}); len(staged) > 0 {
		g.tell("error: Your local changes to the following files would be overwritten by %s:\n  %s", operation,
			staged[0].new.Path)
		exit(status)
	}
}

func (g *git) mergeCommits(word, message string, base, theirs store.ID, o merging) {
	const statusRefused = 2
	ours, m := g.head(), merger{git: g, ourLabel: "HEAD", theirLabel: word, favor: o.favor}
	g.requireNothingStaged("merge", statusRefused)
	m.run(base, g.treeOf(ours), g.treeOf(theirs))
	if !g.isClear(m.changes, "merge") {
		exit(statusRefused)
	}
	clean := m.finish()
	g.saveIndex()
	if clean && !o.squash && !o.stopShort {
		id := g.commitIndex(&store.Commit{Parents: []store.ID{ours, theirs}, Author: g.identity("AUTHOR"),
			Message: message})
		g.moveHead(ours, id, "merge "+word+": Merge made by the 'ort' strategy.")
		g.printMerged("Merge made by the 'ort' strategy.", ours, id, o)
		return
	}
	g.setState("MERGE_MSG", message)
	if o.squash {
		g.println("Squash commit -- not updating HEAD")
	} else {
		g.setState("MERGE_HEAD", theirs.String()+"\n")
	}
	if !clean {
		g.println("Automatic merge failed; fix conflicts and then commit the result.")
		exit(1)
	}
	g.tell("Automatic merge went well; stopped before committing as requested")
}

// commitIndex completes a commit with the index as its tree, and stores it.
func (g *git) commitIndex(c *store.Commit) store.ID {
	c.Tree, c.Committer = must(g.repo.WriteTree(g.staged(pathspec{}))), g.identity("COMMITTER")
	c.ID = must(g.repo.Write(c.Object()))
	return c.ID
}
