package mirror

import (
	"fmt"
	"slices"
)

// Report is what a transfer did besides the obvious.
type Report struct {
	Notes []Note
	// Omitted counts the notes that there was no room for.
	Omitted int
	// Declined says that the guest had changed something that it may not.
	Declined bool

	// Added is how much the host's files grew by.
	Added int64
	// OverBudget and Abandoned each say why none of the guest's changes were kept.
	OverBudget, Abandoned bool
}

// NoteKind says what happened to a path.
type NoteKind int

// The kinds of note.
const (
	BothChanged NoteKind = iota
	ChangedAndRemoved
	ModeChangedTwice
	ReadOnly
	Unreadable
)

// Note is about one path. Copy is where the guest's version of it was put.
type Note struct {
	Kind       NoteKind
	Path, Copy string
}

const maxNotes = 20

func (r *Report) note(n Note) {
	r.Declined = r.Declined || n.Kind == ReadOnly
	switch {
	case slices.Contains(r.Notes, n):
	case len(r.Notes) < maxNotes:
		r.Notes = append(r.Notes, n)
	default:
		r.Omitted++
	}
}

// Add takes in the notes of another report.
func (r *Report) Add(other Report) {
	for _, n := range other.Notes {
		r.note(n)
	}
	r.Omitted += max(other.Omitted, 0)
	r.Declined = r.Declined || other.Declined
	r.OverBudget, r.Abandoned = r.OverBudget || other.OverBudget, r.Abandoned || other.Abandoned
}

// Lines words the report for whoever ran the exec. It is empty if there is nothing to say.
func (r *Report) Lines() (lines []string) {
	for _, n := range r.Notes {
		lines = append(lines, n.String())
	}
	if r.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and so on, for %d more paths", r.Omitted))
	}
	if r.OverBudget {
		lines = append(lines, "changes to the sandbox's files went over the disk limit, and none of them were kept")
	}
	if r.Abandoned {
		lines = append(lines, "an exec was stopped before changes to the sandbox's files could be fetched, and none of them were kept")
	}
	return lines
}

func (n Note) String() string {
	switch n.Kind {
	case BothChanged:
		return fmt.Sprintf("%.300q was changed both in the sandbox and outside it; the sandbox's version is now %.300q", n.Path, n.Copy)
	case ChangedAndRemoved:
		return fmt.Sprintf("%.300q was removed on one side of the sandbox and changed on the other; what was changed is kept", n.Path)
	case ModeChangedTwice:
		return fmt.Sprintf("the mode of %.300q was changed both in the sandbox and outside it; the outside's is kept", n.Path)
	case ReadOnly:
		return fmt.Sprintf("%.300q is read-only or holds something that is, so the change to it was not kept", n.Path)
	default:
		return fmt.Sprintf("%.300q can't be read, so it was not copied", n.Path)
	}
}
