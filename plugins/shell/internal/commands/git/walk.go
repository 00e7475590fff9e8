package git

import (
	"container/heap"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
)

// traversal goes through history, the newest commit first.
type traversal struct {
	*git
	tips, hidden []store.ID
	// parents, if set, gives the parents to follow.
	parents func(*store.Commit) []store.ID

	queue  commitQueue
	seen   map[store.ID]bool
	buried map[store.ID]bool
}

type queued struct {
	*store.Commit
	serial int
}

type commitQueue []queued

func (q commitQueue) Len() int      { return len(q) }
func (q commitQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *commitQueue) Push(x any)   { *q = append(*q, x.(queued)) }

func (q commitQueue) Less(i, j int) bool {
	order := q[i].Committer.When.Compare(q[j].Committer.When)
	return order > 0 || order == 0 && q[i].serial < q[j].serial
}

func (q *commitQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (w *traversal) push(id store.ID) {
	if !w.seen[id] && !id.IsZero() {
		w.seen[id] = true
		heap.Push(&w.queue, queued{w.commit(id), len(w.seen)})
	}
}

// bury hides a commit, and those of its ancestors that have been reached.
func (w *traversal) bury(id store.ID) {
	for pending := []store.ID{id}; len(pending) > 0; pending = pending[1:] {
		if id = pending[0]; !w.buried[id] && w.seen[id] {
			pending = append(pending, w.commit(id).Parents...)
		}
		w.buried[id] = true
		w.push(id)
	}
}

// commits yields the commits that the tips reach and the hidden ones don't.
func (w *traversal) commits(yield func(*store.Commit) bool) {
	w.seen, w.buried = map[store.ID]bool{}, map[store.ID]bool{}
	for _, id := range w.hidden {
		w.bury(id)
	}
	for _, id := range w.tips {
		w.push(id)
	}
	var held []*store.Commit // A commit may turn out to be hidden after it is reached.
	var oldest time.Time
	for len(w.queue) > 0 && !w.exhausted(oldest) {
		c := heap.Pop(&w.queue).(queued).Commit
		if w.buried[c.ID] {
			for _, parent := range c.Parents {
				w.bury(parent)
			}
			continue
		}
		for _, parent := range w.parentsOf(c) {
			w.push(parent)
		}
		if w.hidden != nil {
			held = append(held, c)
			if oldest.IsZero() || c.Committer.When.Before(oldest) {
				oldest = c.Committer.When
			}
		} else if !yield(c) {
			return
		}
	}
	for _, c := range held {
		if !w.buried[c.ID] && !yield(c) {
			return
		}
	}
}

// exhausted reports whether all that is left is hidden, and too old to hide anything more. Clocks may be a day off.
func (w *traversal) exhausted(oldest time.Time) bool {
	return !slices.ContainsFunc(w.queue, func(q queued) bool { return !w.buried[q.ID] }) &&
		(oldest.IsZero() || w.queue[0].Committer.When.Before(oldest.Add(-24*time.Hour)))
}

func (w *traversal) parentsOf(c *store.Commit) []store.ID {
	if w.parents != nil {
		return w.parents(c)
	}
	return c.Parents
}

// topological reorders commits so that none comes before a child, and each line of history stays together.
func topological(commits iter.Seq[*store.Commit]) (ordered []*store.Commit) {
	all := slices.Collect(commits)
	byID, children := map[store.ID]*store.Commit{}, map[store.ID]int{}
	for _, c := range all {
		byID[c.ID] = c
		for _, parent := range c.Parents {
			children[parent]++
		}
	}
	ready := slices.DeleteFunc(all, func(c *store.Commit) bool { return children[c.ID] > 0 })
	for slices.Reverse(ready); len(ready) > 0; {
		c := ready[len(ready)-1]
		ordered, ready = append(ordered, c), ready[:len(ready)-1]
		for _, parent := range c.Parents {
			if children[parent]--; children[parent] == 0 && byID[parent] != nil {
				ready = append(ready, byID[parent])
			}
		}
	}
	return ordered
}

// onlyIn returns the commits that tip reaches and other does not.
func (g *git) onlyIn(tip, other store.ID) []*store.Commit {
	return slices.Collect((&traversal{git: g, tips: []store.ID{tip}, hidden: []store.ID{other}}).commits)
}

func (g *git) isAncestor(older, newer store.ID) bool { return len(g.onlyIn(older, newer)) == 0 }

// mergeBases returns the common ancestors that are not ancestors of another, the newest first.
func (g *git) mergeBases(a, b store.ID) []store.ID {
	own, edge := map[store.ID]bool{}, []store.ID{a}
	for _, c := range g.onlyIn(a, b) {
		own[c.ID], edge = true, append(edge, c.Parents...)
	}
	var bases []store.ID
	for _, id := range edge {
		if !own[id] && !slices.ContainsFunc(bases, func(base store.ID) bool { return g.isAncestor(id, base) }) {
			bases = append(slices.DeleteFunc(bases, func(base store.ID) bool { return g.isAncestor(base, id) }), id)
		}
	}
	slices.SortStableFunc(bases, func(x, y store.ID) int {
		return g.commit(y).Committer.When.Compare(g.commit(x).Committer.When)
	})
	return bases
}

// addRevision takes one operand such as "main", "^main", "a..b" or "a...b".
func (w *traversal) addRevision(word string) {
	if name, hides := strings.CutPrefix(word, "^"); hides {
		w.hidden = append(w.hidden, w.resolve(name, store.CommitKind))
		return
	}
	left, dots, right := splitRange(word)
	from, to := w.resolve(left, store.CommitKind), w.resolve(right, store.CommitKind)
	w.tips = append(w.tips, to)
	switch dots {
	case "..":
		w.hidden = append(w.hidden, from)
	case "...":
		w.tips, w.hidden = append(w.tips, from), append(w.hidden, w.mergeBases(from, to)...)
	}
}
