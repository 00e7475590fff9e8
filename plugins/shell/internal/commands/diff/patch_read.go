package diff

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
)

// edit is a line of a hunk, with its newline. Its mark is ' ', '-' or '+'.
type edit struct {
	mark byte
	text string
}

type hunk struct {
	// start counts the lines before the hunk, in the old file and in the new.
	start   [2]int
	edits   []edit
	heading string
}

// side returns the lines that the hunk expects, for 0, or leaves, for 1.
func (h *hunk) side(i int) (lines []string) {
	for _, e := range h.edits {
		if e.mark != "+-"[i] {
			lines = append(lines, e.text)
		}
	}
	return lines
}

// filePatch is all that a patch says of one file.
type filePatch struct {
	// names and titles are for the old file and the new. A title is the name with what followed it.
	names, titles [2]string
	indexName     string
	absent        [2]bool
	hunks         []hunk

	// These come from git's headers. moved is "rename" or "copy", and modes are zero unless given.
	git, binary bool
	moved       string
	modes       [2]fs.FileMode

	// preamble is the text before the first hunk, which is on line number.
	preamble []string
	number   int
	// crlf is set if the lines of the header end in CRLF, which shows that the whole patch was converted.
	crlf bool
}

func (f *filePatch) reverse() {
	for _, pair := range []*[2]string{&f.names, &f.titles} {
		slices.Reverse(pair[:])
	}
	slices.Reverse(f.absent[:])
	slices.Reverse(f.modes[:])
	for i := range f.hunks {
		f.hunks[i] = f.hunks[i].reversed()
	}
}

func (h *hunk) reversed() hunk {
	r := hunk{start: [2]int{h.start[1], h.start[0]}, heading: h.heading}
	var added []edit
	for _, e := range h.edits {
		switch e.mark {
		case '-':
			added = append(added, edit{'+', e.text})
		case '+':
			r.edits = append(r.edits, edit{'-', e.text})
		default:
			r.edits, added = append(append(r.edits, added...), e), nil
		}
	}
	r.edits = append(r.edits, added...)
	return r
}

// patchReader finds the patches in a text, among whatever else it holds.
type patchReader struct {
	lines []string
	at    int
	// keepReturns stops CRLF from being read as a newline.
	keepReturns, stripping bool
}

func (r *patchReader) peek(ahead int) string {
	if r.at+ahead >= len(r.lines) {
		return ""
	}
	line := r.lines[r.at+ahead]
	if text, ok := strings.CutSuffix(line, "\r\n"); ok && r.stripping {
		return text + "\n"
	}
	return line
}

func (r *patchReader) malformed() error {
	return fmt.Errorf("**** malformed patch at line %d: %s", r.at+1, r.peek(0))
}

// next returns nil when no patch is left.
func (r *patchReader) next() (*filePatch, error) {
	f, first := &filePatch{}, r.at
	for r.stripping = false; r.at < len(r.lines); r.at++ {
		if read := r.hunkReader(); read != nil {
			f.preamble, f.number, r.stripping = r.lines[first:r.at], r.at+1, f.crlf
			for ; read != nil; read = r.hunkReader() {
				h, err := read()
				if err != nil {
					return nil, err
				}
				f.hunks = append(f.hunks, h)
			}
			return f, nil
		}
		if f.git && strings.HasPrefix(r.peek(0), "diff --git ") {
			break
		}
		r.header(f)
	}
	f.preamble, f.number = r.lines[first:r.at], r.at
	if !f.git {
		return nil, nil
	}
	return f, nil
}

func (r *patchReader) hunkReader() func() (hunk, error) {
	switch line := r.peek(0); {
	case strings.HasPrefix(line, "@@ -"):
		return r.unifiedHunk
	case strings.HasPrefix(line, "********") && strings.HasPrefix(r.peek(1), "*** "):
		return r.copiedHunk
	case line != "" && chars.IsDigit(line[0]) && len(strings.Trim(line, "0123456789,\r\n")) == 1 &&
		strings.ContainsAny(line, "acd") && strings.IndexAny(r.peek(1), "<>") == 0:
		return r.normalHunk
	}
	return nil
}

func (r *patchReader) header(f *filePatch) {
	line, rest := strings.TrimRight(r.peek(0), "\r\n"), ""
	has := func(prefix string) (ok bool) {
		rest, ok = strings.CutPrefix(line, prefix)
		return ok
	}
	title := func(i int) {
		name, stamp := splitTitle(rest)
		f.names[i], f.titles[i], f.crlf = name, rest, !r.keepReturns && strings.HasSuffix(r.peek(0), "\r\n")
		f.absent[i] = f.absent[i] || name == "/dev/null" || isEpoch(stamp)
	}
	mode := func(i int) {
		bits, _ := strconv.ParseUint(rest, 8, 32) // What is no number is no mode.
		f.modes[i] = fs.FileMode(bits).Perm()
		if bits>>12 == 0o12 {
			f.modes[i] |= fs.ModeSymlink
		}
	}
	switch {
	case has("diff --git "):
		*f = filePatch{git: true}
		if old, name, ok := strings.Cut(rest, " b/"); ok && !strings.HasPrefix(old, `"`) {
			f.names = [2]string{old, "b/" + name}
		} else {
			f.names[0], rest = splitTitle(rest)
			f.names[1], _ = splitTitle(rest)
		}
	case has("*** "), has("--- ") &&
		(r.at == 0 || !strings.HasPrefix(r.lines[r.at-1], "*** ") || strings.HasPrefix(r.peek(1), "+++ ")):
		title(0)
	case has("--- "), has("+++ "):
		title(1)
	case has("Index: "):
		f.indexName = rest
	case !f.git:
	case has("new file mode "):
		f.absent[0] = true
		mode(1)
	case has("deleted file mode "):
		f.absent[1] = true
		mode(0)
	case has("old mode "):
		mode(0)
	case has("new mode "):
		mode(1)
	case has("rename to "), has("copy to "):
		f.moved, _, _ = strings.Cut(line, " ")
	case has("GIT binary patch"), has("Binary files "):
		f.binary = true
	}
}

