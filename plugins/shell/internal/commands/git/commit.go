package git

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// messageFlags declares -m and -F, and returns the paragraphs that they give.
func (g *git) messageFlags(flags *command.Flags) *[]string {
	paragraphs := new([]string)
	flags.Strings(paragraphs, "-m --message=TEXT", "add a paragraph to the message")
	flags.Func("-F --file=FILE", "take the message from FILE", func(name string) error {
		*paragraphs = append(*paragraphs, string(g.readInput(name)))
		return nil
	})
	return paragraphs
}

// tidy joins paragraphs, and drops the space at the ends of lines and the blank lines that are not needed.
func tidy(paragraphs ...string) string {
	var out strings.Builder
	gap := false
	for line := range strings.Lines(strings.Join(paragraphs, "\n\n")) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			out.WriteString(choose(gap && out.Len() > 0, "\n", "") + line + "\n")
		}
		gap = line == ""
	}
	if strings.Contains(out.String(), "\x00") {
		die("a NUL byte in a message is not allowed")
	}
	return out.String()
}

type commitOptions struct {
	message, author, date, reuse                   string
	paths                                          []string
	all, amend, allowEmpty, allowNoMessage, silent bool
	signOff, resetAuthor                           bool
}

func (g *git) commitCommand() {
	var o commitOptions
	flags := g.call.Flags()
	paragraphs := g.messageFlags(flags)
	flags.Bool(&o.all, "-a --all", "stage the changes of all tracked files first")
	flags.Bool(&o.amend, "--amend", "replace the last commit")
	flags.String(&o.reuse, "-C --reuse-message=COMMIT", "take the message and the author from COMMIT")
	flags.Func("--fixup=COMMIT", "say that this fixes COMMIT", func(revision string) error {
		*paragraphs = slices.Insert(*paragraphs, 0,
			"fixup! "+subject(g.commit(g.resolve(revision, store.CommitKind)).Message))
		return nil
	})
	flags.String(&o.author, "--author=NAME <EMAIL>", "name another author")
	flags.String(&o.date, "--date=DATE", "give the author's date")
	flags.Bool(&o.resetAuthor, "--reset-author", "with --amend, become the author")
	flags.Bool(&o.signOff, "-s --signoff", "add a Signed-off-by line")
	flags.Bool(&o.allowEmpty, "--allow-empty", "commit even with no change")
	flags.Bool(&o.allowNoMessage, "--allow-empty-message", "commit even with no message")
	flags.Bool(&o.silent, "-q --quiet", "say nothing")
	flags.Accept("--no-edit", "start no editor")
	flags.Accept("-n --no-verify", "run no hook")
	flags.Accept("--no-gpg-sign", "don't sign")
	flags.Accept("-o --only", "commit only the paths that are named")
	if o.paths = g.parse(flags); o.all && len(o.paths) > 0 {
		die("paths '%s ...' with -a does not make sense", o.paths[0])
	}
	o.message = tidy(*paragraphs...)
	g.makeCommit(o)
}

func (g *git) makeCommit(o commitOptions) {
	g.lockIndex()
	head, operation := g.head(), g.operation()
	if operation == "merge" && (o.amend || len(o.paths) > 0) {
		die("cannot amend or do a partial commit during a merge.")
	} else if o.amend && head.IsZero() {
		die("You have nothing to amend.")
	}
	c := g.draft(o, head, operation)
	c.Tree = g.treeToCommit(o, head)
	if !o.allowEmpty && !o.amend && operation != "merge" && len(g.compareTrees(g.treeOf(head), c.Tree, pathspec{})) == 0 {
		g.newReport(pathspec{}, "normal", false).printLong("Initial commit")
		exit(1)
	} else if c.Message == "" && !o.allowNoMessage {
		g.tell("Aborting commit due to empty commit message. There is no editor here: give one with -m or -F.")
		exit(1)
	}
	c.ID = must(g.repo.Write(c.Object()))
	kind := cmp.Or(choose(o.amend, "amend", ""), choose(head.IsZero(), "initial", ""),
		choose(operation == "revert", "", operation))
	g.moveHead(head, c.ID, strings.Replace("commit ("+kind+"): ", " ()", "", 1)+firstLine(c.Message))
	g.saveIndex()
	g.endOperation()
	if !o.silent {
		borrowed := (o.amend || o.reuse != "" || operation == "cherry-pick") && !o.resetAuthor
		g.printSummary(c, head.IsZero(), borrowed || o.date != "")
	}
}

