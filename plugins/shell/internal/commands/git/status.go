package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// report is the state of the worktree.
type report struct {
	*git
	staged, unstaged   []change
	conflicts          []string
	untracked, ignored []string
	hidesUntracked     bool
}

// newReport takes the value of --untracked-files.
func (g *git) newReport(spec pathspec, untracked string, withIgnored bool) *report {
	isConflict := func(c change) bool { return c.unmerged }
	r := &report{
		git: g, conflicts: g.conflicted(spec), hidesUntracked: untracked == "no",
		staged:   slices.DeleteFunc(g.findRenames(g.stagedChanges(g.treeOf(g.head()), spec)), isConflict),
		unstaged: slices.DeleteFunc(g.unstagedChanges(spec), isConflict),
	}
	if untracked != "no" {
		s := survey{git: g, spec: spec, deep: withIgnored && untracked == "all"}.run()
		r.untracked, r.ignored = s.others, s.ignored
		if untracked != "all" {
			r.untracked, r.ignored = s.collapse(s.others, nil), s.collapse(s.ignored, s.others)
		}
	}
	if !withIgnored {
		r.ignored = nil
	}
	return r
}

func (g *git) status() {
	var short, porcelain, branch, nul, ignored bool
	untracked := cmp.Or(g.setting("status.showuntrackedfiles"), "normal")
	flags := g.call.Flags()
	flags.Bool(&short, "-s --short", "give one line for each file")
	flags.Func("--porcelain[=v1]", "the same, with paths from the top", func(version string) error {
		porcelain = true
		if version != "" && version != "v1" && version != "1" {
			return fmt.Errorf("porcelain version '%s' is not supported", version)
		}
		return nil
	})
	flags.On("--long", "give the long form", func() { short, porcelain = false, false })
	flags.Bool(&branch, "-b --branch", "show the branch in the short form too")
	flags.Bool(&nul, "-z", "end entries with NUL")
	flags.Bool(&ignored, "--ignored", "show ignored files too")
	flags.Func("-u --untracked-files[=MODE]", "no, normal or all", func(mode string) (err error) {
		untracked, err = g.call.Choose("--untracked-files", cmp.Or(mode, "all"), "no", "normal", "all")
		return err
	})
	spec := g.pathspec(g.parse(flags))
	index, _ := g.here.Stat(g.repo.Dir + "/index")
	r := g.newReport(spec, untracked, ignored)
	g.saveRefreshed(index)
	if porcelain || nul {
		g.prefix = ""
	}
	if short || porcelain || nul {
		r.printShort(branch, nul)
	} else {
		r.printLong("No commits yet")
	}
}

// conflict returns the two letters and the words for how a path is in conflict.
func (g *git) conflict(name string) (letters, words string) {
	present := 0
	for _, s := range g.stagesOf(name) {
		present |= 1 << s.Stage >> 1
	}
	return [...]string{"", "DD", "AU", "UD", "UA", "DU", "AA", "UU"}[present], [...]string{
		"", "both deleted", "added by us", "deleted by them", "added by them", "deleted by us", "both added",
		"both modified",
	}[present]
}

func (r *report) printShort(branch, nul bool) {
	end := choose(nul, "\x00", "\n")
	show := func(name string) string {
		name = r.relative(name)
		if nul {
			return name
		}
		return choose(r.quoted(name) == name && strings.Contains(name, " "), `"`+name+`"`, r.quoted(name))
	}
	if branch {
		r.printf("## %s%s", r.shortHeading(), end)
	}
	rows := map[string][]byte{}
	for _, c := range r.staged {
		name := show(c.new.Path)
		if c.renames() {
			name = choose(nul, name+end+c.old.Path, show(c.old.Path)+" -> "+name)
		}
		rows[c.new.Path] = fmt.Appendf(nil, "%c  %s", c.letter(), name)
	}
	for _, c := range r.unstaged {
		if rows[c.new.Path] == nil {
			rows[c.new.Path] = []byte("   " + show(c.new.Path))
		}
		rows[c.new.Path][1] = c.letter()
	}
	for _, name := range r.conflicts {
		letters, _ := r.conflict(name)
		rows[name] = []byte(letters + " " + show(name))
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		r.printf("%s%s", rows[name], end)
	}
	for _, name := range r.untracked {
		r.printf("?? %s%s", show(name), end)
	}
	for _, name := range r.ignored {
		r.printf("!! %s%s", show(name), end)
	}
}

func (r *report) shortHeading() string {
	branch := r.currentBranch()
	switch {
	case branch == "":
		return "HEAD (no branch)"
	case r.head().IsZero():
		return "No commits yet on " + branch
	case r.upstream(branch) == "":
		return branch
	}
	return strings.TrimSuffix(fmt.Sprintf("%s...%s [%s]", branch, shortRef(r.upstream(branch)), r.distanceText(branch)),
		" []")
}

