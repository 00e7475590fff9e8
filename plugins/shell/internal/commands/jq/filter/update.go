package filter

import (
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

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
	m.leave()
	if err != nil {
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
