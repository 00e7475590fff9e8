package git

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// rebaseFile holds a rebaseState while a rebase waits for the user.
const rebaseFile = "REBASE_QUEUE"

type rebaseState struct {
	// moving is the reference to move at the end, or HEAD, and original where it stood.
	moving                  string
	original, onto, stashed store.ID
	// queue holds the commits that are still to be applied. After a stop, the first is the one that it stopped at.
	queue []store.ID
}

// currentRebase returns the rebase that is under way, or nil.
func (g *git) currentRebase() *rebaseState {
	moving, ids := g.savedIDs(rebaseFile)
	if len(ids) < 4 {
		return nil
	}
	return &rebaseState{moving, ids[0], ids[1], ids[2], ids[3:]}
}

func (r *report) printRebase(state *rebaseState) {
	onto := r.abbreviate(state.onto)
	r.printf("rebase in progress; onto %s\nYou are currently rebasing branch '%s' on '%[1]s'.\n", onto,
		shortRef(state.moving))
	r.printf("  (%s run \"git rebase --continue\")\n",
		choose(len(r.conflicts) == 0, "all conflicts fixed:", "fix conflicts and then"))
	r.println("  (use \"git rebase --skip\" to skip this patch)")
	r.println("  (use \"git rebase --abort\" to check out the original branch)\n")
}

// rebasing is one run of rebase.
type rebasing struct {
	*git
	rebaseState
	favor string
	quiet bool
}

func (g *git) rebase() {
	var abort, resume, skip bool
	var onto string
	r, autostash, flags := &rebasing{git: g}, g.enabled("rebase.autostash", false), g.call.Flags()
	flags.String(&onto, "--onto=COMMIT", "put the commits there, and not on UPSTREAM")
	flags.Bool(&resume, "--continue", "commit what is staged, and go on")
	flags.Bool(&skip, "--skip", "go on without this commit")
	flags.Bool(&abort, "--abort", "give up")
	flags.Bool(&autostash, "--autostash", "put local changes away meanwhile")
	flags.Bool(&r.quiet, "-q --quiet", "say less")
	flags.On("-i --interactive", "refused", func() { die("there is no editor here, so a rebase can't be interactive") })
	favorFlag(flags, &r.favor)
	words := g.parseCounted(flags, 0, 2)
	if abort || resume || skip {
		r.resume(abort, skip)
		return
	}
	upstream := itemOr(words, 0, "@{u}")
	base, target := g.lookupCommit(upstream), g.lookupCommit(cmp.Or(onto, upstream))
	if base.IsZero() || target.IsZero() {
		die("invalid upstream '%s'", choose(base.IsZero(), upstream, onto))
	} else if len(words) == 2 && g.currentRebase() == nil {
		g.switchTo(switching{target: words[1], quiet: true}, false)
	}
	r.start(target, []store.ID{base}, cmp.Or(onto, upstream), autostash)
}

// start puts on top of a commit those that HEAD has and the upstream ones don't.
func (r *rebasing) start(onto store.ID, upstream []store.ID, label string, autostash bool) {
	if operation := choose(r.currentRebase() != nil, "rebase", r.operation()); operation != "" {
		die("a %s is already in progress: use its --continue or --abort", operation)
	} else if autostash {
		r.stashed = r.putAway()
	} else if len(r.unstagedChanges(pathspec{})) > 0 {
		r.refuse("cannot rebase: You have unstaged changes.\nerror: Please commit or stash them.")
	} else if len(r.stagedChanges(r.treeOf(r.head()), pathspec{})) > 0 {
		r.refuse("cannot rebase: Your index contains uncommitted changes.\nerror: Please commit or stash them.")
	}
	r.moving, r.original = r.repo.Ref("HEAD")
	own := topological((&traversal{git: r.git, tips: []store.ID{r.original}, hidden: upstream}).commits)
	isMerge := func(c *store.Commit) bool { return len(c.Parents) > 1 }
	slices.Reverse(own)
	if r.original == onto && len(own) == 0 ||
		len(own) > 0 && firstParent(own[0]) == onto && !slices.ContainsFunc(own, isMerge) {
		if !r.quiet {
			r.printf("%s is up to date.\n", choose(r.moving == "HEAD", "HEAD", "Current branch "+shortRef(r.moving)))
		}
		r.bringBack(r.stashed)
		return
	}
	r.onto, r.queue = onto, r.notYetApplied(slices.DeleteFunc(own, isMerge), upstream[0])
	r.lockIndex()
	if changes := r.compareTrees(r.treeOf(r.original), r.treeOf(onto), pathspec{}); !r.isClear(changes, "checkout") {
		r.bringBack(r.stashed)
		exit(1)
	}
	r.transition(r.treeOf(r.original), r.treeOf(onto), "checkout")
	r.saveIndex()
	r.setState("ORIG_HEAD", r.original.String()+"\n")
	r.setState("HEAD", onto.String()+"\n")
	r.logHead(r.original, onto, "rebase (start): checkout "+label)
	r.applyQueue()
}