// detachedText names where HEAD was detached.
func (g *git) detachedText() string {
	for _, move := range g.repo.Moves("HEAD") {
		if _, name, found := strings.Cut(move.Reason, " to "); found && strings.HasPrefix(move.Reason, "checkout: ") {
			if full := g.fullRef(name); name == "HEAD" || full == "" || g.lookupCommit(full) != move.To {
				name = g.abbreviate(move.To)
			}
			return "HEAD detached " + choose(move.To == g.head(), "at ", "from ") + name
		}
	}
	return ""
}

func (r *report) printLong(unbornText string) {
	unborn := r.head().IsZero()
	if state := r.currentRebase(); state != nil {
		r.printRebase(state)
	} else if branch := r.currentBranch(); branch == "" {
		r.println(cmp.Or(r.detachedText(), "Not currently on any branch."))
	} else {
		r.println("On branch " + branch)
		if standing := r.tracking(branch); standing != "" {
			r.println(standing)
		}
	}
	operation := r.operation()
	r.printOperation(operation)
	if unborn {
		r.printf("\n%s\n\n", unbornText)
	}
	var unstage []string
	if operation != "merge" && operation != "cherry-pick" {
		unstage = []string{choose(unborn, `"git rm --cached <file>..." to unstage`,
			`"git restore --staged <file>..." to unstage`)}
	}
	r.section("Changes to be committed", unstage, r.changeRows(r.staged))
	var conflicts []string
	deletes := false
	for _, name := range r.conflicts {
		letters, words := r.conflict(name)
		conflicts = append(conflicts, fmt.Sprintf("%-17s%s", words+":", r.shown(name)))
		deletes = deletes || strings.Contains(letters, "D")
	}
	r.section("Unmerged paths", append(unstage,
		choose(deletes, `"git add/rm <file>..." as appropriate to mark resolution`,
			`"git add <file>..." to mark resolution`)), conflicts)
	deletes = slices.ContainsFunc(r.unstaged, func(c change) bool { return c.letter() == 'D' })
	r.section("Changes not staged for commit", []string{
		`"git add` + choose(deletes, "/rm", "") + ` <file>..." to update what will be committed`,
		`"git restore <file>..." to discard changes in working directory`,
	}, r.changeRows(r.unstaged))
	r.section("Untracked files", []string{`"git add <file>..." to include in what will be committed`},
		r.nameRows(r.untracked))
	r.section("Ignored files", []string{`"git add -f <file>..." to include in what will be committed`},
		r.nameRows(r.ignored))
	r.printVerdict(unborn, operation == "merge" && len(r.conflicts) == 0)
}

func (r *report) printOperation(operation string) {
	resolved := len(r.conflicts) == 0
	switch {
	case operation == "":
	case operation == "merge" && resolved:
		r.println("All conflicts fixed but you are still merging.\n  (use \"git commit\" to conclude merge)\n")
	case operation == "merge":
		r.println("You have unmerged paths.\n  (fix conflicts and run \"git commit\")\n" +
			"  (use \"git merge --abort\" to abort the merge)\n")
	default:
		r.printf("You are currently %sing commit %s.\n", operation, r.abbreviate(r.ref(headOf(operation))))
		r.printf("  (%s run \"git %s --continue\")\n", choose(resolved, "all conflicts fixed:", "fix conflicts and"),
			operation)
		r.printf("  (use \"git %s --skip\" to skip this patch)\n", operation)
		r.printf("  (use \"git %s --abort\" to cancel the %[1]s operation)\n\n", operation)
	}
}

func (r *report) printVerdict(unborn, mergeReady bool) {
	switch {
	case len(r.staged) > 0 && r.hidesUntracked:
		r.println("Untracked files not listed (use -u option to show untracked files)")
	case len(r.staged) > 0, mergeReady:
	case len(r.unstaged)+len(r.conflicts) > 0:
		r.println(`no changes added to commit (use "git add" and/or "git commit -a")`)
	case len(r.untracked) > 0:
		r.println(`nothing added to commit but untracked files present (use "git add" to track)`)
	case unborn:
		r.println(`nothing to commit (create/copy files and use "git add" to track)`)
	case r.hidesUntracked:
		r.println("nothing to commit (use -u to show untracked files)")
	default:
		r.println("nothing to commit, working tree clean")
	}
}

func (r *report) shown(name string) string { return r.quoted(r.relative(name)) }

func (r *report) nameRows(names []string) (rows []string) {
	for _, name := range names {
		rows = append(rows, r.shown(name))
	}
	return rows
}

func (r *report) changeRows(changes []change) (rows []string) {
	kinds := [...]string{"new file:", "deleted:", "modified:", "renamed:", "typechange:"}
	for _, c := range changes {
		kind := kinds[strings.IndexByte("ADMRT", c.letter())]
		from := choose(c.renames(), r.shown(c.old.Path)+" -> ", "")
		rows = append(rows, fmt.Sprintf("%-12s%s%s", kind, from, r.shown(c.new.Path)))
	}
	return rows
}

func (r *report) section(title string, hints, rows []string) {
	if len(rows) == 0 {
		return
	}
	r.println(title + ":")
	for _, hint := range hints {
		r.println("  (use " + hint + ")")
	}
	r.println("\t" + strings.Join(rows, "\n\t") + "\n")
}
