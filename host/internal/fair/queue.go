// Package fair shares out what is scarce, so that no owner and none of its workspaces can starve the others.
package fair

import "slices"

// Queue takes the owners in turn, each one's keys in turn, and each key's items in order. It is not safe for concurrent
// use.
type Queue[T comparable] struct {
	owners []*owner[T]
}

type owner[T comparable] struct {
	name   string
	lines  []*line[T]
	length int
}

type line[T comparable] struct {
	key   string
	items []T
}

func (q *Queue[T]) find(name string) int {
	return slices.IndexFunc(q.owners, func(o *owner[T]) bool { return o.name == name })
}

func (o *owner[T]) find(key string) int {
	return slices.IndexFunc(o.lines, func(l *line[T]) bool { return l.key == key })
}

// Len returns how many items wait.
func (q *Queue[T]) Len() (n int) {
	for _, o := range q.owners {
		n += o.length
	}
	return n
}

// LenOf returns how many of an owner's items wait.
func (q *Queue[T]) LenOf(name string) int {
	if i := q.find(name); i >= 0 {
		return q.owners[i].length
	}
	return 0
}

// Join puts an item at the end of its line.
func (q *Queue[T]) Join(name, key string, item T) {
	if q.find(name) < 0 {
		q.owners = append(q.owners, &owner[T]{name: name})
	}
	o := q.owners[q.find(name)]
	if o.find(key) < 0 {
		o.lines = append(o.lines, &line[T]{key: key})
	}
	l := o.lines[o.find(key)]
	l.items = append(l.items, item)
	o.length++
}

// Leave reports false if the item has been served already.
func (q *Queue[T]) Leave(name, key string, item T) bool {
	i := q.find(name)
	if i < 0 {
		return false
	}
	o := q.owners[i]
	j := o.find(key)
	if j < 0 {
		return false
	}
	l := o.lines[j]
	at := slices.Index(l.items, item)
	if at < 0 {
		return false
	}
	if l.items = slices.Delete(l.items, at, at+1); len(l.items) == 0 {
		o.lines = slices.Delete(o.lines, j, j+1)
	}
	if o.length--; o.length == 0 {
		q.owners = slices.Delete(q.owners, i, i+1)
	}
	return true
}

// Serve offers the first item of each line to take, for as long as that takes any. Who is served goes to the back.
func (q *Queue[T]) Serve(take func(T) bool) {
	for i := 0; i < len(q.owners); {
		o := q.owners[i]
		if !o.serveOne(take) {
			i++
			continue
		}
		if q.owners = slices.Delete(q.owners, i, i+1); o.length > 0 {
			q.owners = append(q.owners, o)
		}
	}
}

func (o *owner[T]) serveOne(take func(T) bool) bool {
	i := slices.IndexFunc(o.lines, func(l *line[T]) bool { return take(l.items[0]) })
	if i < 0 {
		return false
	}
	l := o.lines[i]
	o.lines, o.length = slices.Delete(o.lines, i, i+1), o.length-1
	if l.items = l.items[1:]; len(l.items) > 0 {
		o.lines = append(o.lines, l)
	}
	return true
}