// notYetApplied leaves out the commits whose change the upstream has also made.
func (r *rebasing) notYetApplied(own []*store.Commit, upstream store.ID) (ids []store.ID) {
	theirs := map[string][]*store.Commit{}
	for _, c := range r.onlyIn(upstream, r.original) {
		if len(c.Parents) == 1 {
			theirs[r.pathsOf(c)] = append(theirs[r.pathsOf(c)], c)
		}
	}
	for _, c := range own {
		same := func(other *store.Commit) bool { return r.patchOf(other) == r.patchOf(c) }
		if paths := r.pathsOf(c); paths == "" || !slices.ContainsFunc(theirs[paths], same) {
			ids = append(ids, c.ID)
		} else if !r.quiet {
			r.tell("warning: skipped previously applied commit %s", r.abbreviate(c.ID))
		}
	}
	return ids
}

func (r *rebasing) pathsOf(c *store.Commit) string {
	var paths strings.Builder
	for _, change := range r.changesOf(c, pathspec{}) {
		paths.WriteString(change.new.Path + "\x00")
	}
	return paths.String()
}

// patchOf returns a commit's patch without what depends on where it is applied.
func (r *rebasing) patchOf(c *store.Commit) string {
	var whole, kept strings.Builder
	d := r.newDiffer()
	d.out, d.patch = bufio.NewWriter(&whole), true
	d.print(r.changesOf(c, pathspec{}))
	check(d.out.Flush())
	isBinary := strings.Contains(whole.String(), "\nBinary files ") // Then only the names of its blobs tell it apart.
	for line := range strings.Lines(whole.String()) {
		if !strings.HasPrefix(line, "@@") && (isBinary || !strings.HasPrefix(line, "index ")) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func (r *rebasing) applyQueue() {
	for ; len(r.queue) > 0; r.queue = r.queue[1:] {
		r.saveIDs(rebaseFile, r.moving, append([]store.ID{r.original, r.onto, r.stashed}, r.queue...))
		r.apply(r.commit(r.queue[0]))
	}
	if r.moving != "HEAD" {
		r.setRef(r.moving, r.original, r.head(), fmt.Sprintf("rebase (finish): %s onto %s", r.moving, r.onto))
	}
	r.end("finish")
	if !r.quiet {
		r.tell("Successfully rebased and updated %s.", choose(r.moving == "HEAD", "detached HEAD", r.moving))
	}
}

// apply makes one commit again, or stops the rebase. REBASE_HEAD marks a stop after which the index holds its change.
func (r *rebasing) apply(c *store.Commit) {
	r.lockIndex()
	m := merger{git: r.git, ourLabel: "HEAD", theirLabel: r.conflictLabel(c), favor: r.favor}
	m.run(r.treeOf(firstParent(c)), r.treeOf(r.head()), c.Tree)
	if !r.isClear(m.changes, "merge") {
		exit(1)
	} else if len(m.conflicts) == 0 {
		m.messages = nil
	}
	clean := m.finish()
	r.saveIndex()
	if clean {
		r.record(c, "pick")
		return
	}
	r.setState("REBASE_HEAD", c.ID.String()+"\n")
	r.refuse("could not apply %s... %s\n"+
		"hint: Resolve the conflicts, 'git add' the files and run 'git rebase --continue'.\n"+
		"Could not apply %[1]s... %[2]s", r.abbreviate(c.ID), subject(c.Message))
}

// record commits the index in the place of a commit, unless that had a change and now has none.
func (r *rebasing) record(c *store.Commit, step string) {
	head := r.head()
	switch {
	case len(r.stagedChanges(r.treeOf(head), pathspec{})) == 0 && c.Tree != r.treeOf(firstParent(c)):
	case step == "pick" && firstParent(c) == head:
		r.moveHead(head, c.ID, "rebase: fast-forward")
	default:
		made := &store.Commit{Parents: []store.ID{head}, Author: c.Author, Message: c.Message}
		r.moveHead(head, r.commitIndex(made), "rebase ("+step+"): "+subject(c.Message))
	}
}

func (r *rebasing) resume(abort, skip bool) {
	state := r.currentRebase()
	if state == nil {
		die("No rebase in progress?")
	}
	r.rebaseState = *state
	switch {
	case abort:
		r.rollBack(r.original)
		r.end("abort")
		return
	case skip:
		r.rollBack(r.head())
		r.queue = r.queue[1:]
	case r.listConflicts() || len(r.unstagedChanges(pathspec{})) > 0:
		r.println("You must edit all merge conflicts and then\nmark them as resolved using git add")
		exit(1)
	case r.state("REBASE_HEAD") != "":
		r.record(r.commit(r.queue[0]), "continue")
		r.queue = r.queue[1:]
	default:
		r.requireNothingStaged("rebase", 1)
	}
	r.removeState("REBASE_HEAD")
	r.applyQueue()
}

func (r *rebasing) end(how string) {
	if head := r.head(); r.moving != "HEAD" {
		check(r.repo.SetSymbolic("HEAD", r.moving))
		r.logHead(head, r.head(), "rebase ("+how+"): returning to "+r.moving)
	}
	r.removeState(rebaseFile, "REBASE_HEAD")
	r.bringBack(r.stashed)
}
