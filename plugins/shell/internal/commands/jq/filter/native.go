package filter

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

// native returns a call of a built-in that is written in Go, or nil.
func (m *machine) native(signature string, args []*node) *node {
	switch signature {
	case "null/0":
		return newConstant(nil)
	case "true/0", "false/0":
		return newConstant(signature == "true/0")
	case "nan/0":
		return newConstant(math.NaN())
	case "infinite/0":
		return newConstant(math.Inf(1))
	case "empty/0":
		return newEmpty()
	case "not/0":
		return newNode(conditional, newIdentity(), newConstant(false), newConstant(true))
	case "select/1":
		return newNode(conditional, args[0], newIdentity(), newEmpty())
	case "map/1":
		return newNode(collect, newNode(pipe, newNode(iterate, newIdentity()), args[0]))
	}
	if f := nativeForm(signature); f != nil {
		return newSpecial(f, args...)
	}
	for _, family := range [...]func(string) Function{
		m.generalFunction, m.arrayFunction, m.textFunction, m.patternFunction, m.timeFunction, mathFunction,
	} {
		if f := family(signature); f != nil {
			return newApply(f, args...)
		}
	}
	return nil
}

func nativeForm(signature string) form {
	switch signature {
	case "path/1":
		return pathOf
	case "getpath/1":
		return getPathForm
	case "recurse/0":
		return recurse
	case "limit/2":
		return limit
	case "_range/0":
		return count
	case "inputs/0":
		return inputs
	case "_location/0":
		return location
	case "_parent/0":
		return parent
	}
	return nil
}

func (m *machine) generalFunction(signature string) Function {
	switch signature {
	case "error/0":
		return func(in any, _ []any) (any, error) { return nil, &Raised{in} }
	case "type/0":
		names := [...]any{"null", "boolean", "number", "string", "array", "object"}
		return func(in any, _ []any) (any, error) { return names[value.KindOf(in)], nil }
	case "length/0":
		return length
	case "keys/0", "keys_unsorted/0":
		return func(in any, _ []any) (any, error) { return keys(in, signature == "keys/0") }
	case "has/1":
		return has
	case "to_entries/0":
		return toEntries
	case "from_entries/0":
		return m.fromEntries
	case "_named/0":
		return namedGroups
	case "contains/1":
		return func(in any, args []any) (any, error) {
			if value.KindOf(in) != value.KindOf(args[0]) {
				return nil, cannot(in, args[0], "have their containment checked")
			}
			return m.contains(in, args[0]), nil
		}
	case "setpath/2":
		return func(in any, args []any) (any, error) {
			keys, err := pathKeys(args[0])
			if err != nil {
				return nil, err
			}
			return m.setPath(in, keys, args[1])
		}
	case "delpaths/1":
		return m.deletePathsFunction
	}
	return nil
}

func (m *machine) deletePathsFunction(in any, args []any) (_ any, err error) {
	list, ok := args[0].(*value.Array)
	if !ok {
		return nil, Errorf("Paths must be specified as an array")
	}
	paths := make([][]any, list.Len())
	for i, path := range list.Values() {
		if paths[i], err = pathKeys(path); err != nil {
			return nil, err
		}
	}
	return m.deletePaths(in, paths)
}

func length(in any, _ []any) (any, error) {
	switch in := in.(type) {
	case nil:
		return 0.0, nil
	case bool:
		return nil, Errorf("%s has no length", describe(in))
	case string:
		return float64(utf8.RuneCountInString(in)), nil
	case interface{ Len() int }:
		return float64(in.Len()), nil
	}
	n, _ := value.Float(in)
	return math.Abs(n), nil
}

func keys(in any, sorted bool) (*value.Array, error) {
	switch in := in.(type) {
	case *value.Object:
		if sorted {
			return value.ArrayOf(in.SortedKeys()...), nil
		}
		return value.ArrayOf(in.Keys()...), nil
	case *value.Array:
		indexes := make([]any, in.Len())
		for i := range indexes {
			indexes[i] = float64(i)
		}
		return value.NewArray(indexes), nil
	}
	return nil, Errorf("%s has no keys", describe(in))
}

func has(in any, args []any) (any, error) {
	switch in := in.(type) {
	case nil:
		return false, nil
	case *value.Object:
		if key, ok := args[0].(string); ok {
			_, present := in.Lookup(key)
			return present, nil
		}
	case *value.Array:
		if i, ok := value.Float(args[0]); ok {
			return i >= 0 && i < float64(in.Len()), nil
		}
	}
	return nil, Errorf("Cannot check whether %s has a %s key", value.KindOf(in), value.KindOf(args[0]))
}

func toEntries(in any, _ []any) (any, error) {
	names, err := keys(in, false)
	if err != nil {
		return nil, err
	}
	values, _ := members(in)
	entries := make([]any, len(values))
	var shape *value.Shape
	for i, v := range values {
		entry := value.NewObject(2, shape)
		entry.Put("key", names.At(i))
		entry.Put("value", v)
		entries[i], shape = entry, entry.Shape()
	}
	return value.NewArray(entries), nil
}

func (m *machine) fromEntries(in any, _ []any) (any, error) {
	entries, err := members(in)
	o := value.NewObject(len(entries), nil)
	for _, entry := range entries {
		var key any
		for _, name := range [...]string{"key", "Key", "name", "Name"} {
			if key, err = m.index(entry, name); err != nil {
				return nil, err
			} else if value.IsTrue(key) {
				break
			}
		}
		if m.Yq && key != nil {
			key, _ = yqKey(o, key)
		}
		name, ok := key.(string)
		if !ok {
			return nil, Errorf("Cannot use %s as object key", describe(key))
		}
		v, present := entry.(*value.Object).Lookup("value")
		if !present {
			v = entry.(*value.Object).Get("Value")
		}
		o.Put(name, v)
	}
	return o, err
}

func (m *machine) contains(whole, part any) bool {
	m.enter()
	defer m.leave()
	if x, y, ok := both[string](whole, part); ok {
		return strings.Contains(x, y)
	}
	if x, y, ok := both[*value.Array](whole, part); ok {
		return !slices.ContainsFunc(y.Values(), func(wanted any) bool {
			return !slices.ContainsFunc(x.Values(), func(v any) bool { return m.contains(v, wanted) })
		})
	}
	if x, y, ok := both[*value.Object](whole, part); ok {
		return !slices.ContainsFunc(y.Keys(), func(key string) bool {
			v, present := x.Lookup(key)
			return !present || !m.contains(v, y.Get(key))
		})
	}
	return m.equal(whole, part)
}
