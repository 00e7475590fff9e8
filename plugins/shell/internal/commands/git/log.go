package git

import (
	"bufio"
	"bytes"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// logger writes commits, and their changes.
type logger struct {
	*differ
	pretty
	graph   *graph
	started bool
}

func (g *git) newLogger(flags *command.Flags) *logger {
	l := &logger{differ: g.newDiffer(), pretty: pretty{repository: g, style: "medium"}}
	l.pretty.declare(flags)
	l.differ.declare(flags)
	return l
}

func (g *git) log() {
	flags := g.call.Flags()
	h, l := g.newHistory(flags), g.newLogger(flags)
	flags.On("--graph", "draw the lines of history", func() { l.graph, h.topological = &graph{}, true })
	h.start(g.separate(g.parseDashed(flags)))
	if l.graph != nil && h.reverse {
		die("options '--reverse' and '--graph' cannot be used together")
	}
	if l.filter != "" {
		h.counts = func(changes []change) bool { return len(l.refine(slices.Clone(changes))) > 0 }
	}
	entries := h.entries()
	if l.graph != nil {
		entries = l.graph.connect(h, entries)
	}
	for e := range entries {
		if e.changes == nil && l.shows() {
			e.changes = h.changes(e.Commit)
		}
		l.write(e, len(e.Parents) < 2 || h.firstParent)
	}
}

func (l *logger) write(e entry, withChanges bool) {
	changes := l.refine(choose(withChanges, e.changes, nil))
	if l.filter != "" && len(changes) == 0 {
		return
	}
	var text bytes.Buffer
	out := l.out
	if l.graph != nil {
		l.out = bufio.NewWriter(&text)
	}
	separator := choose(l.started && !l.terminates(), "\n", "")
	header := l.format(e.Commit)
	l.started = true
	if l.graph == nil {
		out.WriteString(separator)
	}
	l.out.WriteString(header)
	if len(changes) > 0 && l.shows() {
		if l.style != "oneline" && header != "" {
			l.out.WriteString(choose(l.stat && l.patch, "---\n", "\n"))
		}
		l.print(changes)
	}
	if l.graph != nil {
		_ = l.out.Flush() // A buffer takes all that it is given.
		l.out = out
		l.graph.draw(out, e.Commit, separator != "", text.String())
	}
}

func (g *git) listRevisions() {
	var count, sides bool
	flags := g.call.Flags()
	h := g.newHistory(flags)
	flags.Bool(&count, "--count", "only count the commits")
	flags.Bool(&sides, "--left-right", "of A...B, tell the sides apart")
	revisions, paths := g.separate(g.parseDashed(flags))
	if len(revisions) == 0 && !h.global {
		g.misuse("no revision given")
	}
	h.start(revisions, paths)
	left := map[store.ID]bool{}
	if sides && len(h.tips) == 2 {
		for _, c := range g.onlyIn(h.tips[1], h.tips[0]) {
			left[c.ID] = true
		}
	}
	var counts [2]int
	for e := range h.entries() {
		counts[choose(left[e.ID], 0, 1)]++
		if !count {
			g.println(choose(sides, choose(left[e.ID], "<", ">"), "") + e.ID.String())
		}
	}
	if count {
		g.println(choose(sides, strconv.Itoa(counts[0])+"\t", "") + strconv.Itoa(counts[1]))
	}
}

func (g *git) shortlog() {
	var onlyCounts, byCount, emails bool
	flags := g.call.Flags()
	flags.Bool(&onlyCounts, "-s --summary", "give only counts")
	flags.Bool(&byCount, "-n --numbered", "sort by them")
	flags.Bool(&emails, "-e --email", "show addresses")
	h, subjects := g.newHistory(flags), map[string][]string{}
	h.start(g.separate(g.parseDashed(flags)))
	h.reverse = true
	for e := range h.entries() {
		author := choose(emails, person(e.Author), e.Author.Name)
		subjects[author] = append(subjects[author], subject(e.Message))
	}
	authors := slices.Sorted(maps.Keys(subjects))
	if byCount {
		slices.SortStableFunc(authors, func(a, b string) int { return len(subjects[b]) - len(subjects[a]) })
	}
	for _, author := range authors {
		if own := subjects[author]; onlyCounts {
			g.printf("%6d\t%s\n", len(own), author)
		} else {
			g.printf("%s (%d):\n      %s\n\n", author, len(own), strings.Join(own, "\n      "))
		}
	}
}

func (g *git) reflog() {
	limit := math.MaxInt
	flags := g.call.Flags()
	flags.Int(&limit, "-n --max-count=N", "stop after N entries")
	flags.Int(&limit, "-NUM", "the same")
	flags.Accept("--oneline", "give one line for each entry")
	words := slices.DeleteFunc(g.parse(flags), func(word string) bool { return word == "show" })
	name := itemOr(words, 0, "HEAD")
	g.resolve(name, "object")
	moves := g.repo.Moves(g.fullRef(name))
	for i, move := range moves[:min(limit, len(moves))] {
		g.printf("%s %s@{%d}: %s\n", g.abbreviate(move.To), name, i, move.Reason)
	}
}
