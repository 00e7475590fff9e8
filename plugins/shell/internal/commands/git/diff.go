package git

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/diff"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

// differ writes changes in the forms that the user asked for.
type differ struct {
	*git
	out *bufio.Writer

	patch, stat, shortstat, numstat, summary bool
	nameOnly, nameStatus, silent, checks     bool
	noRenames, reversed, asText, nul, full   bool
	context, width, leastDigits              int
	filter                                   string
	prefixes                                 [2]string
	ignoring                                 diff.Spacing
	// read gives the content of one side of a change.
	read func(store.Entry) []byte
}

func (g *git) newDiffer() *differ {
	return &differ{
		git: g, out: g.call.Stdout, context: 3, width: 80, prefixes: [2]string{"a/", "b/"},
		read: func(e store.Entry) []byte { return g.content(e.Version) },
	}
}

func (d *differ) declare(flags *command.Flags) {
	flags.Bool(&d.patch, "-p -u --patch", "show a patch")
	flags.Func("-U --unified=N", "show a patch with N lines of context", func(text string) error {
		lines, err := strconv.ParseUint(text, 10, 30)
		d.patch, d.context = true, int(lines)
		return err
	})
	flags.Bool(&d.silent, "-s --no-patch", "show no changes")
	flags.Func("--stat[=WIDTH]", "show a chart of the lines changed", func(text string) error {
		width, err := strconv.ParseUint(cmp.Or(text, "80"), 10, 16)
		d.stat, d.width = true, int(width)
		return err
	})
	flags.Bool(&d.shortstat, "--shortstat", "show only its totals")
	flags.Bool(&d.numstat, "--numstat", "show the counts for each file")
	flags.Bool(&d.summary, "--summary", "list new, removed and renamed files, and changed modes")
	flags.Bool(&d.nameOnly, "--name-only", "list the files")
	flags.Bool(&d.nameStatus, "--name-status", "list them, each with a letter")
	flags.Bool(&d.nul, "-z", "end names with NUL")
	flags.String(&d.filter, "--diff-filter=LETTERS", "keep the changes of these kinds; a small letter drops one")
	flags.Accept("-M --find-renames", "find renames")
	flags.Bool(&d.noRenames, "--no-renames", "don't")
	flags.Bool(&d.reversed, "-R", "swap the sides")
	flags.Bool(&d.asText, "-a --text", "treat every file as text")
	flags.Bool(&d.full, "--full-index", "give the full names of objects")
	flags.On("--no-prefix", "leave out a/ and b/", func() { d.prefixes = [2]string{} })
	flags.On("-w --ignore-all-space", "ignore white space", func() { d.ignoring = diff.AnySpace })
	flags.On("-b --ignore-space-change", "ignore its amount", func() { d.ignoring = diff.AnyAmountOfSpace })
	flags.On("--ignore-space-at-eol --ignore-cr-at-eol", "ignore it at the ends of lines", func() {
		d.ignoring = diff.AnyTrailingSpace
	})
	flags.Accept("--no-color", "use no color")
	flags.Func("--color[=WHEN]", "only never and auto", func(when string) error {
		_, err := d.call.Choose("--color", cmp.Or(when, "always"), "never", "auto")
		return err
	})
	flags.Accept("--no-ext-diff --no-textconv", "run no other program")
}

func (d *differ) shows() bool {
	return !d.silent && (d.patch || d.stat || d.shortstat || d.numstat || d.summary || d.nameOnly || d.nameStatus)
}

// refine reverses, pairs and filters changes, as was asked.
func (d *differ) refine(changes []change) []change {
	for i, c := range changes {
		if d.reversed {
			changes[i].old, changes[i].new = c.new, c.old
		}
	}
	if !d.noRenames && d.enabled("diff.renames", true) {
		changes = d.findRenames(changes)
	}
	return slices.DeleteFunc(changes, func(c change) bool {
		wanted := d.filter == strings.ToLower(d.filter) || strings.IndexByte(d.filter, c.letter()) >= 0
		return !wanted || strings.IndexByte(d.filter, c.letter()|0x20) >= 0
	})
}

func (d *differ) print(changes []change) {
	switch {
	case len(changes) == 0, !d.shows():
		return
	case d.nameOnly, d.nameStatus:
		d.printNames(changes)
		return
	}
	counted := d.stat || d.shortstat || d.numstat
	if counted {
		d.printCounts(changes)
	}
	if d.summary {
		d.printSummaryLines(changes)
	}
	if d.patch {
		d.out.WriteString(choose(counted || d.summary, "\n", ""))
		for _, c := range changes {
			d.printPatch(c)
		}
	}
}

func (d *differ) printNames(changes []change) {
	for _, c := range changes {
		fields := []string{string(c.letter()), c.new.Path}
		if d.nameOnly {
			fields = fields[1:]
		} else if c.renames() {
			fields = []string{fmt.Sprintf("R%03d", c.similarity), c.old.Path, c.new.Path}
		}
		for i, field := range fields {
			d.out.WriteString(choose(d.nul, field+"\x00", d.quoted(field)+choose(i < len(fields)-1, "\t", "\n")))
		}
	}
}

