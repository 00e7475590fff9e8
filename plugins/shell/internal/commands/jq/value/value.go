// Package value holds jq's values, and reads and writes them as JSON.
//
// A value is nil, a bool, a float64, a [*Literal], a string, an [*Array] or an [*Object]. Values never change: an
// update returns a new one. They are not safe for concurrent use.
package value

import (
	"slices"
)

// The limits of a value. Every walk over one stops at MaxDepth.
const (
	MaxDepth = 10_000
	MaxText  = 1 << 30
)

// Kind is a type of value. Kinds are in the order in which values sort.
type Kind uint8

// The kinds.
const (
	NullKind Kind = iota
	BoolKind
	NumberKind
	StringKind
	ArrayKind
	ObjectKind
)

// KindOf returns the type of v.
func KindOf(v any) Kind {
	switch v.(type) {
	case nil:
		return NullKind
	case bool:
		return BoolKind
	case string:
		return StringKind
	case *Array:
		return ArrayKind
	case *Object:
		return ObjectKind
	default:
		return NumberKind
	}
}

func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// IsScalar reports whether v is neither an array nor an object.
func IsScalar(v any) bool { return KindOf(v) < ArrayKind }

// IsTrue reports whether v is neither null nor false.
func IsTrue(v any) bool {
	b, isBool := v.(bool)
	return b || !isBool && v != nil
}

// Array is a list of values.
type Array struct{ list }

// NewArray returns an array that owns items.
func NewArray(items []any) *Array { return &Array{list{values: items}} }

// ArrayOf returns an array of the given values.
func ArrayOf[T any](values ...T) *Array {
	items := make([]any, len(values))
	for i, v := range values {
		items[i] = v
	}
	return NewArray(items)
}

// With returns the array with v at index i, which may be its length.
func (a *Array) With(i int, v any) *Array {
	updated := &Array{}
	a.update(&updated.list, i, v)
	return updated
}

// Shape is an ordered set of keys that objects share. It only grows, and each object uses a prefix of it.
type Shape struct {
	keys  []string
	index map[string]int // of the first len(index) keys
}

func (s *Shape) find(key string, length int) int {
	if length <= 16 {
		return slices.Index(s.keys[:length], key)
	}
	if s.index == nil {
		s.index = make(map[string]int, len(s.keys))
	}
	for i := len(s.index); i < len(s.keys); i++ {
		s.index[s.keys[i]] = i
	}
	if i, ok := s.index[key]; ok && i < length {
		return i
	}
	return -1
}

// place returns the position of key among the first length keys, or else a shape that has it at position length.
func (s *Shape) place(key string, length int) (*Shape, int) {
	if s == nil {
		return &Shape{keys: append(make([]string, 0, 4), key)}, 0
	}
	if length < len(s.keys) && s.keys[length] == key {
		return s, length
	}
	if i := s.find(key, length); i >= 0 {
		return s, i
	}
	if length < len(s.keys) {
		return &Shape{keys: append(s.keys[:length:length], key)}, length
	}
	s.keys = append(s.keys, key)
	return s, length
}

// Object is a table that keeps its keys in the order of their arrival. The zero value is empty.
type Object struct {
	list
	shape *Shape
}

// NewObject returns an empty object with room for size keys. It shares the keys of like, if it gets the same ones.
func NewObject(size int, like *Shape) *Object {
	return &Object{list{values: make([]any, 0, size)}, like}
}

// ObjectOf returns an object of alternating keys and values.
func ObjectOf(pairs ...any) *Object {
	o := NewObject(len(pairs)/2, nil)
	for pair := range slices.Chunk(pairs, 2) {
		o.Put(pair[0].(string), pair[1])
	}
	return o
}

// Shape returns what NewObject needs to make a similar object.
func (o *Object) Shape() *Shape { return o.shape }

// Keys returns the keys, in the order of Values. The caller must not change them.
func (o *Object) Keys() []string {
	if o.shape == nil {
		return nil
	}
	return o.shape.keys[:o.Len()]
}

// SortedKeys returns a sorted copy of the keys.
func (o *Object) SortedKeys() []string {
	keys := slices.Clone(o.Keys())
	slices.Sort(keys)
	return keys
}

// Lookup returns the value of a key.
func (o *Object) Lookup(key string) (any, bool) {
	if values := o.current(); len(values) > 0 {
		if i := o.shape.find(key, len(values)); i >= 0 {
			return values[i], true
		}
	}
	return nil, false
}

// Get returns the value of a key, or nil.
func (o *Object) Get(key string) any {
	v, _ := o.Lookup(key)
	return v
}

// Put sets a key in place. It is only for an object that is still being built.
func (o *Object) Put(key string, v any) {
	var i int
	if o.shape, i = o.shape.place(key, len(o.values)); i == len(o.values) {
		o.values = append(o.values, v)
	} else {
		o.values[i] = v
	}
}

// With returns the object with a key set.
func (o *Object) With(key string, v any) *Object {
	shape, i := o.shape.place(key, o.Len())
	updated := &Object{shape: shape}
	o.update(&updated.list, i, v)
	return updated
}
