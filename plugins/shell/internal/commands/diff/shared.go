package diff

import (
	"bufio"
	"context"
	"io/fs"
	"slices"
)

// This file is what git shares with diff and patch.

// Spacing says which differences of white space don't count.
type Spacing uint8

// The choices.
const (
	ExactSpace Spacing = iota
	AnyTrailingSpace
	AnyAmountOfSpace
	AnySpace
)

// Edit replaces a run of old lines with a run of new ones.
type Edit struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Text is how two texts differ. Its lines keep their newlines.
type Text struct {
	Old, New []string
	Edits    []Edit
}

// Compare finds the edits between two texts.
func Compare(ctx context.Context, before, after string, spacing Spacing) (Text, error) {
	const horizon = 100
	t := Text{Old: splitLines(before), New: splitLines(after)}
	changes, err := changesBetween(ctx, [2][]string{t.Old, t.New}, likeness{
		ignoreTrailingSpace: spacing == AnyTrailingSpace, ignoreSpaceAmount: spacing == AnyAmountOfSpace,
		ignoreAllSpace: spacing == AnySpace,
	}, horizon)
	for _, c := range changes {
		t.Edits = append(t.Edits, Edit{c.start[0], c.end[0], c.start[1], c.end[1]})
	}
	return t, err
}

// WriteHunks writes the edits as unified hunks, with the new text's spelling of their context. Each is headed by the
// last line before it of which heading makes something.
func (t Text) WriteHunks(out *bufio.Writer, contextLines int, heading func(line string) string) {
	changes, shown, at := make([]change, len(t.Edits)), slices.Clone(t.Old), Edit{}
	for i, e := range t.Edits {
		changes[i] = change{start: [2]int{e.OldStart, e.NewStart}, end: [2]int{e.OldEnd, e.NewEnd}}
		copy(shown[at.OldEnd:e.OldStart], t.New[at.NewEnd:])
		at = e
	}
	copy(shown[at.OldEnd:], t.New[at.NewEnd:])
	l, docs := &layout{out: out, context: contextLines}, [2]document{{lines: shown}, {lines: t.New}}
	for searched, title := 0, ""; len(changes) > 0; {
		hunk := changes[:l.hunkLength(changes)]
		span := l.spanOf(docs, hunk)
		for ; searched < span.start[0]; searched++ {
			if text := heading(t.Old[searched]); text != "" {
				title = " " + text
			}
		}
		l.printUnified(docs, hunk, span, title)
		changes = changes[len(hunk):]
	}
}

// Patch is what a patch does to one file. Its pairs are for the old file and the new.
type Patch struct {
	Names  [2]string
	Absent [2]bool
	// Modes are zero unless git's headers give them, and Moved is "rename", "copy" or empty.
	Modes           [2]fs.FileMode
	Moved           string
	Binary, FromGit bool
	hunks           []hunk
}

// ReadPatches returns the patches in a text, or with reversed their opposites.
func ReadPatches(text string, reversed bool) (patches []Patch, err error) {
	for r := (&patchReader{lines: splitLines(text)}); ; {
		f, err := r.next()
		if f == nil {
			return patches, err
		} else if reversed {
			f.reverse()
		}
		patches = append(patches, Patch{f.names, f.absent, f.modes, f.moved, f.binary, f.git, f.hunks})
	}
}

// Counts returns how many lines the patch removes and adds.
func (p Patch) Counts() (removed, added int) {
	for _, h := range p.hunks {
		removed, added = removed+len(h.edits)-len(h.side(1)), added+len(h.edits)-len(h.side(0))
	}
	return removed, added
}

// Placement is the line on which a hunk was said to start in the old text, and how far from there it was found.
type Placement struct {
	Line, Offset int
	// NewLine is where it starts in the result.
	NewLine int
}

// Apply patches a text with no fuzz. If a hunk fits nowhere, that is the last placement and ok is false.
func (p Patch) Apply(ctx context.Context, text string, ignoreSpace bool) (result string, placed []Placement, ok bool) {
	state := &patching{patcher: &patcher{ctx: ctx, ignoreSpace: ignoreSpace}, lines: splitLines(text)}
	for _, h := range p.hunks {
		at, found := state.locate(&h, 0)
		placed = append(placed, Placement{h.start[0] + 1, at - h.start[0], at + state.grown + 1})
		if !found {
			return "", placed, false
		}
		state.offset = at - h.start[0]
		state.splice(&h, at)
	}
	return state.text(), placed, true
}
