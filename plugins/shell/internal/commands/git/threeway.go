package git

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/diff"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// merger combines what two trees did to a third.
type merger struct {
	*git
	ourLabel, theirLabel string
	// favor is "ours" or "theirs" to settle conflicting lines that way.
	favor string

	// changes lead from our tree to the result, in which a file in conflict has markers.
	changes   []change
	conflicts []store.Staged
	messages  []string
}

// conflictLabel names the side of a conflict that a picked commit is.
func (g *git) conflictLabel(c *store.Commit) string {
	return g.abbreviate(c.ID) + " (" + subject(c.Message) + ")"
}

// sides is a file in the base, in our tree and in theirs.
type sides [3]store.Entry

func (m *merger) run(base, ours, theirs store.ID) {
	files := map[string]sides{}
	ourFiles := versionsOf(m.filesOf(ours, pathspec{}))
	for side, tree := range [...]store.ID{ours, theirs} {
		for _, c := range m.findRenames(m.compareTrees(base, tree, pathspec{})) {
			s, known := files[c.old.Path]
			if !known {
				s = sides{c.old, c.old, c.old}
			}
			s[side+1] = c.new
			files[c.old.Path] = s
		}
	}
	result := maps.Clone(ourFiles)
	for _, s := range files {
		delete(result, s[1].Path)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if e := m.mergeFile(files[name]); e.Mode != 0 {
			if other, taken := result[e.Path]; taken && other != e.Version {
				die("both sides put different files at '%s' by renaming, which this merge can't resolve", e.Path)
			}
			result[e.Path] = e.Version
		}
	}
	m.changes = compare(sortedEntries(ourFiles), sortedEntries(result))
	for name := range result {
		for folder := parentOf(name); folder != ""; folder = parentOf(folder) {
			if result[folder].Mode != 0 {
				die("'%s' is a file on one side and a directory on the other, which this merge can't resolve", folder)
			}
		}
	}
}

func sortedEntries(files map[string]store.Version) (entries []store.Entry) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entries = append(entries, store.Entry{Path: name, Version: files[name]})
	}
	return entries
}

// pick returns the side that changed something, and whether the other one agrees or left it alone.
func pick[T comparable](base, ours, theirs T) (T, bool) {
	return choose(ours == base, theirs, ours), ours == base || theirs == base || ours == theirs
}

func (m *merger) mergeFile(s sides) store.Entry {
	name, agreed := pick(s[0].Path, s[1].Path, s[2].Path)
	if !agreed {
		die("'%s' was renamed differently on each side, which this merge can't resolve", s[0].Path)
	}
	version, agreed := pick(s[0].Version, s[1].Version, s[2].Version)
	if deleted := s[1].Mode == 0 || s[2].Mode == 0; agreed && (!deleted || name == s[0].Path) {
		return store.Entry{Path: name, Version: version}
	} else if deleted {
		gone, kept := choose(s[1].Mode == 0, m.ourLabel, m.theirLabel), choose(s[1].Mode == 0, m.theirLabel, m.ourLabel)
		m.conflict(name, s, "(modify/delete): %s deleted in %s and modified in %s.  "+
			"Version %[3]s of %[1]s left in tree.", name, gone, kept)
		return store.Entry{Path: name, Version: cmp.Or(s[1].Version, s[2].Version)}
	}
	mode, modeAgreed := pick(s[0].Mode, s[1].Mode, s[2].Mode)
	version.Mode = mode
	if version.ID, agreed = pick(s[0].ID, s[1].ID, s[2].ID); !agreed {
		m.messages = append(m.messages, "Auto-merging "+name)
		base, ours, theirs := m.content(s[0].Version), m.content(s[1].Version), m.content(s[2].Version)
		if s[1].Mode.Type() == store.Regular.Type() && s[2].Mode.Type() == store.Regular.Type() &&
			!isBinary(base, ours, theirs) {
			var text string
			text, agreed = m.mergeText(base, ours, theirs)
			version.ID = must(m.repo.Write(store.Object{Kind: store.BlobKind, Content: []byte(text)}))
		} else {
			version, agreed = choose(m.favor == "theirs", s[2].Version, s[1].Version), m.favor != ""
		}
	}
	if !agreed || !modeAgreed && m.favor == "" {
		m.conflict(name, s, "(%s): Merge conflict in %s", choose(s[0].Mode == 0, "add/add", "content"), name)
	}
	return store.Entry{Path: name, Version: version}
}

