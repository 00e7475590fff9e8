package git

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/diff"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// applier works out what patches do in memory, so that it writes either all of it or nothing.
type applier struct {
	*git
	toIndex, toWorktree  bool
	verbose, ignoreSpace bool
	// results holds each path's mode and content so far. One with no mode is removed.
	results map[string]patched
	failed  bool
}

type patched struct {
	mode    store.Mode
	content string
}

func (g *git) apply() {
	a, d := &applier{git: g, results: map[string]patched{}}, g.newDiffer()
	var onlyCheck, reversed, cached, allowEmpty bool
	var folder string
	strip := 1
	flags := g.call.Flags()
	flags.Bool(&onlyCheck, "--check", "only see whether the patch applies")
	flags.Bool(&d.stat, "--stat", "only show a chart of the lines changed")
	flags.Bool(&d.numstat, "--numstat", "only show the counts")
	flags.Bool(&a.toIndex, "--index", "patch the index too")
	flags.Bool(&cached, "--cached", "patch only the index")
	flags.Bool(&reversed, "-R --reverse", "undo the patch")
	flags.Int(&strip, "-p=N", "drop N elements from each name, rather than one")
	flags.String(&folder, "--directory=DIR", "put DIR before each name")
	flags.Bool(&a.ignoreSpace, "--ignore-whitespace --ignore-space-change", "ignore the amount of white space in context")
	flags.Bool(&a.verbose, "-v --verbose", "say what is done")
	flags.Bool(&allowEmpty, "--allow-empty", "accept input with no patch")
	flags.Accept("--unidiff-zero", "accept hunks with no context")
	flags.Choice(new(string), "--whitespace=nowarn", "say nothing of trailing space", "nowarn", "warn")
	patches := g.readPatches(g.parse(flags), reversed)
	if len(patches) == 0 && !allowEmpty {
		g.tell(`error: No valid patches in input (allow with "--allow-empty")`)
		exit(statusFatal)
	}
	for i := range patches {
		g.localize(&patches[i], strip, folder)
	}
	if (d.stat || d.numstat) && !onlyCheck {
		d.printPatchCounts(patches)
		return
	}
	a.toIndex, a.toWorktree = a.toIndex || cached, !cached
	if a.toIndex {
		g.requireRepository()
		g.lockIndex()
	}
	g.top = cmp.Or(g.top, g.here)
	for _, p := range patches {
		a.try(p)
	}
	if a.failed {
		exit(1)
	} else if !onlyCheck {
		a.write(patches)
	}
}

func (g *git) readPatches(names []string, reversed bool) (patches []diff.Patch) {
	for _, name := range choose(len(names) == 0, []string{"-"}, names) {
		more, err := diff.ReadPatches(string(g.readInput(name)), reversed)
		patches = append(patches, more...)
		if err != nil {
			g.tell("error: corrupt patch: %s", strings.TrimSpace(strings.TrimPrefix(err.Error(), "****")))
			exit(statusFatal)
		}
	}
	if reversed {
		slices.Reverse(patches)
	}
	return patches
}

// localize turns a patch's names into paths from the top. Only a rename or a copy is left with two that differ.
func (g *git) localize(p *diff.Patch, strip int, folder string) {
	for i, name := range p.Names {
		for n := 0; n < strip && strings.Contains(name, "/"); n++ {
			_, name, _ = strings.Cut(name, "/")
		}
		name = strings.TrimPrefix(name, "./")
		if folder != "" {
			name = strings.TrimSuffix(folder, "/") + "/" + name
		}
		p.Names[i] = choose(p.FromGit, "", g.prefix) + name
	}
	if name := p.Names[choose(p.Absent[1], 0, 1)]; p.Moved == "" {
		p.Names = [2]string{name, name}
	}
	for _, name := range p.Names {
		if !store.ValidPath(name) {
			g.tell("error: invalid path '%s'", name)
			exit(statusFatal)
		}
	}
}

func (d *differ) printPatchCounts(patches []diff.Patch) {
	tallies := make([]tally, len(patches))
	for i, p := range patches {
		tallies[i].name = d.quoted(p.Names[1])
		tallies[i].removed, tallies[i].added = p.Counts()
	}
	d.leastDigits = 4
	d.printTallies(tallies)
}

