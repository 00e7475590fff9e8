package filter

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// step is the end of a path: a key of a container, which is itself at parent.
type step struct {
	parent         *step
	container, key any
}

// top is where a path starts, and lost is the place of a value that has none.
var top, lost = &step{}, &step{}

// from returns the keys that lead from base to s, or nil if none do.
func (s *step) from(base *step) *value.Array {
	var keys []any
	for ; s != base; s = s.parent {
		if s == nil {
			return nil
		}
		keys = append(keys, s.key)
	}
	slices.Reverse(keys)
	return value.NewArray(keys)
}

func child(of item, key, v any) item {
	if of.path == nil {
		return item{value: v}
	}
	return item{v, &step{of.path, of.value, key}}
}

func (m *machine) descend(n *node, target item, key any, emit consumer) error {
	if m.Yq {
		var ok bool
		if key, ok = yqKey(target.value, key); !ok {
			return nil
		}
	} else if target.path == lost {
		return Errorf("Invalid path expression near attempt to access element %s of %s",
			value.Abridge(key, 14), value.Abridge(target.value, 29))
	}
	v, err := m.index(target.value, key)
	if err == nil {
		return emit(child(target, key, v))
	} else if n.optional {
		return nil
	}
	return err
}

func (m *machine) iterate(n *node, target item, emit consumer) error {
	if value.IsScalar(target.value) && (n.optional || m.Yq) {
		return nil
	} else if target.path == lost && !m.Yq {
		return Errorf("Invalid path expression near attempt to iterate through %s", value.Abridge(target.value, 29))
	}
	return eachMember(target, emit)
}

// recurse is "..".
func recurse(m *machine, _ *node, _ *scope, in item, emit consumer) error {
	var visit consumer
	visit = func(at item) error {
		if err := emit(at); err != nil || value.IsScalar(at.value) {
			return err
		}
		m.enter()
		defer m.leave()
		return eachMember(at, visit)
	}
	return visit(in)
}

func eachMember(target item, emit consumer) error {
	values, err := members(target.value)
	if err != nil {
		return err
	}
	o, isObject := target.value.(*value.Object)
	for i, v := range values {
		out := item{value: v}
		if target.path != nil && isObject {
			out = child(target, o.Keys()[i], v)
		} else if target.path != nil {
			out = child(target, float64(i), v)
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

func members(v any) ([]any, error) {
	switch v := v.(type) {
	case *value.Array:
		return v.Values(), nil
	case *value.Object:
		return v.Values(), nil
	}
	return nil, Errorf("Cannot iterate over %s", describe(v))
}

func (m *machine) index(target, key any) (any, error) {
	name, isName := key.(string)
	position, isPosition := value.Float(key)
	bounds, isSlice := key.(*value.Object)
	switch target := target.(type) {
	case nil:
		if isName || isPosition || isSlice {
			return nil, nil
		}
	case *value.Object:
		if isName {
			return target.Get(name), nil
		}
	case *value.Array:
		if isPosition {
			if i := offset(position, target.Len()); i >= 0 && i < target.Len() {
				return target.At(i), nil
			}
			return nil, nil
		} else if isSlice {
			start, end, err := sliceBounds(bounds, target.Len())
			return value.NewArray(target.Values()[start:end]), err
		} else if part, ok := key.(*value.Array); ok {
			return m.occurrences(target.Values(), part.Values()), nil
		}
	case string:
		if isSlice {
			start, end, err := sliceBounds(bounds, utf8.RuneCountInString(target))
			target = target[byteOffset(target, start):]
			return target[:byteOffset(target, end-start)], err
		}
	}
	if isName {
		return nil, Errorf(`Cannot index %s with string "%s"`, value.KindOf(target), name)
	}
	return nil, Errorf("Cannot index %s with %s", value.KindOf(target), value.KindOf(key))
}

func byteOffset(s string, characters int) int {
	for i := range s {
		if characters--; characters < 0 {
			return i
		}
	}
	return len(s)
}

// offset turns an index, which counts from the end if it is negative, into an offset that may be out of range.
func offset(position float64, length int) int {
	if position != position {
		return -1
	}
	i := int(max(math.MinInt32, min(position, math.MaxInt32)))
	if i < 0 {
		i += length
	}
	return i
}

func sliceBounds(bounds *value.Object, length int) (start, end int, err error) {
	ends := [...]int{0, length}
	for i, name := range [...]string{"start", "end"} {
		bound, present := bounds.Lookup(name)
		if position, ok := value.Float(bound); ok {
			if i == 1 {
				position = math.Ceil(position)
			}
			ends[i] = max(0, min(offset(position, length), length))
		} else if bound != nil || !present {
			return 0, 0, Errorf("Array/string slice indices must be integers")
		}
	}
	return ends[0], max(ends[0], ends[1]), nil
}

func pathKeys(path any) ([]any, error) {
	keys, ok := path.(*value.Array)
	if !ok {
		return nil, Errorf("Path must be specified as an array")
	}
	return keys.Values(), nil
}

func (m *machine) getPath(v any, keys []any) (_ any, err error) {
	for i := 0; i < len(keys) && err == nil; i++ {
		v, err = m.index(v, keys[i])
	}
	return v, err
}

// paths passes on each place that a node selects in its input, with the keys that lead there.
func (m *machine) paths(n *node, env *scope, in item, use func(keys *value.Array, at item) error) error {
	if in.path == nil || in.path == lost {
		in.path = &step{}
	}
	return m.each(n, env, in, func(out item) error {
		keys := out.path.from(in.path)
		if keys == nil {
			return Errorf("Invalid path expression with result %s", value.Abridge(out.value, 29))
		}
		return use(keys, out)
	})
}

func pathOf(m *machine, n *node, env *scope, in item, emit consumer) error {
	return m.paths(n.args[0], env, m.plain(in), func(keys *value.Array, _ item) error { return emit(computed(in, keys)) })
}

func getPathForm(m *machine, n *node, env *scope, in item, emit consumer) error {
	return m.values(n.args[0], env, in, func(path any) error {
		keys, err := pathKeys(path)
		at := in
		for i := 0; i < len(keys) && err == nil; i++ {
			var v any
			v, err = m.index(at.value, keys[i])
			at = child(at, keys[i], v)
		}
		if err != nil {
			return err
		}
		return emit(at)
	})
}