func (m *merger) conflict(name string, s sides, format string, args ...any) {
	m.messages = append(m.messages, "CONFLICT "+fmt.Sprintf(format, args...))
	for i, side := range s {
		entry := store.Entry{Path: name, Version: side.Version}
		m.conflicts = append(m.conflicts, store.Staged{Entry: entry, Stage: i + 1})
	}
}

// mergeText applies both sides' edits. Where they touch and differ, it keeps both between markers.
func (m *merger) mergeText(base, ours, theirs []byte) (merged string, clean bool) {
	changes := [2]diff.Text{m.compareText(base, ours, diff.ExactSpace), m.compareText(base, theirs, diff.ExactSpace)}
	lines, at := changes[0].Old, 0
	var out strings.Builder
	for clean = true; len(changes[0].Edits)+len(changes[1].Edits) > 0; {
		start, end, counts := nextOverlap(changes)
		var versions [2][]string
		for side, c := range changes {
			if edits := c.Edits[:counts[side]]; len(edits) > 0 {
				first, last := edits[0], edits[len(edits)-1]
				versions[side] = c.New[first.NewStart-(first.OldStart-start) : last.NewEnd+end-last.OldEnd]
			}
			changes[side].Edits = c.Edits[counts[side]:]
		}
		out.WriteString(strings.Join(lines[at:start], ""))
		at = end
		switch {
		case counts[0] == 0, counts[1] > 0 && m.favor == "theirs":
			out.WriteString(strings.Join(versions[1], ""))
		case counts[1] == 0, m.favor == "ours", slices.Equal(versions[0], versions[1]):
			out.WriteString(strings.Join(versions[0], ""))
		default:
			out.WriteString(m.markers(versions[0], versions[1]))
			clean = false
		}
	}
	return out.String() + strings.Join(lines[at:], ""), clean
}

// nextOverlap returns the first range of the base that a run of touching edits covers, and how many each side has in it.
func nextOverlap(changes [2]diff.Text) (start, end int, counts [2]int) {
	start = len(changes[0].Old)
	for _, c := range changes {
		if len(c.Edits) > 0 {
			start = min(start, c.Edits[0].OldStart)
		}
	}
	end = start
	for grown := true; grown; {
		grown = false
		for side, c := range changes {
			if counts[side] < len(c.Edits) && c.Edits[counts[side]].OldStart <= end {
				end, grown = max(end, c.Edits[counts[side]].OldEnd), true
				counts[side]++
			}
		}
	}
	return start, end, counts
}

// markers sets the parts in which two versions differ between markers. Parts that are close together share them.
func (m *merger) markers(ours, theirs []string) string {
	const closeLines = 3
	var out strings.Builder
	side := func(lines []string) string {
		text := strings.Join(lines, "")
		return text + choose(text == "" || strings.HasSuffix(text, "\n"), "", "\n")
	}
	edits, at := m.compareText([]byte(strings.Join(ours, "")), []byte(strings.Join(theirs, "")), diff.ExactSpace).Edits, 0
	for len(edits) > 0 {
		first, last := edits[0], edits[0]
		for edits = edits[1:]; len(edits) > 0 && edits[0].OldStart-last.OldEnd <= closeLines; edits = edits[1:] {
			last = edits[0]
		}
		fmt.Fprintf(&out, "%s<<<<<<< %s\n%s=======\n%s>>>>>>> %s\n", strings.Join(ours[at:first.OldStart], ""), m.ourLabel,
			side(ours[first.OldStart:last.OldEnd]), side(theirs[first.NewStart:last.NewEnd]), m.theirLabel)
		at = last.OldEnd
	}
	return out.String() + strings.Join(ours[at:], "")
}

// finish puts the result in the worktree and the index, and reports whether it is free of conflicts. The caller must
// have seen that the way is clear for its changes.
func (m *merger) finish() bool {
	m.stage(m.checkOut(targets(m.changes)))
	m.stage(m.conflicts)
	for _, message := range m.messages {
		m.println(message)
	}
	return len(m.conflicts) == 0
}
