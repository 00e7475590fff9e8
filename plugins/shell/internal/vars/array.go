package vars

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// List is an indexed array, which may be sparse.
type List struct {
	values []string
	// indexes holds the index of each value in order. It is nil while they are 0, 1, 2 and so on.
	indexes []int64
	// room is free space in front of both, so that filling an array from its end takes linear time.
	room *List
}

// NewList returns an array that owns values.
func NewList(values []string) List { return List{values: values} }

// find returns the position of index among the values, or where it would go.
func (l *List) find(index int64) (position int, found bool) {
	if l.indexes != nil {
		return slices.BinarySearch(l.indexes, index)
	}
	return int(min(max(index, 0), int64(len(l.values)))), index >= 0 && index < int64(len(l.values))
}

// Get returns one element.
func (l *List) Get(index int64) (value string, set bool) {
	if position, found := l.find(index); found {
		return l.values[position], true
	}
	return "", false
}

// From returns the values whose index is at least the one given.
func (l *List) From(index int64) []string {
	position, _ := l.find(index)
	return l.values[position:]
}

// End returns the index after the last one in use.
func (l *List) End() int64 {
	if len(l.indexes) > 0 {
		return l.indexes[len(l.indexes)-1] + 1
	}
	return int64(len(l.values))
}

// Set stores one element.
func (l *List) Set(index int64, value string) {
	position, found := l.find(index)
	switch {
	case found:
		l.values[position] = value
	case l.indexes == nil && index == int64(position):
		l.values = append(l.values, value)
	case position == 0:
		if l.makeSparse(); l.room == nil {
			l.room = &List{}
		}
		l.values, l.indexes = prepend(&l.room.values, l.values, value), prepend(&l.room.indexes, l.indexes, index)
	default:
		l.makeSparse()
		l.values, l.indexes = slices.Insert(l.values, position, value), slices.Insert(l.indexes, position, index)
	}
}

// prepend puts first before rest, in the room if that still ends where rest begins, and otherwise makes new room.
func prepend[T any](room *[]T, rest []T, first T) []T {
	free := len(*room)
	if free == 0 || len(rest) == 0 || cap(*room) < free+len(rest) || &(*room)[:free+1][free] != &rest[0] {
		free = len(rest) + 1
		*room = append(make([]T, free, free+len(rest)), rest...)
	}
	whole := (*room)[free-1 : free+len(rest)]
	whole[0], *room = first, (*room)[:free-1]
	return whole
}

// Delete removes one element.
func (l *List) Delete(index int64) {
	position, found := l.find(index)
	switch {
	case !found:
	case l.indexes == nil && position == len(l.values)-1:
		l.values = l.values[:position]
	case position == 0:
		l.makeSparse()
		l.values, l.indexes = l.values[1:], l.indexes[1:]
	default:
		l.makeSparse()
		l.values, l.indexes = slices.Delete(l.values, position, position+1), slices.Delete(l.indexes, position, position+1)
	}
}

func (l *List) makeSparse() {
	if l.indexes == nil {
		l.indexes = make([]int64, len(l.values))
		for i := range l.indexes {
			l.indexes[i] = int64(i)
		}
	}
}

func (l *List) keys() []string {
	keys := make([]string, len(l.values))
	for i := range keys {
		index := int64(i)
		if l.indexes != nil {
			index = l.indexes[i]
		}
		keys[i] = strconv.FormatInt(index, 10)
	}
	return keys
}

// Map is an associative array.
type Map struct {
	entries map[string]entry
	added   int
}

type entry struct {
	value string
	age   int
}

// Get returns one element.
func (m *Map) Get(key string) (value string, set bool) {
	found, set := m.entries[key]
	return found.value, set
}

// Set stores one element.
func (m *Map) Set(key, value string) {
	if m.entries == nil {
		m.entries = map[string]entry{}
	}
	stored, ok := m.entries[key]
	if !ok {
		m.added++
		stored.age = m.added
	}
	stored.value = value
	m.entries[key] = stored
}

// Delete removes one element.
func (m *Map) Delete(key string) { delete(m.entries, key) }

func (m *Map) clone() Map { return Map{maps.Clone(m.entries), m.added} }

// Keys returns the keys in the order that bash lists them, since scripts print them unsorted: by the bucket of their
// FNV-1 hash in a table that grows fourfold, and the newest first within one.
func (m *Map) Keys() []string {
	buckets := uint32(1024)
	for len(m.entries) > 2*int(buckets) {
		buckets *= 4
	}
	type placed struct {
		key    string
		bucket uint32
		age    int
	}
	order := make([]placed, 0, len(m.entries))
	for key, stored := range m.entries {
		hash := uint32(2166136261)
		for i := range len(key) {
			hash = hash*16777619 ^ uint32(int8(key[i]))
		}
		order = append(order, placed{key, hash % buckets, stored.age})
	}
	slices.SortFunc(order, func(a, b placed) int { return cmp.Or(cmp.Compare(a.bucket, b.bucket), b.age-a.age) })
	keys := make([]string, len(order))
	for i := range order {
		keys[i] = order[i].key
	}
	return keys
}
