package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// ValidRef reports whether a reference may have a name.
func ValidRef(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if element == "" || element[0] == '.' || strings.HasSuffix(element, ".lock") {
			return false
		}
	}
	special := func(r rune) bool { return r <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", r) }
	return !strings.ContainsFunc(name, special) && !strings.Contains(name, "..") && !strings.Contains(name, "@{") &&
		!strings.HasSuffix(name, ".") && (strings.HasPrefix(name, "refs/") || strings.HasSuffix(name, "HEAD"))
}

func (r *Repository) refFile(folder, name string) string {
	if strings.HasPrefix(name, "refs/") {
		return r.Common + folder + name
	}
	return r.Dir + folder + name
}

func (r *Repository) packed() map[string]ID {
	if r.packedRefs == nil {
		r.packedRefs = map[string]ID{}
		content, _ := r.files.ReadFile(r.Common + "/packed-refs")
		for line := range strings.Lines(string(content)) {
			text, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			if id, ok := ParseID(text); ok && ValidRef(name) {
				r.packedRefs[name] = id
			}
		}
	}
	return r.packedRefs
}

// Ref follows a reference. It returns the last name on the way, and its value or the zero ID.
func (r *Repository) Ref(name string) (target string, id ID) {
	for hops := 0; hops < 5 && ValidRef(name); hops++ {
		content, err := r.files.ReadFile(r.refFile("/", name))
		if err != nil {
			return name, r.packed()[name]
		}
		next, symbolic := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
		if !symbolic {
			id, _ = ParseID(next[:min(len(next), 2*idSize)])
			return name, id
		}
		name = next
	}
	return name, ID{}
}

// Refs returns the sorted names of the references that start with a prefix, which ends in a slash.
func (r *Repository) Refs(prefix string) []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(r.packed())), func(name string) bool {
		return !strings.HasPrefix(name, prefix)
	})
	for folders := []string{prefix}; len(folders) > 0; folders = folders[1:] {
		entries, _ := r.files.ReadDir(r.refFile("/", folders[0]))
		for _, entry := range entries {
			if name := folders[0] + entry.Name; entry.IsDir() {
				folders = append(folders, name+"/")
			} else if ValidRef(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Move is a change of a reference, as its log records it.
type Move struct {
	From, To ID
	By       Signature
	Reason   string
}

// SetRef makes a move, unless the reference has changed since From was read. It does not follow the reference.
func (r *Repository) SetRef(name string, move Move) error {
	if !ValidRef(name) {
		return fmt.Errorf("'%s' is not a valid reference name", name)
	}
	if move.From.IsZero() && strings.HasPrefix(name, "refs/") {
		if other := r.Blocking(name); other != "" {
			return fmt.Errorf("cannot lock ref '%s': '%s' exists; cannot create '%[1]s'", name, other)
		}
		_ = r.files.Rmdir(r.refFile("/", name)) // Deleted references may have left an empty folder.
	}
	l, err := TakeLock(r.files, r.refFile("/", name), r.umask)
	if err != nil {
		return err
	}
	defer l.Release()
	if _, now := r.Ref(name); now != move.From {
		return fmt.Errorf("cannot lock ref '%s': is at %s but expected %s", name, now, move.From)
	}
	return cmp.Or(l.Commit([]byte(move.To.String()+"\n")), r.Log(name, move))
}

// Blocking returns a reference whose name is a folder of name, or the other way round.
func (r *Repository) Blocking(name string) string {
	for above := path.Dir(name); above != "refs"; above = path.Dir(above) {
		if _, id := r.Ref(above); !id.IsZero() {
			return above
		}
	}
	return append(r.Refs(name+"/"), "")[0]
}

// SetSymbolic makes one reference stand for another.
func (r *Repository) SetSymbolic(name, target string) error {
	if !ValidRef(name) || !ValidRef(target) {
		return fmt.Errorf("refusing to set '%s' to invalid ref '%s'", name, target)
	}
	return r.Replace(r.refFile("/", name), "ref: "+target+"\n")
}

// DeleteRef removes a valid reference and its log.
func (r *Repository) DeleteRef(name string) error {
	if _, isPacked := r.packed()[name]; isPacked {
		l, err := r.Lock(r.Common + "/packed-refs")
		if err != nil {
			return err
		}
		content, err := r.files.ReadFile(r.Common + "/packed-refs")
		var kept []byte
		dropping := false
		for line := range strings.Lines(string(content)) {
			if dropping = strings.HasSuffix(line, " "+name+"\n") || dropping && line[0] == '^'; !dropping {
				kept = append(kept, line...)
			}
		}
		r.packedRefs = nil
		if err != nil {
			return err
		} else if err := l.Commit(kept); err != nil {
			return err
		}
	}
	for _, folder := range [...]string{"/", "/logs/"} {
		if err := r.files.Unlink(r.refFile(folder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for above := path.Dir(name); strings.Count(above, "/") > 1; above = path.Dir(above) {
			_ = r.files.Rmdir(r.refFile(folder, above)) // It stays unless it is empty.
		}
	}
	return nil
}

// Log adds a move to a reference's log, unless it has no reason.
func (r *Repository) Log(name string, move Move) error {
	if move.Reason == "" {
		return nil
	}
	log := r.refFile("/logs/", name)
	_ = r.files.MkdirAll(path.Dir(log), fs.ModePerm&^r.umask) // The next line fails if it matters.
	file, err := r.files.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666&^r.umask)
	if err != nil {
		return err
	}
	_, err = file.Write([]byte(move.line()))
	return cmp.Or(err, file.Close())
}

// Moves returns a reference's log, the latest first.
func (r *Repository) Moves(name string) (moves []Move) {
	content, _ := r.files.ReadFile(r.refFile("/logs/", name))
	for line := range strings.Lines(string(content)) {
		head, reason, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.SplitN(head, " ", 3); len(fields) == 3 {
			from, _ := ParseID(fields[0])
			to, _ := ParseID(fields[1])
			moves = append(moves, Move{from, to, ParseSignature(fields[2]), reason})
		}
	}
	slices.Reverse(moves)
	return moves
}

// SetMoves replaces a reference's log with moves in the order that Moves gives.
func (r *Repository) SetMoves(name string, moves []Move) error {
	var log strings.Builder
	for _, move := range slices.Backward(moves) {
		log.WriteString(move.line())
	}
	return r.Replace(r.refFile("/logs/", name), log.String())
}

func (m Move) line() string {
	return fmt.Sprintf("%s %s %s\t%s\n", m.From, m.To, m.By, strings.ReplaceAll(m.Reason, "\n", " "))
}
