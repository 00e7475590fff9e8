package git

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/diff"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// history chooses the commits of log and rev-list.
type history struct {
	traversal
	spec                                 pathspec
	limit, skip, maxParents              int
	authors, messages                    []string
	pickaxe, changedLines                string
	patternOptions                       regex.Options
	since, until                         time.Time
	merges, firstParent                  bool
	follow, reverse, topological, global bool
	// counts, if set, says whether a commit that makes some changes is taken.
	counts func([]change) bool
	// passed lists the commits that were looked at, chosen or not.
	passed []store.ID
}

var extendedOptions = regex.Options{Syntax: regex.Extended, Multiline: true}

func (g *git) matcher(pattern string, options regex.Options) func(string) bool {
	re, err := regex.Compile(g.ctx, pattern, options)
	if err != nil {
		die("'%s': %s", pattern, err)
	}
	return func(text string) bool { return must(re.Match(regex.View(text)), re.Err()) }
}

func (g *git) newHistory(flags *command.Flags) *history {
	h := &history{traversal: traversal{git: g}, limit: math.MaxInt, maxParents: math.MaxInt}
	h.patternOptions.Multiline = true
	flags.Int(&h.limit, "-n --max-count=N", "stop after N commits")
	flags.Int(&h.limit, "-NUM", "the same")
	flags.Int(&h.skip, "--skip=N", "pass over the first N")
	for _, group := range [...][2]string{{"--all", "refs/"}, {"--branches", heads}, {"--tags", tags},
		{"--remotes", remotes}} {
		flags.On(group[0], "start from each of "+group[1], func() {
			for _, name := range append(g.repo.Refs(group[1]), choose(group[0] == "--all", "HEAD", "")) {
				h.tips, h.global = append(h.tips, g.peel(g.ref(name), store.CommitKind)), true
			}
		})
	}
	flags.Strings(&h.authors, "--author=PATTERN", "take the commits whose author matches")
	flags.Strings(&h.messages, "--grep=PATTERN", "take those whose message matches")
	flags.Bool(&h.patternOptions.IgnoreCase, "-i --regexp-ignore-case", "ignore case in those")
	flags.On("-E --extended-regexp", "they are extended expressions", func() { h.patternOptions.Syntax = regex.Extended })
	flags.String(&h.pickaxe, "-S=TEXT", "take those that change how often TEXT occurs")
	flags.String(&h.changedLines, "-G=PATTERN", "take those that add or remove a line that matches")
	flags.Func("--since --after=DATE", "take those after DATE", func(text string) error {
		h.since = g.parseDate(text)
		return nil
	})
	flags.Func("--until --before=DATE", "take those before DATE", func(text string) error {
		h.until = g.parseDate(text)
		return nil
	})
	flags.Bool(&h.merges, "--merges", "take only merges")
	flags.On("--no-merges", "take no merges", func() { h.maxParents = 1 })
	flags.Int(&h.maxParents, "--max-parents=N", "take commits with at most N parents")
	flags.Bool(&h.firstParent, "--first-parent", "follow only the first parent of a merge")
	flags.Bool(&h.follow, "--follow", "follow one file through renames")
	flags.Bool(&h.reverse, "--reverse", "give the oldest first")
	flags.Bool(&h.topological, "--topo-order", "keep each line of history together")
	return h
}

func (h *history) start(revisions, paths []string) {
	h.spec, h.parents = h.pathspec(paths), h.simplifiedParents
	if h.follow && len(paths) != 1 {
		die("--follow requires exactly one pathspec")
	}
	if len(revisions) == 0 && !h.global {
		revisions = []string{"HEAD"}
		if h.head().IsZero() {
			die("your current branch '%s' does not have any commits yet", h.currentBranch())
		}
	}
	for _, word := range revisions {
		h.addRevision(word)
	}
}

func (h *history) limitsPaths() bool { return len(h.spec.included)+len(h.spec.excluded) > 0 }

func (h *history) differs(parent store.ID, c *store.Commit) bool {
	return len(h.compareTrees(h.treeOf(parent), c.Tree, h.spec)) > 0
}

