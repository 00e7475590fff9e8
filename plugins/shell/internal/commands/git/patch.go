package git

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/diff"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

func isBinary(contents ...[]byte) bool {
	return slices.ContainsFunc(contents, func(content []byte) bool {
		return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0
	})
}

func (g *git) compareText(before, after []byte, ignoring diff.Spacing) diff.Text {
	return must(diff.Compare(g.ctx, string(before), string(after), ignoring))
}

// functionName returns the start of a line if it looks like the start of a definition.
func functionName(line string) string {
	if c := line[0]; !chars.IsLetter(c) && c != '_' && c != '$' {
		return ""
	}
	return strings.TrimRight(strings.ToValidUTF8(line[:min(len(line), 80)], ""), " \t\r\n")
}

func (d *differ) label(side int, e store.Entry) string {
	return d.quoted(d.prefixes[choose(d.reversed, 1-side, side)] + e.Path)
}

func (d *differ) objectName(id store.ID) string {
	if d.full || d.repo == nil {
		return id.String()[:choose(d.full, 40, 7)]
	}
	return d.abbreviate(id)
}

func (d *differ) printPatch(c change) {
	switch {
	case c.unmerged:
		fmt.Fprintf(d.out, "* Unmerged path %s\n", d.quoted(c.new.Path))
		if c.old.Version == c.new.Version {
			return
		}
	case c.letter() == 'T':
		d.printPatch(change{old: c.old, new: store.Entry{Path: c.old.Path}})
		d.printPatch(change{old: store.Entry{Path: c.new.Path}, new: c.new})
		return
	}
	d.printPatchHeader(c)
	if c.old.ID == c.new.ID {
		return
	}
	before, after := d.read(c.old), d.read(c.new)
	from, to := choose(c.old.Mode == 0, "/dev/null", d.label(0, c.old)),
		choose(c.new.Mode == 0, "/dev/null", d.label(1, c.new))
	if isBinary(before, after) && !d.asText {
		fmt.Fprintf(d.out, "Binary files %s and %s differ\n", from, to)
	} else if text := d.compareText(before, after, d.ignoring); len(text.Edits) > 0 {
		tab := func(label string) string { return label + choose(strings.Contains(label, " "), "\t", "") }
		fmt.Fprintf(d.out, "--- %s\n+++ %s\n", tab(from), tab(to))
		text.WriteHunks(d.out, d.context, functionName)
	}
}

func (d *differ) printPatchHeader(c change) {
	fmt.Fprintf(d.out, "diff --git %s %s\n", d.label(0, c.old), d.label(1, c.new))
	switch {
	case c.old.Mode == 0:
		fmt.Fprintf(d.out, "new file mode %s\n", c.new.Mode)
	case c.new.Mode == 0:
		fmt.Fprintf(d.out, "deleted file mode %s\n", c.old.Mode)
	case c.old.Mode != c.new.Mode:
		fmt.Fprintf(d.out, "old mode %s\nnew mode %s\n", c.old.Mode, c.new.Mode)
	}
	if c.similarity > 0 {
		fmt.Fprintf(d.out, "similarity index %d%%\nrename from %s\nrename to %s\n", c.similarity, d.quoted(c.old.Path),
			d.quoted(c.new.Path))
	}
	if c.old.ID != c.new.ID {
		fmt.Fprintf(d.out, "index %s..%s%s\n", d.objectName(c.old.ID), d.objectName(c.new.ID),
			choose(c.old.Mode == c.new.Mode, " "+c.old.Mode.String(), ""))
	}
}

// printProblems reports the added lines that end in space or are conflict markers, and whether there are any.
func (d *differ) printProblems(changes []change) (found bool) {
	for _, c := range changes {
		before, after := d.read(c.old), d.read(c.new)
		if isBinary(before, after) {
			continue
		}
		text := d.compareText(before, after, diff.ExactSpace)
		for _, e := range text.Edits {
			for i := e.NewStart; i < e.NewEnd; i++ {
				line, place := strings.TrimSuffix(text.New[i], "\n"), fmt.Sprintf("%s:%d: ", c.new.Path, i+1)
				if mark, _, _ := strings.Cut(line, " "); mark == "<<<<<<<" || mark == ">>>>>>>" || line == "=======" {
					d.println(place + "leftover conflict marker")
					found = true
				} else if strings.TrimRight(line, " \t\r") != line {
					d.println(place + "trailing whitespace.\n+" + line)
					found = true
				}
			}
		}
	}
	return found
}
