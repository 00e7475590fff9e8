package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) parseRevisions() {
	var verify, quiet, symbolic, abbreviates bool
	length := -1
	var steps []func()
	flags := g.call.Flags()
	answer := func(spec, help string, text func() string) {
		flags.On(spec, help, func() { steps = append(steps, func() { g.println(text()) }) })
	}
	flags.Bool(&verify, "--verify", "the one operand must name an object")
	flags.Bool(&quiet, "-q --quiet", "fail in silence")
	flags.Func("--short[=LENGTH]", "shorten the names", func(text string) (err error) {
		verify = true
		length, err = strconv.Atoi(cmp.Or(text, "0"))
		return err
	})
	flags.Bool(&abbreviates, "--abbrev-ref", "give the short names of references")
	flags.Bool(&symbolic, "--symbolic-full-name", "give their full names")
	answer("--show-toplevel", "show the top of the worktree", func() string {
		g.requireWorktree()
		return g.top.Dir()
	})
	answer("--show-prefix", "show the path from there", func() string { return g.prefix })
	answer("--show-cdup", "show the path to there", func() string {
		return strings.Repeat("../", strings.Count(g.prefix, "/"))
	})
	answer("--git-dir", "show the git directory", func() string { return g.shortDir(g.repo.Dir) })
	answer("--git-common-dir", "show the one that worktrees share", func() string { return g.shortDir(g.repo.Common) })
	answer("--absolute-git-dir", "show it as an absolute path", func() string { return g.repo.Dir })
	answer("--is-inside-work-tree", "true or false", func() string { return strconv.FormatBool(g.top != nil) })
	answer("--is-bare-repository", "true or false", func() string {
		return strconv.FormatBool(g.enabled("core.bare", false))
	})
	answer("--is-shallow-repository", "true or false", func() string {
		return strconv.FormatBool(len(g.repo.Shallow()) > 0)
	})
	words := g.parse(flags)
	for _, step := range steps {
		step()
	}
	if verify && (len(words) != 1 || g.lookup(words[0]).IsZero()) {
		if quiet {
			exit(1)
		}
		die("Needed a single revision")
	}
	for _, word := range words {
		g.printRevision(word, length, symbolic, abbreviates)
	}
}

func (g *git) shortDir(dir string) string {
	return choose(dir == g.here.Dir(), ".", choose(dir == g.here.Abs(".git"), ".git", dir))
}

func (g *git) printRevision(word string, length int, symbolic, abbreviates bool) {
	left, dots, right := splitRange(word)
	id := g.lookup(right)
	switch name, _ := g.repo.Ref(g.fullRef(word)); {
	case dots == "...":
		die("symmetric ranges are not supported here")
	case id.IsZero():
		g.println(word)
		g.resolve(word, "object")
	case symbolic || abbreviates:
		g.printf("%s", choose(name == "", "", choose(abbreviates, shortRef(name), name)+"\n"))
	case length >= 0:
		g.println(g.repo.Abbreviate(id, length))
	case dots != "":
		g.printf("%s\n^%s\n", id, g.resolve(left, "object"))
	default:
		g.println(id.String())
	}
}

func (g *git) catFile() {
	var kind, size, exists, readable bool
	flags := g.call.Flags()
	flags.Bool(&kind, "-t", "show the type")
	flags.Bool(&size, "-s", "show the size")
	flags.Bool(&exists, "-e", "only say by the status whether it exists")
	flags.Bool(&readable, "-p", "show the content")
	words := g.parseCounted(flags, 1, 2)
	id := g.lookup(words[len(words)-1])
	if exists && !id.IsZero() {
		exit(choose(g.repo.Has(id), 0, 1))
	} else if len(words) == 2 {
		id = g.peel(id, store.Kind(words[0]))
	}
	if id.IsZero() {
		die("Not a valid object name %s", words[len(words)-1])
	}
	switch o := must(g.repo.Read(id)); {
	case kind:
		g.println(string(o.Kind))
	case size:
		g.println(strconv.Itoa(len(o.Content)))
	case readable && o.Kind == store.TreeKind:
		for _, e := range must(g.repo.ReadTree(id, "")) {
			g.printPath(fmt.Sprintf("%s %s %s\t", e.Mode, e.Mode.Kind(), e.ID), e.Path, false)
		}
	default:
		g.call.Stdout.Write(o.Content)
	}
}

