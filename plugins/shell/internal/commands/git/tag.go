package git

import (
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) tag() {
	var annotate, remove, force, messages bool
	flags := g.call.Flags()
	l, paragraphs := g.newRefListing(flags), g.messageFlags(flags)
	flags.Bool(&annotate, "-a --annotate", "make a tag with a message")
	flags.Bool(&remove, "-d --delete", "delete tags")
	flags.Bool(&force, "-f --force", "replace a tag that exists")
	flags.Bool(&messages, "-n", "list the first line of each message")
	switch words := g.parse(flags); {
	case remove:
		g.deleteTags(words)
	case len(words) == 0 || l.list || messages:
		for _, name := range l.choose(shortNameFits(words), tags) {
			g.println(choose(messages, fmt.Sprintf("%-15s %s", shortRef(name), firstLine(g.messageOf(g.ref(name)))),
				shortRef(name)))
		}
	case annotate && *paragraphs == nil:
		die("no tag message? There is no editor here: give one with -m or -F")
	default:
		g.createTag(words[0], itemOr(words, 1, "HEAD"), *paragraphs, force)
	}
}

func (g *git) createTag(name, revision string, paragraphs []string, force bool) {
	id, old := g.lookup(revision), g.ref(tags+name)
	switch {
	case id.IsZero():
		die("Failed to resolve '%s' as a valid ref.", revision)
	case !store.ValidRef(tags + name):
		die("'%s' is not a valid tag name.", name)
	case !old.IsZero() && !force:
		die("tag '%s' already exists", name)
	}
	if kind := must(g.repo.Read(id)).Kind; paragraphs != nil {
		tag := store.Tag{Target: id, Kind: kind, Name: name, Tagger: g.identity("COMMITTER"),
			Message: tidy(paragraphs...)}
		id = must(g.repo.Write(tag.Object()))
	}
	g.setRef(tags+name, old, id, "")
	if !old.IsZero() && old != id {
		g.printf("Updated tag '%s' (was %s)\n", name, g.abbreviate(old))
	}
}

func (g *git) deleteTags(names []string) {
	status := 0
	for _, name := range names {
		if id := g.ref(tags + name); id.IsZero() {
			g.tell("error: tag '%s' not found.", name)
			status = 1
		} else {
			check(g.repo.DeleteRef(tags + name))
			g.printf("Deleted tag '%s' (was %s)\n", name, g.abbreviate(id))
		}
	}
	exit(status)
}
