package git

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) listFiles() {
	var cached, others, modified, deleted, ignored, standard, details, unmerged, nul, fromTop, folders, strict bool
	flags := g.call.Flags()
	flags.Bool(&cached, "-c --cached", "list tracked files, as is done with no other choice")
	flags.Bool(&others, "-o --others", "list untracked files")
	flags.Bool(&modified, "-m --modified", "list changed files")
	flags.Bool(&deleted, "-d --deleted", "list files that are gone")
	flags.Bool(&unmerged, "-u --unmerged", "list files in conflict")
	flags.Bool(&ignored, "-i --ignored", "list only ignored files")
	flags.Bool(&standard, "--exclude-standard", "apply .gitignore and its kin")
	flags.Bool(&details, "-s --stage", "show modes, objects and stages")
	flags.Bool(&folders, "--directory", "list an untracked directory as one")
	flags.Bool(&fromTop, "--full-name", "give paths from the top")
	flags.Bool(&strict, "--error-unmatch", "fail if a path matches nothing")
	flags.Bool(&nul, "-z", "end names with NUL")
	spec := g.pathspecHere(g.parse(flags))
	cached = cached || !others && !modified && !deleted
	if fromTop {
		g.prefix = ""
	}
	if others {
		s := survey{git: g, spec: spec, unruly: !standard, deep: ignored}.run()
		names := choose(ignored, s.ignored, s.others)
		for _, name := range choose(folders, s.collapse(names, choose(ignored, s.others, nil)), names) {
			g.printPath("", g.relative(name), nul)
		}
	}
	for _, s := range g.index() {
		if !spec.matches(s.Path) || unmerged && s.Stage == 0 || ignored && g.ignoredPart(s.Path, false) == "" {
			continue
		}
		now, before := s, ""
		if modified || deleted {
			now = g.onDisk(&s, false)
		}
		if details || unmerged {
			before = fmt.Sprintf("%s %s %d\t", s.Mode, s.ID, s.Stage)
		}
		for _, listed := range [...]bool{cached, deleted && now.Mode == 0, modified && now.Version != s.Version} {
			if listed {
				g.printPath(before, g.relative(s.Path), nul)
			}
		}
	}
	if strict {
		g.requireMatches(spec)
	}
}

func (g *git) listTree() {
	var recursive, namesOnly, onlyTrees, long, nul bool
	flags := g.call.Flags()
	flags.Bool(&recursive, "-r", "list what is in subtrees")
	flags.Bool(&onlyTrees, "-d", "list only trees")
	flags.Bool(&long, "-l --long", "show sizes")
	flags.Bool(&namesOnly, "--name-only", "list only names")
	flags.Bool(&nul, "-z", "end names with NUL")
	flags.On("--full-tree", "start at the top", func() { g.prefix = "" })
	words := g.parseCounted(flags, 1, -1)
	tree := g.peel(g.lookup(words[0]), store.TreeKind)
	if tree.IsZero() {
		die("Not a valid object name %s", words[0])
	}
	for _, e := range g.treeListing(tree, words[1:], recursive, onlyTrees) {
		details := fmt.Sprintf("%s %s %s", e.Mode, e.Mode.Kind(), e.ID)
		if long && e.Mode.Kind() == store.BlobKind {
			details += fmt.Sprintf(" %7d", len(g.content(e.Version)))
		} else if long {
			details += "       -"
		}
		g.printPath(choose(namesOnly, "", details+"\t"), g.relative(e.Path), nul)
	}
}

func (g *git) treeListing(tree store.ID, words []string, recursive, onlyTrees bool) (entries []store.Entry) {
	if recursive && onlyTrees {
		g.misuse("-d with -r is not supported")
	} else if recursive {
		return g.filesOf(tree, g.pathspecHere(words))
	}
	for _, word := range choose(len(words) == 0, []string{"."}, words) {
		name := g.fromTop(word, g.prefix)
		if at := g.versionIn(tree, name); at.Mode == store.Directory && (name == "" || word == "." || strings.HasSuffix(word, "/")) {
			entries = append(entries, must(g.repo.ReadTree(at.ID, strings.TrimPrefix(name+"/", "/")))...)
		} else if at.Mode != 0 {
			entries = append(entries, store.Entry{Path: name, Version: at})
		}
	}
	return slices.DeleteFunc(entries, func(e store.Entry) bool { return onlyTrees && e.Mode != store.Directory })
}