func (g *git) hashObject() {
	var write, stdin bool
	flags := g.call.Flags()
	flags.Bool(&write, "-w", "store the content too")
	flags.Bool(&stdin, "--stdin", "read standard input")
	names := g.parse(flags)
	for _, name := range append(choose(stdin, []string{"-"}, nil), names...) {
		blob := store.Object{Kind: store.BlobKind, Content: g.readInput(name)}
		if name != "-" && g.top != nil {
			blob.Content = g.toRepository(g.prefix+name, blob.Content)
		}
		g.println(blob.ID().String())
		if write {
			g.requireRepository()
			must(g.repo.Write(blob))
		}
	}
}

func (g *git) showRefs() {
	var onlyHeads, onlyTags, quiet, exact bool
	flags := g.call.Flags()
	flags.Bool(&onlyHeads, "--heads", "list branches")
	flags.Bool(&onlyTags, "--tags", "list tags")
	flags.Bool(&exact, "--verify", "the operands are full names")
	flags.Bool(&quiet, "-q --quiet", "only set the status")
	words, status := g.parse(flags), 1
	for _, word := range choose(exact, words, nil) {
		switch id := g.ref(word); {
		case id.IsZero() && quiet:
			exit(1)
		case id.IsZero():
			die("'%s' - not a valid ref", word)
		case !quiet:
			g.printf("%s %s\n", id, word)
		}
	}
	if exact {
		return
	}
	for _, name := range g.repo.Refs("refs/") {
		named := func(word string) bool { return name == word || strings.HasSuffix(name, "/"+word) }
		inGroup := onlyHeads && strings.HasPrefix(name, heads) || onlyTags && strings.HasPrefix(name, tags) ||
			!onlyHeads && !onlyTags
		if inGroup && (len(words) == 0 || slices.ContainsFunc(words, named)) {
			status = 0
			if !quiet {
				g.printf("%s %s\n", g.ref(name), name)
			}
		}
	}
	exit(status)
}

func (g *git) diffTree() {
	var anonymous, root bool
	flags := g.call.Flags()
	flags.Bool(&anonymous, "--no-commit-id", "leave out the commit's name")
	flags.Bool(&root, "--root", "show the first commit too")
	flags.Accept("-r", "look into subtrees")
	d := g.newDiffer()
	d.declare(flags)
	revisions, paths := g.separate(g.parseDashed(flags))
	d.noRenames = !slices.Contains(g.args, "-M")
	if len(revisions) == 0 || !d.shows() || !slices.Contains(g.args, "-r") {
		g.misuse("diff-tree needs a revision, -r, and a form such as --name-only, --stat or -p")
	}
	spec := g.pathspec(paths)
	if len(revisions) > 1 {
		d.print(d.refine(g.compareRevisions(revisions, spec, false)))
	} else if c := g.commit(g.resolve(revisions[0], store.CommitKind)); len(c.Parents) == 1 ||
		root && len(c.Parents) == 0 {
		changes := d.refine(g.changesOf(c, spec))
		g.printf("%s", choose(anonymous || len(changes) == 0, "", c.ID.String()+"\n"))
		d.print(changes)
	}
}

func (g *git) symbolicRef() {
	var short, quiet bool
	flags := g.call.Flags()
	flags.Bool(&short, "--short", "shorten the name")
	flags.Bool(&quiet, "-q --quiet", "fail in silence")
	words := g.parseCounted(flags, 1, 2)
	switch target, _ := g.repo.Ref(words[0]); {
	case len(words) == 2:
		check(g.repo.SetSymbolic(words[0], words[1]))
	case target != words[0]:
		g.println(choose(short, shortRef(target), target))
	case quiet:
		exit(1)
	default:
		die("ref %s is not a symbolic ref", target)
	}
}

func (g *git) mergeBaseCommand() {
	var test bool
	flags := g.call.Flags()
	flags.Bool(&test, "--is-ancestor", "say by the status whether the first leads to the second")
	words := g.parseCounted(flags, 2, 2)
	a, b := g.resolve(words[0], store.CommitKind), g.resolve(words[1], store.CommitKind)
	bases := g.mergeBases(a, b)
	if len(bases) == 0 || test && bases[0] != a {
		exit(1)
	} else if !test {
		g.println(bases[0].String())
	}
}
