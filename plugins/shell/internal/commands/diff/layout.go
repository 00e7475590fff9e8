package diff

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/screen"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

type style uint8

const (
	normal style = iota
	unified
	copied // the context format, which shows each side by itself
	sideBySide
	byLineFormat
)

// The colours, as parameters of a terminal's escape sequence. Lines take the colour of their side.
const headerColour, rangeColour = "1", "36"

var sideColours = [2]string{"31", "32"}

// layout prints changes.
type layout struct {
	out     *bufio.Writer
	zone    *time.Location
	style   style
	context int
	labels  []string
	heading *regex.Regexp
	colour  bool

	width                  int
	hideCommon, leftCommon bool
	// lineFormats are for old, new and unchanged lines.
	lineFormats [3]string
}

func (l *layout) declare(ctx context.Context, call *command.Call, flags *command.Flags) {
	withContext := func(s style) func(string) error {
		return func(value string) error {
			n, err := strconv.ParseUint(cmp.Or(value, "3"), 10, 63)
			if err != nil {
				return fmt.Errorf("invalid context length '%s'", value)
			}
			l.style = s
			if value != "" {
				l.context = int(min(n, math.MaxInt32/4))
			}
			return nil
		}
	}
	flags.On("--normal", "show only the lines that changed (default)", func() { l.style = normal })
	flags.Func("-u", "show changes in one run, among three lines of context", withContext(unified))
	flags.Func("-U=N", "the same, with N lines", withContext(unified))
	flags.Func("--unified[=N]", "the same as -u or -U", withContext(unified))
	flags.Func("-c", "show each side by itself, among three lines of context", withContext(copied))
	flags.Func("-C=N", "the same, with N lines", withContext(copied))
	flags.Func("--context[=N]", "the same as -c or -C", withContext(copied))
	flags.Func("-NUM", "show NUM lines of context", func(value string) error { return withContext(l.style)(value) })
	flags.Strings(&l.labels, "-L --label=TEXT", "put TEXT for the first file's name and time, then for the second's")
	addHeading := patternList(ctx, &l.heading)
	flags.Func("-p --show-c-function", "say which function each change is in", func(string) error {
		return addHeading("^[[:alpha:]$_]")
	})
	flags.Func("-F --show-function-line=REGEX", "show the last line before each change that matches", addHeading)
	flags.On("-y --side-by-side", "show the files in two columns", func() { l.style = sideBySide })
	flags.Int(&l.width, "-W --width=N", "fill N columns (default 130)")
	flags.Bool(&l.hideCommon, "--suppress-common-lines", "with -y, leave out the lines that are the same")
	flags.Bool(&l.leftCommon, "--left-column", "with -y, show those only at the left")
	l.lineFormats = [3]string{"%l\n", "%l\n", "%l\n"}
	for i, spec := range [...]string{"--old-line-format=FORMAT", "--new-line-format=FORMAT",
		"--unchanged-line-format=FORMAT"} {
		flags.Func(spec, "print such lines by FORMAT: %L, %l without its newline, %dn its number",
			func(format string) error {
				l.style, l.lineFormats[i] = byLineFormat, format
				return nil
			})
	}
	flags.Func("--color[=WHEN]", "colour the output: always, never or auto", screen.Colour(call, &l.colour, "auto"))
}

func (l *layout) settle() {
	if l.heading != nil && l.style == normal {
		l.style = copied
	}
	if l.style != unified && l.style != copied {
		l.context = 0
	} else if l.context < 0 {
		l.context = 3
	}
}

// showsEverything reports whether there is output even for files that are the same.
func (l *layout) showsEverything() bool {
	return l.style == sideBySide && !l.hideCommon || l.style == byLineFormat
}

func (l *layout) print(docs [2]document, changes []change) {
	if l.style == sideBySide || l.style == byLineFormat {
		l.printWhole(docs, changes)
		return
	}
	if l.style != normal {
		l.printHeader(docs)
	}
	searched, heading := 0, ""
	for len(changes) > 0 {
		n := l.hunkLength(changes)
		hunk := changes[:n]
		changes = changes[n:]
		if !slices.ContainsFunc(hunk, func(c change) bool { return !c.ignorable }) {
			continue
		}
		span := l.spanOf(docs, hunk)
		for ; l.heading != nil && searched < span.start[0]; searched++ {
			if line := strings.TrimSuffix(docs[0].lines[searched], "\n"); l.heading.Match(regex.View(line)) {
				line = strings.TrimSpace(line)
				heading = " " + strings.TrimSpace(line[:min(len(line), 40)])
			}
		}
		switch l.style {
		case unified:
			l.printUnified(docs, hunk, span, heading)
		case copied:
			l.printCopied(docs, hunk, span, heading)
		default:
			l.printNormal(docs, hunk[0])
		}
	}
}

