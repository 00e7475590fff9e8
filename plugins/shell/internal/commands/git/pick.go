package git

import (
	"fmt"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// picking is a run of cherry-pick or revert.
type picking struct {
	*git
	name, favor       string
	stopShort, credit bool
	mainline          int
}

func (g *git) cherryPick() { (&picking{git: g, name: "cherry-pick"}).run() }
func (g *git) revert()     { (&picking{git: g, name: "revert"}).run() }

func (p *picking) run() {
	var abort, resume, skip bool
	flags := p.call.Flags()
	flags.Bool(&p.stopShort, "-n --no-commit", "only stage the result")
	flags.Bool(&p.credit, "-x", "name the original commit in the message")
	flags.Int(&p.mainline, "-m --mainline=N", "of a merge, take the change from parent N")
	flags.Bool(&abort, "--abort", "give up")
	flags.Bool(&resume, "--continue", "commit, and go on")
	flags.Bool(&skip, "--skip", "go on without this commit")
	flags.Accept("--no-edit", "start no editor")
	favorFlag(flags, &p.favor)
	words, series := p.parse(flags), p.stoppedSeries()
	switch {
	case len(words) > 0 && p.operation() == "":
		series = &pickSeries{start: p.head(), queue: p.expand(words)}
	case len(words) > 0:
		die("a %s is already in progress", p.operation())
	case !abort && !resume && !skip:
		p.misuse("no commit given")
	case series == nil:
		die("no %s in progress", p.name)
	case abort && series.stop != p.head():
		p.tell("warning: You seem to have moved HEAD. Not rewinding, check your HEAD!")
		series.queue = nil
	case abort:
		p.abandon(series.start)
		series.queue = nil
	case skip:
		p.abandon(p.head())
	case p.operation() != "":
		p.makeCommit(commitOptions{})
	}
	p.removeState(queueFile)
	for i, id := range series.queue {
		if !p.pick(p.commit(id)) {
			p.saveIDs(queueFile, p.name, slices.Concat([]store.ID{series.start, p.head()}, series.queue[i+1:]))
			exit(1)
		}
	}
}

// queueFile holds a pickSeries while it waits for the user.
const queueFile = "PICK_QUEUE"

// pickSeries is the commits that are still to be picked or reverted, and where HEAD was at their start and their stop.
type pickSeries struct {
	start, stop store.ID
	queue       []store.ID
}

// stoppedSeries returns the series that waits for the user, or nil. One whose last pick was committed by hand is over.
func (p *picking) stoppedSeries() *pickSeries {
	name, ids := p.savedIDs(queueFile)
	switch waiting := p.operation() == p.name; {
	case name == p.name && (len(ids) > 2 || waiting && len(ids) == 2):
		return &pickSeries{ids[0], ids[1], ids[2:]}
	case waiting:
		return &pickSeries{start: p.head(), stop: p.head()}
	}
	return nil
}

func (p *picking) expand(words []string) (ids []store.ID) {
	for _, word := range words {
		w, start := &traversal{git: p.git}, len(ids)
		w.addRevision(word)
		for c := range w.commits {
			ids = append(ids, c.ID)
			if w.hidden == nil {
				break
			}
		}
		if p.name == "cherry-pick" {
			slices.Reverse(ids[start:])
		}
	}
	return ids
}

// pick applies or undoes one commit, and reports whether the run can go on.
func (p *picking) pick(c *store.Commit) bool {
	p.lockIndex()
	p.refuseConflicts("Picking")
	if !p.stopShort {
		p.requireNothingStaged(p.name, statusFatal)
	}
	if len(c.Parents) > 1 && (p.mainline < 1 || p.mainline > len(c.Parents)) {
		die("commit %s is a merge, and needs a valid -m option.", c.ID)
	}
	from, to := p.treeOf(itemOr(c.Parents, choose(len(c.Parents) > 1, p.mainline-1, 0), store.ID{})), c.Tree
	m := merger{git: p.git, ourLabel: "HEAD", theirLabel: p.conflictLabel(c), favor: p.favor}
	made := &store.Commit{Author: c.Author, Message: c.Message}
	if !p.head().IsZero() {
		made.Parents = []store.ID{p.head()}
	}
	if p.name == "revert" {
		from, to, m.theirLabel, made.Author = to, from, "parent of "+m.theirLabel, p.identity("AUTHOR")
		made.Message = fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.\n", subject(c.Message), c.ID)
	} else if p.credit {
		made.Message += fmt.Sprintf("\n(cherry picked from commit %s)\n", c.ID)
	}
	m.run(from, must(p.repo.WriteTree(p.staged(pathspec{}))), to)
	if !p.isClear(m.changes, "merge") {
		die("%s failed", p.name)
	}
	clean := m.finish()
	p.saveIndex()
	if clean && !p.stopShort && len(m.changes) > 0 {
		p.moveHead(p.head(), p.commitIndex(made), p.name+": "+subject(made.Message))
		p.printSummary(made, false, true)
		return true
	}
	p.setState("MERGE_MSG", made.Message)
	if p.stopShort {
		return clean
	}
	p.setState(headOf(p.name), c.ID.String()+"\n")
	if clean {
		p.newReport(pathspec{}, "normal", false).printLong("No commits yet")
		p.tell("The %s of %s changes nothing. Use 'git %[1]s --skip' or 'git commit --allow-empty'.", p.name,
			p.abbreviate(c.ID))
	} else {
		p.tell("error: could not %s %s... %s\nhint: Resolve the conflicts, 'git add' the files and run 'git %s --continue'.",
			choose(p.name == "revert", p.name, "apply"), p.abbreviate(c.ID), subject(c.Message), p.name)
	}
	return false
}