// current returns what a path holds so far, or why it can't be patched.
func (a *applier) current(name string) (now patched, problem string) {
	if now, known := a.results[name]; known {
		return now, ""
	}
	if a.toIndex {
		version := a.stagedVersion(name)
		now = patched{version.Mode, string(a.content(version))}
		if !a.toWorktree {
			return now, ""
		}
	}
	for folder := parentOf(name); folder != ""; folder = parentOf(folder) {
		if info := a.lstat(folder); info != nil && !info.IsDir() {
			return now, "is beyond a symbolic link or a file"
		}
	}
	var disk patched
	if info := a.lstat(name); info != nil && info.IsDir() {
		return now, "is a directory"
	} else if info != nil {
		disk = patched{modeOf(info.Mode()), string(a.readFile(name, info))}
	}
	return disk, choose(a.toIndex && disk.content != now.content, "does not match index", "")
}

func modeOf(mode fs.FileMode) store.Mode {
	return choose(mode&fs.ModeSymlink != 0, store.Symlink, choose(mode&0o100 != 0, store.Executable, store.Regular))
}

func (a *applier) fail(name, problem string) {
	a.tell("error: %s: %s", name, problem)
	a.failed = true
}

func (a *applier) try(p diff.Patch) {
	from, to := p.Names[0], p.Names[1]
	if a.verbose {
		a.tell("Checking patch %s...", to)
	}
	source, problem := a.current(from)
	target, targetProblem := a.current(to)
	switch {
	case problem != "" || targetProblem != "":
		a.fail(choose(problem != "", from, to), cmp.Or(problem, targetProblem))
	case p.Binary:
		a.fail(to, "binary patches are not supported")
	case source.mode == 0 && !p.Absent[0]:
		a.fail(from, choose(a.toIndex, "does not exist in index", "No such file or directory"))
	case target.mode != 0 && (p.Absent[0] || from != to):
		a.fail(to, "already exists in "+choose(a.toIndex, "index", "working directory"))
	default:
		a.patch(p, source)
	}
}

func (a *applier) patch(p diff.Patch, source patched) {
	text, placements, ok := p.Apply(a.ctx, source.content, a.ignoreSpace)
	a.checkStopped()
	if !ok {
		a.fail("patch failed", fmt.Sprintf("%s:%d", p.Names[0], placements[len(placements)-1].Line))
	}
	if !ok || p.Absent[1] && text != "" {
		a.fail(p.Names[0], "patch does not apply")
		return
	}
	for i, at := range placements {
		if at.Offset != 0 && a.verbose {
			a.tell("Hunk #%d succeeded at %d (offset %s).", i+1, at.NewLine, plural(at.Offset, "line"))
		}
	}
	if p.Moved != "copy" {
		a.results[p.Names[0]] = patched{}
	}
	if !p.Absent[1] {
		mode := choose(p.Modes[1] != 0, modeOf(p.Modes[1]), cmp.Or(source.mode, store.Regular))
		a.results[p.Names[1]] = patched{mode, text}
	}
}

func (a *applier) write(patches []diff.Patch) {
	names := slices.Sorted(maps.Keys(a.results))
	var updates []store.Entry
	for _, name := range names {
		e := store.Entry{Path: name, Version: store.Version{Mode: a.results[name].mode}}
		if e.Mode == 0 && a.toWorktree {
			a.removeFile(name)
		} else if e.Mode != 0 && a.toIndex {
			e.ID = must(a.repo.Write(store.Object{Kind: store.BlobKind, Content: []byte(a.results[name].content)}))
		}
		updates = append(updates, e)
	}
	for _, name := range names {
		if result := a.results[name]; result.mode != 0 && a.toWorktree {
			a.writeFile(name, result.mode, []byte(result.content))
		}
	}
	if a.toIndex {
		a.stage(asStaged(updates))
		a.saveIndex()
	}
	for _, p := range choose(a.verbose, patches, nil) {
		a.tell("Applied patch %s cleanly.", p.Names[1])
	}
}
