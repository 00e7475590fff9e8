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
	values, err := members(target.value)
	switch {
	case err != nil && (n.optional || m.Yq):
		return nil
	case err != nil:
		return err
	case target.path == lost && !m.Yq:
		return Errorf("Invalid path expression near attempt to iterate through %s", value.Abridge(target.value, 29))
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

func (m *machine) setPath(v any, keys []any, leaf any) (any, error) {
	if len(keys) == 0 {
		return leaf, nil
	}
	inner, err := m.index(v, keys[0])
	if err != nil {
		return nil, err
	}
	m.enter()
	inner, err = m.setPath(inner, keys[1:], leaf)
	if m.leave(); err != nil {
		return nil, err
	}
	return set(v, keys[0], inner)
}

// maxIndex bounds how far past its end an array can be assigned to.
const maxIndex = 1 << 26

// set replaces one member of a container, for a key that index has accepted.
func set(container, key, v any) (any, error) {
	if name, ok := key.(string); ok {
		o, _ := container.(*value.Object)
		if o == nil {
			o = &value.Object{}
		}
		return o.With(name, v), nil
	}
	a, _ := container.(*value.Array)
	if _, isText := container.(string); isText {
		return nil, Errorf("Cannot update string slices")
	} else if a == nil {
		a = &value.Array{}
	}
	if bounds, ok := key.(*value.Object); ok {
		start, end, err := sliceBounds(bounds, a.Len())
		replacement, ok := v.(*value.Array)
		if !ok {
			return nil, Errorf("A slice of an array can only be assigned another array")
		}
		return rebuilt(a, slices.Concat(a.Values()[:start], replacement.Values(), a.Values()[end:])), err
	}
	position, ok := value.Float(key)
	switch i := offset(position, a.Len()); {
	case !ok:
		return nil, Errorf("Cannot update field at %s index of array", value.KindOf(key))
	case i < 0:
		return nil, Errorf("Out of bounds negative array index")
	case i <= a.Len():
		return a.With(i, v), nil
	case i > maxIndex:
		return nil, Errorf("Array index too large")
	default:
		return rebuilt(a, slices.Concat(a.Values(), make([]any, i-a.Len()), []any{v})), nil
	}
}

// rebuilt returns a new version of an array.
func rebuilt(old *value.Array, items []any) *value.Array {
	a := value.NewArray(items)
	a.Origin = old.Origin
	return a
}

// deletePaths removes all the paths at once, so that removing one does not shift another.
func (m *machine) deletePaths(v any, paths [][]any) (any, error) {
	if slices.ContainsFunc(paths, func(path []any) bool { return len(path) == 0 }) || v == nil {
		return nil, nil
	}
	m.enter()
	defer m.leave()
	slices.SortFunc(paths, func(a, b []any) int { return m.compare(a[0], b[0]) })
	var doomed []any
	for len(paths) > 0 {
		key := paths[0][0]
		var rests [][]any
		for ; len(paths) > 0 && (rests == nil || m.equal(paths[0][0], key)); paths = paths[1:] {
			rests = append(rests, paths[0][1:])
		}
		inner, err := m.index(v, key)
		if slices.ContainsFunc(rests, func(rest []any) bool { return len(rest) == 0 }) {
			doomed = append(doomed, key)
			continue
		}
		if err == nil && inner != nil {
			if inner, err = m.deletePaths(inner, rests); err == nil {
				v, err = set(v, key, inner)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return without(v, doomed)
}

func without(container any, keys []any) (any, error) {
	if len(keys) == 0 {
		return container, nil
	}
	switch container := container.(type) {
	case *value.Object:
		return objectWithout(container, keys)
	case *value.Array:
		return arrayWithout(container, keys)
	}
	return nil, Errorf("Cannot delete fields from %s", value.KindOf(container))
}

func objectWithout(o *value.Object, sortedKeys []any) (any, error) {
	names := make([]string, len(sortedKeys))
	for i, key := range sortedKeys {
		var ok bool
		if names[i], ok = key.(string); !ok {
			return nil, Errorf("Cannot delete %s field of object", value.KindOf(key))
		}
	}
	kept := value.NewObject(o.Len(), nil)
	kept.Origin = o.Origin
	for i, key := range o.Keys() {
		if _, doomed := slices.BinarySearch(names, key); !doomed {
			kept.Put(key, o.At(i))
		}
	}
	return kept, nil
}

func arrayWithout(a *value.Array, keys []any) (any, error) {
	doomed := make([]bool, a.Len())
	for _, key := range keys {
		var start, end int
		var err error
		if position, ok := value.Float(key); ok {
			start = offset(position, a.Len())
			end = start + 1
		} else if bounds, ok := key.(*value.Object); !ok {
			return nil, Errorf("Cannot delete %s element of array", value.KindOf(key))
		} else if start, end, err = sliceBounds(bounds, a.Len()); err != nil {
			return nil, err
		}
		for i := max(start, 0); i < min(end, a.Len()); i++ {
			doomed[i] = true
		}
	}
	kept := make([]any, 0, a.Len())
	for i, v := range a.Values() {
		if !doomed[i] {
			kept = append(kept, v)
		}
	}
	return rebuilt(a, kept), nil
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

// update is "|=". A place for which the change gives nothing is deleted, or in yq left alone.
func update(m *machine, n *node, env *scope, in item, emit consumer) error {
	result := in.value
	var doomed [][]any
	err := m.paths(n.args[0], env, m.plain(in), func(path *value.Array, at item) (err error) {
		keys := path.Values()
		if at.value, err = m.getPath(result, keys); err != nil {
			return err
		}
		changed, found, err := m.first(n.args[1], env, m.plain(at))
		if err == nil && found {
			result, err = m.setPath(result, keys, changed)
		} else if !m.Yq {
			doomed = append(doomed, keys)
		}
		return err
	})
	if err == nil && doomed != nil {
		result, err = m.deletePaths(result, doomed)
	}
	if err == nil && m.Yq {
		return emit(item{result, in.path})
	}
	return yield(in, result, err, emit)
}