// simplifiedParents follows only the side of a merge that the chosen paths came from, if there is one.
func (h *history) simplifiedParents(c *store.Commit) []store.ID {
	if len(c.Parents) > 1 && h.firstParent {
		return c.Parents[:1]
	}
	for i, parent := range c.Parents {
		if len(c.Parents) > 1 && h.limitsPaths() && !h.differs(parent, c) {
			return c.Parents[i : i+1]
		}
	}
	return c.Parents
}

// changes returns what a commit did to the chosen paths. With --follow, a rename changes the path for older commits.
func (h *history) changes(c *store.Commit) []change {
	changes := h.changesOf(c, h.spec)
	if h.follow && len(changes) == 1 && changes[0].letter() == 'A' {
		for _, renamed := range h.findRenames(h.changesOf(c, pathspec{})) {
			if renamed.new == changes[0].new {
				h.spec.included = []*pattern{exactly(renamed.old.Path)}
				return []change{renamed}
			}
		}
	}
	if h.pickaxe == "" && h.changedLines == "" {
		return changes
	}
	matches := h.matcher(h.changedLines, extendedOptions)
	return slices.DeleteFunc(h.findRenames(changes), func(c change) bool {
		before, after := h.content(c.old.Version), h.content(c.new.Version)
		if h.pickaxe != "" {
			return bytes.Count(before, []byte(h.pickaxe)) == bytes.Count(after, []byte(h.pickaxe))
		}
		text := h.compareText(before, after, diff.ExactSpace)
		return !slices.ContainsFunc(text.Edits, func(e diff.Edit) bool {
			return slices.ContainsFunc(slices.Concat(text.Old[e.OldStart:e.OldEnd], text.New[e.NewStart:e.NewEnd]),
				matches)
		})
	})
}

func (h *history) filter() func(*store.Commit) bool {
	anyOf := func(patterns []string) func(string) bool {
		options := h.patternOptions
		options.List = true
		return h.matcher(strings.Join(patterns, "\n"), options)
	}
	author, message := anyOf(h.authors), anyOf(h.messages)
	return func(c *store.Commit) bool {
		when := c.Committer.When
		return !when.Before(h.since) && (h.until.IsZero() || !when.After(h.until)) &&
			len(c.Parents) <= h.maxParents && (len(c.Parents) > 1 || !h.merges) &&
			(h.authors == nil || author(person(c.Author))) && (h.messages == nil || message(c.Message))
	}
}

// entry is a chosen commit, with its changes if they were needed to choose it.
type entry struct {
	*store.Commit
	changes []change
}

// examine reports whether a commit's changes are among those that were asked for.
func (h *history) examine(c *store.Commit) (e entry, relevant bool) {
	searches := h.pickaxe != "" || h.changedLines != ""
	if !searches && !h.limitsPaths() && h.counts == nil {
		return entry{Commit: c}, true
	}
	isMerge := len(c.Parents) > 1
	simplified := isMerge && (searches || !h.firstParent && (h.counts != nil || len(h.simplifiedParents(c)) == 1))
	e = entry{c, h.changes(c)}
	return e, len(e.changes) > 0 && !simplified && (h.counts == nil || h.counts(e.changes))
}

func (h *history) entries() iter.Seq[entry] {
	commits, wanted := iter.Seq[*store.Commit](h.commits), h.filter()
	if h.topological {
		commits = slices.Values(topological(commits))
	}
	chosen := func(yield func(entry) bool) {
		for c := range commits {
			h.passed = append(h.passed, c.ID)
			e, relevant := h.examine(c)
			if !relevant || !wanted(c) {
				continue
			} else if h.skip--; h.skip >= 0 {
				continue
			} else if h.limit--; h.limit < 0 || !yield(e) || h.limit == 0 {
				return
			}
		}
	}
	if !h.reverse {
		return chosen
	}
	all := slices.Collect(chosen)
	slices.Reverse(all)
	return slices.Values(all)
}
