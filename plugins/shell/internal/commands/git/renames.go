package git

import (
	"bytes"
	"hash/maphash"
	"path"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// maxRenamePairs bounds how many pairs of files are compared by content.
const maxRenamePairs = 1_000_000

// findRenames joins removed and added files that are at least half the same.
func (g *git) findRenames(changes []change) []change {
	var removed, added []int
	byID := map[store.ID][]int{}
	for i, c := range changes {
		if c.letter() == 'D' {
			removed, byID[c.old.ID] = append(removed, i), append(byID[c.old.ID], i)
		} else if c.letter() == 'A' {
			added = append(added, i)
		}
	}
	used := map[int]bool{}
	join := func(from, to, similarity int) {
		if !used[from] && !changes[to].renames() && changes[from].old.Mode.Type() == changes[to].new.Mode.Type() {
			changes[to].old, changes[to].similarity, used[from] = changes[from].old, similarity, true
		}
	}
	for _, sameName := range [...]bool{true, false} {
		for _, to := range added {
			for _, from := range byID[changes[to].new.ID] {
				g.checkStopped()
				if !sameName || path.Base(changes[from].old.Path) == path.Base(changes[to].new.Path) {
					join(from, to, 100)
				}
			}
		}
	}
	removed = slices.DeleteFunc(removed, func(i int) bool { return used[i] })
	added = slices.DeleteFunc(added, func(i int) bool { return changes[i].renames() })
	for _, p := range g.similarPairs(changes, removed, added) {
		join(p.from, p.to, p.similarity)
	}
	var kept []change
	for i, c := range changes {
		if !used[i] {
			kept = append(kept, c)
		}
	}
	return kept
}

type pairing struct{ from, to, similarity int }

// similarPairs returns the likely renames, the best first.
func (g *git) similarPairs(changes []change, removed, added []int) (pairs []pairing) {
	if count := len(removed) * len(added); count == 0 || count > maxRenamePairs {
		return nil
	}
	seed := maphash.MakeSeed()
	prints := make([]fingerprint, len(removed))
	for i, from := range removed {
		prints[i] = newFingerprint(seed, g.content(changes[from].old.Version))
	}
	for _, to := range added {
		target := newFingerprint(seed, g.content(changes[to].new.Version))
		for i, from := range removed {
			if similarity := target.similarity(prints[i]); similarity >= 50 {
				pairs = append(pairs, pairing{from, to, similarity})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pairing) int { return b.similarity - a.similarity })
	return pairs
}

// fingerprint counts the bytes of a file by the line, or the piece of a long line, that they are in.
type fingerprint struct {
	size   int
	pieces map[uint64]int
}

func newFingerprint(seed maphash.Seed, content []byte) fingerprint {
	f := fingerprint{len(content), map[uint64]int{}}
	for line := range bytes.Lines(content) {
		for piece := range slices.Chunk(line, 64) {
			f.pieces[maphash.Bytes(seed, piece)] += len(piece)
		}
	}
	return f
}

func (f fingerprint) similarity(other fingerprint) int {
	larger, shared := max(f.size, other.size, 1), 0
	if 2*min(f.size, other.size) < larger {
		return 0
	}
	for piece, count := range f.pieces {
		shared += min(count, other.pieces[piece])
	}
	return int(int64(shared) * 100 / int64(larger))
}
