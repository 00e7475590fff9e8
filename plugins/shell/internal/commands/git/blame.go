package git

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/diff"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// suspect is a version of a file that some lines have been traced back to.
type suspect struct {
	commit *store.Commit
	file   store.Entry
	// lines maps each line's number in this version to its number in the one being blamed.
	lines map[int]int
}

func (g *git) blame() {
	var span, dates string
	var terse, emails bool
	var ignoring diff.Spacing
	flags := g.call.Flags()
	flags.String(&span, "-L=START,END", "show only these lines; END may be +COUNT")
	flags.String(&dates, "--date=STYLE", "write dates as log does")
	flags.Bool(&terse, "-s", "leave out authors and dates")
	flags.Bool(&emails, "-e --show-email", "show addresses rather than names")
	flags.On("-w", "ignore changes of white space", func() { ignoring = diff.AnySpace })
	words := g.parseCounted(flags, 1, 2)
	name, revision := g.fromTop(words[len(words)-1], g.prefix), choose(len(words) == 2, words[0], "HEAD")
	start := g.commit(g.resolve(revision, store.CommitKind))
	first := suspect{start, store.Entry{Path: name, Version: g.versionIn(start.Tree, name)}, map[int]int{}}
	if first.file.Mode.Type() != store.Regular.Type() {
		die("no such path '%s' in %s", name, revision)
	}
	if len(words) == 1 && g.top != nil {
		nobody := store.Signature{Name: "Not Committed Yet", Email: "not.committed.yet", When: time.Now().In(g.zone())}
		first.commit = &store.Commit{Parents: []store.ID{start.ID}, Author: nobody}
		first.file = g.onDisk(&store.Staged{Entry: first.file}, false).Entry
	}
	text := slices.Collect(strings.Lines(string(g.content(first.file.Version))))
	from, to := lineRange(span, name, len(text))
	for i := from; i < to; i++ {
		first.lines[i] = i
	}
	culprits := g.trace(first, len(text), ignoring)[from:to]
	who := func(s suspect) string { return choose(emails, "<"+s.commit.Author.Email+">", s.commit.Author.Name) }
	whoWidth, pathWidth := 0, 0
	renamed := slices.ContainsFunc(culprits, func(s suspect) bool { return s.file.Path != name })
	for _, s := range culprits {
		whoWidth, pathWidth = max(whoWidth, chars.Width(who(s))), max(pathWidth, len(s.file.Path))
	}
	for i, s := range culprits {
		g.printf("%.8s ", choose(len(s.commit.Parents) == 0, "^", "")+s.commit.ID.String())
		if renamed {
			g.printf("%-*s ", pathWidth, s.file.Path)
		}
		if !terse {
			g.printf("(%-*s %s ", whoWidth, who(s), g.formatDate(s.commit.Author.When, cmp.Or(dates, "iso")))
		}
		g.printf("%*d) %s\n", len(strconv.Itoa(to)), from+i+1, strings.TrimSuffix(text[from+i], "\n"))
	}
}

func lineRange(span, name string, count int) (from, to int) {
	if span == "" {
		return 0, count
	}
	startText, endText, _ := strings.Cut(span, ",")
	start, err := strconv.Atoi(startText)
	end, endErr := strconv.Atoi(cmp.Or(endText, strconv.Itoa(count)))
	if err != nil || endErr != nil || start < 1 || end < 1 {
		die("-L takes START,END or START,+COUNT")
	} else if start > count {
		die("file %s has only %s", name, plural(count, "line"))
	} else if strings.HasPrefix(endText, "+") {
		end = min(end, count) + start - 1
	}
	return min(start, end) - 1, min(max(start, end), count)
}

// trace returns for each line the version that brought it in.
func (g *git) trace(first suspect, count int, ignoring diff.Spacing) []suspect {
	culprits := make([]suspect, count)
	for pending := []suspect{first}; len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		for _, id := range s.commit.Parents {
			parent := suspect{g.commit(id), g.earlierVersion(g.commit(id), s), s.lines}
			if parent.file.Mode.Type() != store.Regular.Type() || len(s.lines) == 0 {
				continue
			}
			if parent.file.ID == s.file.ID {
				s.lines = nil
			} else {
				text := g.compareText(g.content(parent.file.Version), g.content(s.file.Version), ignoring)
				parent.lines = passBack(text, s.lines)
			}
			if len(parent.lines) > 0 {
				pending = append(pending, parent)
			}
		}
		for _, line := range s.lines {
			culprits[line] = s
		}
	}
	return culprits
}

func (g *git) earlierVersion(parent *store.Commit, s suspect) store.Entry {
	file := store.Entry{Path: s.file.Path, Version: g.versionIn(parent.Tree, s.file.Path)}
	if file.Mode == 0 {
		for _, c := range g.findRenames(g.compareTrees(parent.Tree, s.commit.Tree, pathspec{})) {
			if c.new.Path == file.Path {
				return c.old
			}
		}
	}
	return file
}

// passBack takes the lines that did not change out of lines, and returns them under their old numbers.
func passBack(t diff.Text, lines map[int]int) map[int]int {
	passed, at := map[int]int{}, 0
	for _, e := range append(t.Edits, diff.Edit{OldStart: len(t.Old), NewStart: len(t.New)}) {
		for ; at < e.NewStart; at++ {
			if final, ok := lines[at]; ok {
				passed[at+e.OldStart-e.NewStart] = final
				delete(lines, at)
			}
		}
		at = e.NewEnd
	}
	return passed
}