// spanOf returns the lines of a hunk with its context.
func (l *layout) spanOf(docs [2]document, hunk []change) (span change) {
	for i, doc := range docs {
		span.start[i] = max(hunk[0].start[i]-l.context, 0)
		span.end[i] = min(hunk[len(hunk)-1].end[i]+l.context, len(doc.lines))
	}
	return span
}

// hunkLength returns how many of the changes are so close that their contexts touch.
func (l *layout) hunkLength(changes []change) (n int) {
	for n = 1; n < len(changes); n++ {
		if gap := changes[n].start[0] - changes[n-1].end[0]; gap > 2*l.context || changes[n].ignorable &&
			gap >= l.context {
			break
		}
	}
	return n
}

func (l *layout) paint(colour, text string) string {
	if !l.colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (l *layout) printLines(mark, colour string, lines []string) {
	for _, line := range lines {
		text, terminated := strings.CutSuffix(line, "\n")
		if l.colour {
			l.out.WriteString(l.paint(colour, mark+text))
		} else {
			l.out.WriteString(mark)
			l.out.WriteString(text)
		}
		l.out.WriteByte('\n')
		if !terminated {
			l.out.WriteString("\\ No newline at end of file\n")
		}
	}
}

func quoteName(name string) string {
	if quoted := quote.C(name); strings.Contains(name, " ") || len(quoted) > len(name)+2 {
		return quoted
	}
	return name
}

func (l *layout) printHeader(docs [2]document) {
	marks := [2]string{"--- ", "+++ "}
	if l.style == copied {
		marks = [2]string{"*** ", "--- "}
	}
	for i, doc := range docs {
		title := quoteName(doc.name) + "\t" + doc.modified.In(l.zone).Format(dates.Full)
		if i < len(l.labels) {
			title = l.labels[i]
		}
		fmt.Fprintln(l.out, l.paint(headerColour, marks[i]+title))
	}
}

// firstToLast spells a run of lines. An empty one is the line before it.
func firstToLast(start, end int) string {
	if end-start <= 1 {
		return strconv.Itoa(end)
	}
	return strconv.Itoa(start+1) + "," + strconv.Itoa(end)
}

func firstAndCount(start, end int) string {
	if end-start == 1 {
		return strconv.Itoa(end)
	}
	return strconv.Itoa(min(start+1, end)) + "," + strconv.Itoa(end-start)
}

func (c change) unifiedRanges() string {
	return "@@ -" + firstAndCount(c.start[0], c.end[0]) + " +" + firstAndCount(c.start[1], c.end[1]) + " @@"
}

func (l *layout) printNormal(docs [2]document, c change) {
	verb := "c"
	if c.start[0] == c.end[0] {
		verb = "a"
	} else if c.start[1] == c.end[1] {
		verb = "d"
	}
	l.out.WriteString(l.paint(rangeColour,
		firstToLast(c.start[0], c.end[0])+verb+firstToLast(c.start[1], c.end[1])) + "\n")
	l.printLines("< ", sideColours[0], docs[0].lines[c.start[0]:c.end[0]])
	if verb == "c" {
		l.out.WriteString("---\n")
	}
	l.printLines("> ", sideColours[1], docs[1].lines[c.start[1]:c.end[1]])
}

func (l *layout) printUnified(docs [2]document, hunk []change, span change, heading string) {
	l.out.WriteString(l.paint(rangeColour, span.unifiedRanges()) + heading + "\n")
	at := span.start[0]
	for _, c := range hunk {
		l.printLines(" ", "", docs[0].lines[at:c.start[0]])
		l.printLines("-", sideColours[0], docs[0].lines[c.start[0]:c.end[0]])
		l.printLines("+", sideColours[1], docs[1].lines[c.start[1]:c.end[1]])
		at = c.end[0]
	}
	l.printLines(" ", "", docs[0].lines[at:span.end[0]])
}

func (l *layout) printCopied(docs [2]document, hunk []change, span change, heading string) {
	l.out.WriteString("***************" + heading + "\n")
	for i, doc := range docs {
		rule := [2]string{"***", "---"}[i]
		fmt.Fprintln(l.out, l.paint(rangeColour, rule+" "+firstToLast(span.start[i], span.end[i])+" "+rule+rule[:1]))
		if !slices.ContainsFunc(hunk, func(c change) bool { return c.start[i] < c.end[i] }) {
			continue
		}
		at := span.start[i]
		for _, c := range hunk {
			mark := "! "
			if c.start[1-i] == c.end[1-i] {
				mark = [2]string{"- ", "+ "}[i]
			}
			l.printLines("  ", sideColours[i], doc.lines[at:c.start[i]])
			l.printLines(mark, sideColours[i], doc.lines[c.start[i]:c.end[i]])
			at = c.end[i]
		}
		l.printLines("  ", sideColours[i], doc.lines[at:span.end[i]])
	}
}