// splitTitle parts a name from what follows it. A name with spaces is quoted, or has a tab after it.
func splitTitle(title string) (name, rest string) {
	if quoted, err := strconv.QuotedPrefix(title); err == nil && title[0] == '"' {
		name, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
		return name, strings.TrimSpace(title[len(quoted):])
	}
	name, rest, tabbed := strings.Cut(title, "\t")
	if !tabbed {
		name, rest, _ = strings.Cut(strings.TrimSpace(title), " ")
	}
	return strings.TrimSpace(name), rest
}

func isEpoch(stamp string) bool {
	when, err := time.Parse("2006-01-02 15:04:05 -0700", stamp)
	return err == nil && when.Unix() == 0
}

// parseRange reads "N" or "N,M". The second number is -1 if it is absent.
func parseRange(text string) (first, second int, ok bool) {
	firstText, secondText, both := strings.Cut(text, ",")
	a, firstErr := strconv.ParseUint(firstText, 10, 30)
	b, secondErr := strconv.ParseUint(secondText, 10, 30)
	if !both {
		return int(a), -1, firstErr == nil
	}
	return int(a), int(b), firstErr == nil && secondErr == nil
}

// take reads a line of a hunk after its mark, and any note below it that it has no newline.
func (r *patchReader) take(markWidth int) string {
	line := strings.TrimSuffix(r.peek(0), "\n")
	line = line[min(markWidth, len(line)):]
	r.at++
	if strings.HasPrefix(r.peek(0), `\`) {
		r.at++
		return line
	}
	return line + "\n"
}

func (r *patchReader) unifiedHunk() (h hunk, err error) {
	ranges, heading, _ := strings.Cut(r.peek(0)[len("@@ -"):], "@@")
	before, after, _ := strings.Cut(strings.TrimSpace(ranges), " +")
	var left [2]int
	for i, text := range [2]string{before, after} {
		first, count, ok := parseRange(text)
		if !ok {
			return h, r.malformed()
		}
		left[i] = max(count, -count)
		h.start[i] = max(first-min(left[i], 1), 0)
	}
	h.heading = strings.TrimSuffix(heading, "\n")
	for r.at++; left != [2]int{}; {
		mark, width := (r.peek(0) + "\n")[0], 1
		// Editors strip the space off empty lines, and the empty lines off the end of a patch.
		if r.at >= len(r.lines) && left[1] > 3 {
			return h, errors.New("**** unexpected end of file in patch")
		} else if mark == '\n' || mark == '\t' {
			mark, width = ' ', 0
		}
		for i := range left {
			if mark != "+-"[i] {
				left[i]--
			}
		}
		if strings.IndexByte(" +-", mark) < 0 || min(left[0], left[1]) < 0 {
			return h, r.malformed()
		}
		h.edits = append(h.edits, edit{mark, r.take(width)})
	}
	r.at = min(r.at, len(r.lines))
	return h, nil
}

func (r *patchReader) normalHunk() (h hunk, err error) {
	line := strings.TrimSpace(r.peek(0))
	verb := strings.IndexAny(line, "acd")
	r.at++
	for i, text := range [2]string{line[:verb], line[verb+1:]} {
		first, last, ok := parseRange(text)
		h.start[i] = first
		if ok && line[verb] == "ad"[i] {
			continue
		}
		if i == 1 && strings.HasPrefix(r.peek(0), "---") {
			r.at++
		}
		for h.start[i] = max(first-1, 0); first <= max(last, h.start[i]+1); first++ {
			if !ok || !strings.HasPrefix(r.peek(0), "<>"[i:i+1]) {
				return h, r.malformed()
			}
			h.edits = append(h.edits, edit{"-+"[i], r.take(2)})
		}
	}
	return h, nil
}

func (r *patchReader) copiedHunk() (h hunk, err error) {
	var sides [2][]edit
	r.at++
	for i, rule := range [2]string{"*", "-"} {
		first, last, ok := parseRange(strings.Trim(r.peek(0), rule+" \n"))
		h.start[i] = first
		if !ok {
			return h, r.malformed()
		}
		for r.at++; len(sides[i]) <= max(last-first, 0); {
			line := r.peek(0)
			if len(line) < 2 || line[1] != ' ' || strings.IndexByte(" !+-", line[0]) < 0 {
				break
			}
			sides[i] = append(sides[i], edit{line[0], r.take(2)})
		}
	}
	// A side that has nothing but context is left out, so the other one supplies it.
	for len(sides[0])+len(sides[1]) > 0 {
		var shared []edit
		for i := range sides {
			for ; len(sides[i]) > 0 && sides[i][0].mark != ' '; sides[i] = sides[i][1:] {
				h.edits = append(h.edits, edit{"-+"[i], sides[i][0].text})
			}
			if len(sides[i]) > 0 {
				shared, sides[i] = sides[i][:1], sides[i][1:]
			}
		}
		h.edits = append(h.edits, shared...)
	}
	for i := range h.start {
		h.start[i] = max(h.start[i]-min(len(h.side(i)), 1), 0)
	}
	return h, nil
}
