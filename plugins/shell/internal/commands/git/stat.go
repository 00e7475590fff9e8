package git

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// tally counts the lines added to and removed from a file, or for a binary one its bytes after and before.
type tally struct {
	name           string
	added, removed int
	binary         bool
}

// changeName names a change, and a rename as in "src/{old => new}/file".
func (g *git) changeName(c change) string {
	from, to := g.quoted(c.old.Path), g.quoted(c.new.Path)
	if from == to || from != c.old.Path || to != c.new.Path {
		return choose(from == to, to, from+" => "+to)
	}
	head, tail := 0, 0
	for i := 0; i < min(len(from), len(to)) && from[i] == to[i]; i++ {
		head = choose(from[i] == '/', i+1, head)
	}
	for i := 1; i <= min(len(from), len(to))-max(head-1, 0) && from[len(from)-i] == to[len(to)-i]; i++ {
		tail = choose(from[len(from)-i] == '/', i, tail)
	}
	middle := from[head:max(head, len(from)-tail)] + " => " + to[head:max(head, len(to)-tail)]
	return choose(head+tail == 0, middle, from[:head]+"{"+middle+"}"+from[len(from)-tail:])
}

func (d *differ) printCounts(changes []change) {
	var tallies []tally
	for _, c := range changes {
		t := tally{name: d.changeName(c)}
		if c.unmerged && c.old.Version == c.new.Version {
			d.out.WriteString(choose(d.stat, " "+t.name+" | Unmerged\n", ""))
			continue
		}
		if before, after := d.read(c.old), d.read(c.new); isBinary(before, after) && !d.asText {
			t.binary = true
			if c.old.ID != c.new.ID {
				t.added, t.removed = len(after), len(before)
			}
		} else {
			for _, e := range d.compareText(before, after, d.ignoring).Edits {
				t.added, t.removed = t.added+e.NewEnd-e.NewStart, t.removed+e.OldEnd-e.OldStart
			}
		}
		tallies = append(tallies, t)
	}
	d.printTallies(tallies)
}

func (d *differ) printTallies(tallies []tally) {
	added, removed := 0, 0
	for _, t := range tallies {
		if !t.binary {
			added, removed = added+t.added, removed+t.removed
		}
		if d.numstat {
			fmt.Fprintf(d.out, "%s\t%s%s", choose(t.binary, "-\t-", fmt.Sprintf("%d\t%d", t.added, t.removed)), t.name,
				choose(d.nul, "\x00", "\n"))
		}
	}
	if d.stat {
		d.printChart(tallies)
	}
	if (d.stat || d.shortstat) && len(tallies) == 0 {
		d.out.WriteString(" 0 files changed\n")
	} else if d.stat || d.shortstat {
		fmt.Fprintf(d.out, " %s changed%s%s\n", plural(len(tallies), "file"),
			choose(added > 0 || removed == 0, ", "+plural(added, "insertion")+"(+)", ""),
			choose(removed > 0 || added == 0, ", "+plural(removed, "deletion")+"(-)", ""))
	}
}

func (t tally) sizes() string {
	return choose(t.added+t.removed == 0, "", fmt.Sprintf(" %d -> %d bytes", t.removed, t.added))
}

func (d *differ) printChart(tallies []tally) {
	names, digits, bars, most := 0, d.leastDigits, 0, 0
	for _, t := range tallies {
		names = max(names, chars.Width(t.name))
		if t.binary {
			digits, bars = max(digits, len("Bin")), max(bars, len(t.sizes())-1)
		} else {
			most = max(most, t.added+t.removed)
		}
	}
	digits, bars = max(digits, len(strconv.Itoa(most))), max(bars, most)
	// If all of it can't fit, the bars get up to three eighths of the line, and what the names leave.
	if room := max(d.width-digits-6, 16); names+bars > room {
		bars = min(bars, max(d.width*3/8-digits-6, 6))
		names = min(names, room-bars)
		bars = room - names
	}
	scale := func(n int) int { return choose(n == 0 || most <= bars, n, 1+n*(bars-1)/max(most, 1)) }
	for _, t := range tallies {
		name := t.name
		if runes := []rune(name); len(runes) > names {
			name = string(runes[len(runes)-names+3:])
			name = "..." + name[max(strings.IndexByte(name, '/'), 0):]
		}
		fmt.Fprintf(d.out, " %-*s | ", names, name)
		if t.binary {
			fmt.Fprintf(d.out, "%*s%s\n", digits, "Bin", t.sizes())
			continue
		}
		length := max(scale(t.added+t.removed), min(t.added, 1)+min(t.removed, 1))
		plus := choose(t.added < t.removed, scale(t.added), length-scale(t.removed))
		fmt.Fprintf(d.out, "%*d%s%s%s\n", digits, t.added+t.removed, choose(length > 0 || d.leastDigits > 0, " ", ""),
			strings.Repeat("+", plus), strings.Repeat("-", length-plus))
	}
}

func (d *differ) printSummaryLines(changes []change) {
	for _, c := range changes {
		switch name := d.changeName(c); c.letter() {
		case 'A':
			fmt.Fprintf(d.out, " create mode %s %s\n", c.new.Mode, name)
		case 'D':
			fmt.Fprintf(d.out, " delete mode %s %s\n", c.old.Mode, name)
		default:
			if c.renames() {
				fmt.Fprintf(d.out, " rename %s (%d%%)\n", name, c.similarity)
			}
			if c.old.Mode != c.new.Mode {
				fmt.Fprintf(d.out, " mode change %s => %s%s\n", c.old.Mode, c.new.Mode, choose(c.renames(), "", " "+name))
			}
		}
	}
}