// draft returns all of the commit but its tree.
func (g *git) draft(o commitOptions, head store.ID, operation string) *store.Commit {
	c := &store.Commit{Author: g.identity("AUTHOR"), Committer: g.identity("COMMITTER"), Message: o.message}
	if o.amend {
		c.Parents = g.commit(head).Parents
	} else if operation == "merge" {
		c.Parents = []store.ID{head, g.ref("MERGE_HEAD")}
	} else if !head.IsZero() {
		c.Parents = []store.ID{head}
	}
	if !o.amend && o.reuse == "" {
		c.Message = cmp.Or(c.Message, tidy(g.state("MERGE_MSG")))
	}
	model := cmp.Or(o.reuse, choose(o.amend, "HEAD", ""), choose(operation == "cherry-pick", headOf(operation), ""))
	if model != "" {
		earlier := g.commit(g.resolve(model, store.CommitKind))
		c.Message, c.Author = cmp.Or(c.Message, earlier.Message), choose(o.resetAuthor, c.Author, earlier.Author)
	}
	if given := store.ParseSignature(o.author); o.author != "" {
		if given.Name == "" || given.Email == "" || strings.ContainsAny(given.Name+given.Email, "<>\n") {
			die("--author '%s' is not 'Name <email>' and matches no existing author", o.author)
		}
		c.Author.Name, c.Author.Email = given.Name, given.Email
	}
	if o.date != "" {
		c.Author.When = g.parseDate(o.date)
	}
	if line := "Signed-off-by: " + person(c.Committer) + "\n"; o.signOff && !strings.HasSuffix(c.Message, line) {
		_, last, found := strings.Cut(c.Message[max(strings.LastIndex(c.Message, "\n\n"), 0):], "\n\n")
		key, _, isTrailer := strings.Cut(last, ": ")
		c.Message += choose(found && isTrailer && !strings.ContainsAny(key, " \n"), "", "\n") + line
	}
	return c
}

func (g *git) treeToCommit(o commitOptions, head store.ID) store.ID {
	spec := g.pathspec(o.paths)
	if o.all || len(o.paths) > 0 {
		g.stage(g.trackedUpdates(spec, true))
	}
	g.refuseConflicts("Committing")
	if len(o.paths) == 0 {
		return must(g.repo.WriteTree(g.staged(spec)))
	}
	others := slices.DeleteFunc(g.filesOf(g.treeOf(head), pathspec{}), func(e store.Entry) bool {
		return spec.matches(e.Path)
	})
	g.requireMatches(spec)
	return g.treeWith(others, asStaged(g.staged(spec)))
}

func (g *git) requireMatches(spec pathspec) {
	for _, p := range spec.unused() {
		g.tell("error: pathspec '%s' did not match any file(s) known to git", p.typed)
	}
	if len(spec.unused()) > 0 {
		exit(1)
	}
}

func (g *git) refuseConflicts(doing string) {
	if len(g.conflicted(pathspec{})) > 0 {
		g.tell("error: %s is not possible because you have unmerged files.\n"+
			"hint: Fix them up in the work tree, and then use 'git add/rm <file>'\n"+
			"hint: as appropriate to mark resolution and make a commit.", doing)
		die("Exiting because of an unresolved conflict.")
	}
}

func (g *git) printSummary(c *store.Commit, first, withDate bool) {
	g.printf("[%s%s %s] %s\n", cmp.Or(g.currentBranch(), "detached HEAD"), choose(first, " (root-commit)", ""),
		g.abbreviate(c.ID), subject(c.Message))
	if person(c.Author) != person(c.Committer) {
		g.println(" Author: " + person(c.Author))
	}
	if withDate {
		g.println(" Date: " + g.formatDate(c.Author.When, ""))
	}
	if len(c.Parents) < 2 {
		d := g.newDiffer()
		d.shortstat, d.summary = true, true
		d.print(d.refine(g.changesOf(c, pathspec{})))
	}
}
