package value

import "slices"

// list is the storage of an array or an object.
//
// A loop that updates a large list again and again must not copy it each time. So an update hands the storage on
// to the new version, and leaves the old one a note of how to rebuild itself, in case it is ever read again.
type list struct {
	// Origin is free for the maker of a value to use. Updates keep it.
	Origin  any
	values  []any
	history *history // nil unless the storage may be, or was, handed on
}

type history struct {
	// credit is how many more updates may hand the storage on. It bounds the chain that an old version keeps alive.
	credit int
	// newer took the storage, and replaced old at index at.
	newer      *list
	at, length int
	old        any
}

// small is the length up to which copying is cheaper than keeping a history.
const small = 16

func (l *list) current() []any {
	if l.history != nil && l.history.newer != nil {
		l.rebuild()
	}
	return l.values
}

func (l *list) rebuild() {
	var steps []*history
	newest := l
	for ; newest.history != nil && newest.history.newer != nil; newest = newest.history.newer {
		steps = append(steps, newest.history)
	}
	values := slices.Clone(newest.values[:l.history.length])
	for _, step := range slices.Backward(steps) {
		if step.at < len(values) {
			values[step.at] = step.old
		}
	}
	l.values, l.history = values, nil
}

// Len returns the number of values.
func (l *list) Len() int { return len(l.current()) }

// At returns the value at an index below Len.
func (l *list) At(i int) any { return l.current()[i] }

// Values returns all the values. The caller must not change them, and no update will.
func (l *list) Values() []any {
	values := l.current()
	l.history = nil
	return slices.Clip(values)
}

// update makes into a version of l with v at index i, which may be l's length.
func (l *list) update(into *list, i int, v any) {
	values := l.current()
	into.Origin = l.Origin
	if h := l.history; h != nil && h.credit > 0 {
		into.history = &history{credit: h.credit - 1}
		h.newer, h.at, h.length, l.values = into, i, len(values), nil
		if i < len(values) {
			h.old = values[i]
		}
	} else {
		values = append(make([]any, 0, max(len(values), i+1)), values...)
		if len(values) > small {
			into.history = &history{credit: len(values)}
		}
	}
	if i == len(values) {
		values = append(values, v)
	}
	values[i] = v
	into.values = values
}
