package git

import (
	"cmp"
	"fmt"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func (g *git) describe() {
	var plainTags, always, long, dirty, exact bool
	var patterns []string
	length := -1
	flags := g.call.Flags()
	flags.Bool(&plainTags, "--tags", "use tags that have no message too")
	flags.Bool(&always, "--always", "with no tag, give the commit's name")
	flags.Bool(&long, "--long", "give the distance even if it is 0")
	flags.Bool(&dirty, "--dirty", "add -dirty if files have changed")
	flags.Bool(&exact, "--exact-match", "use only a tag of the commit itself")
	flags.Strings(&patterns, "--match=PATTERN", "use only tags that match")
	flags.Int(&length, "--abbrev=N", "give N digits of the name; 0 gives only the tag")
	id := g.resolve(itemOr(g.parseCounted(flags, 0, 1), 0, "HEAD"), store.CommitKind)
	text, distance := g.nearestTag(id, g.tagNames(patterns, plainTags), exact)
	short := g.repo.Abbreviate(id, max(length, 0))
	if text != "" && length != 0 && (distance > 0 || long) {
		text += fmt.Sprintf("-%d-g%s", distance, short)
	}
	if text == "" && !always {
		die("No names found, cannot describe anything.")
	}
	g.println(cmp.Or(text, short) + choose(dirty && g.top != nil && g.isDirty(), "-dirty", ""))
}

// tagNames returns the best tag of each commit that has any: one with a message before one without, then the newest.
func (g *git) tagNames(patterns []string, plainTags bool) map[store.ID]string {
	names, made := map[store.ID]string{}, map[store.ID]time.Time{}
	for _, name := range g.repo.Refs(tags) {
		o, target := must(g.repo.Read(g.ref(name))), g.lookupCommit(name)
		var when time.Time
		if o.Kind == store.TagKind {
			when = store.ParseTag(o.Content).Tagger.When
		}
		if (o.Kind == store.TagKind || plainTags) && shortNameFits(patterns)(name) &&
			(names[target] == "" || when.After(made[target])) {
			names[target], made[target] = shortRef(name), when
		}
	}
	return names
}

// nearestTag returns, of the first few tags in a commit's history, the one that lacks the fewest of its commits.
func (g *git) nearestTag(id store.ID, names map[store.ID]string, exact bool) (nearest string, distance int) {
	const maxCandidates = 10
	if names[id] != "" || exact {
		return names[id], 0
	}
	left := min(len(names), maxCandidates)
	for c := range (&traversal{git: g, tips: []store.ID{id}}).commits {
		if names[c.ID] == "" {
			continue
		}
		if n := len(g.onlyIn(id, c.ID)); nearest == "" || n < distance {
			nearest, distance = names[c.ID], n
		}
		if left--; left == 0 {
			break
		}
	}
	return nearest, distance
}
