package git

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/order"
)

// refListing chooses, orders and formats references.
type refListing struct {
	*git
	list         bool
	tests        []func(commit store.ID) bool
	order, shape string
	limit        int
}

func (g *git) newRefListing(flags *command.Flags) *refListing {
	l := &refListing{git: g, limit: math.MaxInt}
	flags.Bool(&l.list, "-l --list", "list those that match the patterns")
	filter := func(name, help string, test func(commit, given store.ID) bool) {
		if i := slices.Index(g.args, name); i >= 0 && i+1 < len(g.args) && !strings.HasPrefix(g.args[i+1], "-") {
			g.args = slices.Concat(g.args[:i], []string{name + "=" + g.args[i+1]}, g.args[i+2:])
		}
		flags.Func(name+"[=COMMIT]", help, func(revision string) error {
			given := g.resolve(cmp.Or(revision, "HEAD"), store.CommitKind)
			l.list, l.tests = true, append(l.tests, func(commit store.ID) bool { return test(commit, given) })
			return nil
		})
	}
	filter("--contains", "list those that hold COMMIT", func(commit, given store.ID) bool {
		return g.isAncestor(given, commit)
	})
	filter("--merged", "list those that COMMIT holds", g.isAncestor)
	filter("--no-merged", "list those that it doesn't", func(commit, given store.ID) bool {
		return !g.isAncestor(commit, given)
	})
	filter("--points-at", "list those that are at COMMIT", func(commit, given store.ID) bool { return commit == given })
	flags.String(&l.order, "--sort=KEY", "refname, version:refname, committerdate or creatordate; -KEY reverses")
	flags.String(&l.shape, "--format=FORMAT", "with %(refname), %(objectname), their :short forms and %(subject)")
	flags.Accept("--no-color", "use no color")
	return l
}

// shortNameFits returns the test that the patterns of branch and tag make.
func shortNameFits(patterns []string) func(name string) bool {
	return func(name string) bool { return len(patterns) == 0 || glob.MatchAny(patterns, shortRef(name)) }
}

// choose returns the references to list, or writes them itself if the user gave a format.
func (l *refListing) choose(fits func(name string) bool, prefixes ...string) (names []string) {
	for _, prefix := range prefixes {
		for _, name := range l.repo.Refs(prefix) {
			fails := func(test func(store.ID) bool) bool { id := l.lookupCommit(name); return id.IsZero() || !test(id) }
			if fits(name) && !l.ref(name).IsZero() && !slices.ContainsFunc(l.tests, fails) {
				names = append(names, name)
			}
		}
	}
	key, reversed := strings.CutPrefix(l.order, "-")
	compare := l.refOrder(key)
	slices.SortStableFunc(names, func(a, b string) int { return choose(reversed, -1, 1) * compare(a, b) })
	if l.shape == "" {
		return names
	}
	for _, name := range names[:min(len(names), l.limit)] {
		l.println(l.expand(name))
	}
	return nil
}

func (l *refListing) expand(name string) string {
	var line strings.Builder
	for id, rest := l.ref(name), l.shape; ; {
		text, after, found := strings.Cut(rest, "%(")
		line.WriteString(text)
		if !found {
			return line.String()
		}
		var field string
		switch field, rest, _ = strings.Cut(after, ")"); field {
		case "refname":
			line.WriteString(name)
		case "refname:short":
			line.WriteString(shortRef(name))
		case "objectname":
			line.WriteString(id.String())
		case "objectname:short":
			line.WriteString(l.abbreviate(id))
		case "objecttype":
			line.WriteString(string(must(l.repo.Read(id)).Kind))
		case "subject":
			line.WriteString(subject(l.messageOf(id)))
		default:
			die("field %%(%s) is not supported", field)
		}
	}
}

func (g *git) forEachRef() {
	flags := g.call.Flags()
	l := g.newRefListing(flags)
	l.shape = "%(objectname) %(objecttype)\t%(refname)"
	flags.Int(&l.limit, "--count=N", "stop after N")
	patterns := g.parse(flags)
	l.choose(func(name string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
			return isWithin(name, strings.TrimSuffix(pattern, "/")) ||
				glob.MatchPath(strings.Split(pattern, "/"), strings.Split(name, "/"))
		})
	}, "refs/")
}

func (g *git) refOrder(key string) func(a, b string) int {
	switch key {
	case "", "refname":
		return strings.Compare
	case "version:refname", "v:refname":
		return func(a, b string) int {
			return bytes.Compare(order.Version(nil, []byte(a)), order.Version(nil, []byte(b)))
		}
	case "committerdate", "creatordate", "taggerdate":
		when := func(name string) time.Time {
			if o := must(g.repo.Read(g.ref(name))); o.Kind == store.TagKind {
				return store.ParseTag(o.Content).Tagger.When
			}
			return g.commit(g.ref(name)).Committer.When
		}
		return func(a, b string) int { return when(a).Compare(when(b)) }
	}
	die("sorting by '%s' is not supported", key)
	return nil
}

// messageOf returns the message of a commit or a tag.
func (g *git) messageOf(id store.ID) string {
	_, message, _ := strings.Cut(string(must(g.repo.Read(id)).Content), "\n\n")
	return message
}