func (g *git) diff() {
	var cached, quiet, exitCode, outside, relative bool
	flags, d := g.call.Flags(), g.newDiffer()
	flags.Bool(&cached, "--cached --staged", "compare with the index, not the worktree")
	flags.Bool(&exitCode, "--exit-code", "exit with 1 if there are changes")
	flags.Bool(&quiet, "--quiet", "the same, in silence")
	flags.Bool(&d.checks, "--check", "report new trailing space and conflict markers")
	flags.Bool(&outside, "--no-index", "compare any two paths")
	flags.Bool(&relative, "--relative", "keep to the working directory, and give paths from there")
	d.declare(flags)
	words, paths := g.parseDashed(flags)
	var changes []change
	if outside || g.repo == nil && len(words) == 2 {
		changes, exitCode = d.compareOutside(append(words, paths...)), true
	} else {
		g.requireRepository()
		words, paths = g.separate(words, paths)
		changes = d.refine(g.compareRevisions(words, choose(relative, g.pathspecHere, g.pathspec)(paths), cached))
	}
	for i := range choose(relative, changes, nil) {
		changes[i].old.Path, changes[i].new.Path = g.relative(changes[i].old.Path), g.relative(changes[i].new.Path)
	}
	if d.ignoring != diff.ExactSpace && !d.nameOnly && !d.nameStatus {
		changes = slices.DeleteFunc(changes, func(c change) bool {
			return c.letter() == 'M' && c.old.Mode == c.new.Mode &&
				len(g.compareText(d.read(c.old), d.read(c.new), d.ignoring).Edits) == 0
		})
	}
	d.patch, d.silent = d.patch || !d.shows(), d.silent || quiet
	if d.checks {
		exit(choose(d.printProblems(changes), 2, 0))
	}
	d.print(changes)
	if (exitCode || quiet) && len(changes) > 0 {
		exit(1)
	}
}

func (g *git) compareRevisions(words []string, spec pathspec, cached bool) []change {
	if len(words) == 1 {
		if left, dots, right := splitRange(words[0]); dots == ".." {
			words = []string{left, right}
		} else if dots == "..." {
			bases := g.mergeBases(g.resolve(left, store.CommitKind), g.resolve(right, store.CommitKind))
			if len(bases) == 0 {
				die("%s: no merge base", words[0])
			}
			words = []string{bases[0].String(), right}
		}
	}
	switch {
	case len(words) > 2:
		g.misuse("more than two revisions")
	case len(words) == 2 && !g.peel(g.lookup(words[0]), store.BlobKind).IsZero():
		var sides [2]store.Entry
		for i, word := range words {
			_, name, _ := strings.Cut(word, ":")
			sides[i] = store.Entry{Path: cmp.Or(name, word),
				Version: store.Version{Mode: store.Regular, ID: g.resolve(word, store.BlobKind)}}
		}
		return choose(sides[0].ID == sides[1].ID, nil, []change{{old: sides[0], new: sides[1]}})
	case len(words) == 2:
		return g.compareTrees(g.resolve(words[0], store.TreeKind), g.resolve(words[1], store.TreeKind), spec)
	}
	g.requireWorktree()
	switch {
	case len(words) == 0 && cached:
		return g.stagedChanges(g.treeOf(g.head()), spec)
	case len(words) == 0:
		changes := g.unstagedChanges(spec)
		for i, c := range changes {
			for _, s := range choose(c.unmerged, g.stagesOf(c.new.Path), nil) {
				if s.Stage == ourStage { // A file in conflict is compared with our side.
					changes[i].old, changes[i].new = s.Entry, g.onDisk(&s, false).Entry
				}
			}
		}
		return changes
	case cached:
		return g.stagedChanges(g.resolve(words[0], store.TreeKind), spec)
	}
	return compare(g.filesOf(g.resolve(words[0], store.TreeKind), spec), g.working(spec))
}

// compareOutside compares two files or two folders that need not be in a repository.
func (d *differ) compareOutside(names []string) []change {
	if len(names) != 2 {
		d.misuse("--no-index takes two paths")
	}
	var lists [2][]store.Entry
	contents := map[store.ID][]byte{}
	for i, root := range names {
		walker := walk.Walker{System: d.call, Follow: walk.FollowRoots}
		walker.Fail = func(*walk.Entry, error) { d.refuse("Could not access '%s'", root) }
		walker.Enter = func(e *walk.Entry) (bool, error) {
			if !e.IsDir() && e.Path != "/dev/null" {
				blob := store.Object{Kind: store.BlobKind, Content: d.readInput(e.Path)}
				version := store.Version{Mode: modeOf(must(e.Info()).Mode().Perm()), ID: blob.ID()}
				lists[i] = append(lists[i], store.Entry{Path: e.Path[len(d.here.Abs(root)):], Version: version})
				contents[version.ID] = blob.Content
			}
			return true, nil
		}
		check(walker.Walk(d.ctx, d.here.Abs(root)))
		slices.SortFunc(lists[i], func(a, b store.Entry) int { return strings.Compare(a.Path, b.Path) })
	}
	d.read = func(e store.Entry) []byte { return contents[e.ID] }
	changes := compare(lists[0], lists[1])
	for i, c := range changes {
		old, now := strings.TrimPrefix(names[0]+c.old.Path, "/"), strings.TrimPrefix(names[1]+c.new.Path, "/")
		changes[i].old.Path, changes[i].new.Path = choose(c.old.Mode == 0, now, old), choose(c.new.Mode == 0, old, now)
	}
	return changes
}
