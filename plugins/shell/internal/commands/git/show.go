package git

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) show() {
	flags := g.call.Flags()
	l := g.newLogger(flags)
	flags.Accept("-NUM", "has no effect on single commits")
	flags.On("-q --quiet", "the same as -s", func() { l.silent = true })
	words, paths := g.parseDashed(flags)
	for _, word := range words {
		if strings.Contains(word, ":") {
			g.resolve(word, "object")
		}
	}
	words, paths = g.separate(words, paths)
	l.patch = l.patch || !l.shows()
	for _, word := range choose(len(words) == 0, []string{"HEAD"}, words) {
		if _, dots, _ := splitRange(word); dots != "" {
			w := &traversal{git: g}
			w.addRevision(word)
			for c := range w.commits {
				l.showObject(word, c.ID, g.pathspec(paths))
			}
		} else {
			l.showObject(word, g.resolve(word, "object"), g.pathspec(paths))
		}
	}
}

func (l *logger) showObject(word string, id store.ID, spec pathspec) {
	o := must(l.repo.Read(id))
	for ; o.Kind == store.TagKind; o = must(l.repo.Read(id)) {
		l.checkStopped()
		tag := store.ParseTag(o.Content)
		l.printf("%stag %s\n", choose(l.started, "\n", ""), tag.Name)
		if l.style != "oneline" {
			l.printf("Tagger: %s\n", person(tag.Tagger))
		}
		if l.style == "medium" {
			l.printf("Date:   %s\n", l.formatDate(tag.Tagger.When, l.dates))
		}
		l.printf("\n%s", tag.Message)
		id, l.started = tag.Target, true
	}
	switch o.Kind {
	case store.BlobKind:
		l.out.Write(o.Content)
	case store.TreeKind:
		l.printf("tree %s\n\n", word)
		for _, e := range must(l.repo.ReadTree(id, "")) {
			l.println(e.SortKey())
		}
	default:
		c := l.commit(id)
		changes := l.changesOf(c, spec)
		if len(changes) == 0 && spec.included != nil {
			return
		}
		// Of a merge, git shows only counts against the first parent.
		l.write(entry{c, changes}, len(c.Parents) < 2 || l.stat && !l.patch)
		if len(c.Parents) > 1 && l.patch && l.shows() && l.style != "oneline" {
			l.println("")
		}
	}
}
