package filter

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

func (m *machine) arrayFunction(signature string) Function {
	switch signature {
	case "add/0":
		return m.sum
	case "sort/0":
		return func(in any, _ []any) (any, error) {
			if value.KindOf(in) != value.ArrayKind {
				return nil, Errorf("%s cannot be sorted, as it is not an array", describe(in))
			}
			return m.sortBy(in, []any{in})
		}
	case "_sort_by/1":
		return m.sortBy
	case "_group_by/1":
		return m.groupBy
	case "_min_by/1":
		return m.extreme(func(order int) bool { return order < 0 })
	case "_max_by/1":
		return m.extreme(func(order int) bool { return order >= 0 })
	case "reverse/0":
		return reverse
	case "flatten/1":
		return m.flatten
	case "indices/1":
		return m.indices
	case "bsearch/1":
		return func(in any, args []any) (any, error) {
			a, ok := in.(*value.Array)
			if !ok {
				return nil, Errorf("%s cannot be searched from", describe(in))
			}
			i, found := slices.BinarySearchFunc(a.Values(), args[0], m.compare)
			if !found {
				i = -1 - i
			}
			return float64(i), nil
		}
	}
	return nil
}

func (m *machine) sum(in any, _ []any) (total any, err error) {
	values, err := members(in)
	if len(values) > 0 && !slices.ContainsFunc(values, func(v any) bool { return value.KindOf(v) != value.StringKind }) {
		return concatenate(nil, values)
	}
	for i := 0; i < len(values) && err == nil; i++ {
		m.checkStopped()
		total, err = add(m, total, values[i])
	}
	return total, err
}

type keyed struct {
	key      any
	position int
}

// order sorts the positions of an array by their keys, and keeps equal ones in order.
func (m *machine) order(in, keys any) ([]keyed, []any, error) {
	a, by, ok := both[*value.Array](in, keys)
	if !ok || a.Len() != by.Len() {
		return nil, nil, cannot(in, keys, "be sorted, as they are not both arrays")
	}
	wrapped := !slices.ContainsFunc(by.Values(), func(key any) bool {
		list, ok := key.(*value.Array)
		return !ok || list.Len() != 1
	})
	order := make([]keyed, a.Len())
	for i, key := range by.Values() {
		if wrapped {
			key = key.(*value.Array).At(0)
		}
		order[i] = keyed{key, i}
	}
	slices.SortFunc(order, func(x, y keyed) int {
		if order := m.compare(x.key, y.key); order != 0 {
			return order
		}
		return x.position - y.position
	})
	return order, a.Values(), nil
}

func (m *machine) sortBy(in any, args []any) (any, error) {
	order, values, err := m.order(in, args[0])
	if err != nil {
		return nil, err
	}
	return rebuilt(in.(*value.Array), arrange(order, values)), nil
}

func arrange(order []keyed, values []any) []any {
	arranged := make([]any, len(order))
	for i, o := range order {
		arranged[i] = values[o.position]
	}
	return arranged
}

// groupBy gives the groups in the order of their keys, or in yq in the order in which they first appear.
func (m *machine) groupBy(in any, args []any) (any, error) {
	order, values, err := m.order(in, args[0])
	var runs [][]keyed
	for len(order) > 0 {
		n := 1
		for n < len(order) && m.equal(order[n].key, order[0].key) {
			n++
		}
		runs, order = append(runs, order[:n]), order[n:]
	}
	if m.Yq {
		slices.SortFunc(runs, func(a, b []keyed) int { return a[0].position - b[0].position })
	}
	groups := make([]any, len(runs))
	for i, run := range runs {
		groups[i] = value.NewArray(arrange(run, values))
	}
	return value.NewArray(groups), err
}

func (m *machine) extreme(better func(order int) bool) Function {
	return func(in any, args []any) (any, error) {
		a, keys, ok := both[*value.Array](in, args[0])
		if !ok || a.Len() != keys.Len() {
			return nil, cannot(in, args[0], "be iterated over")
		} else if a.Len() == 0 {
			return nil, nil
		}
		best := 0
		for i, key := range keys.Values() {
			if better(m.compare(key, keys.At(best))) {
				best = i
			}
		}
		return a.At(best), nil
	}
}

func reverse(in any, _ []any) (any, error) {
	switch in := in.(type) {
	case nil:
		return &value.Array{}, nil
	case *value.Array:
		items := slices.Clone(in.Values())
		slices.Reverse(items)
		return rebuilt(in, items), nil
	}
	return nil, Errorf("Cannot index %s with number", value.KindOf(in))
}

func (m *machine) flatten(in any, args []any) (any, error) {
	depth, ok := value.Float(args[0])
	if !ok || depth < 0 {
		return nil, Errorf("flatten depth must not be negative")
	}
	values, err := members(in)
	return value.NewArray(m.appendFlat(nil, values, depth)), err
}

func (m *machine) appendFlat(flat, values []any, depth float64) []any {
	m.enter()
	defer m.leave()
	for _, v := range values {
		if inner, ok := v.(*value.Array); ok && depth > 0 {
			flat = m.appendFlat(flat, inner.Values(), depth-1)
		} else {
			flat = append(flat, v)
		}
	}
	return flat
}

func (m *machine) indices(in any, args []any) (any, error) {
	sought := args[0]
	if text, part, ok := both[string](in, sought); ok {
		var found []any
		for characters := 0; part != ""; characters++ {
			i := strings.Index(text, part)
			if i < 0 {
				break
			}
			characters += utf8.RuneCountInString(text[:i])
			found, text = append(found, float64(characters)), text[i+byteOffset(part, 1):]
		}
		return value.NewArray(found), nil
	}
	if value.KindOf(in) == value.ArrayKind && value.KindOf(sought) != value.ArrayKind {
		sought = value.ArrayOf(sought)
	}
	return m.index(in, sought)
}

func (m *machine) occurrences(whole, part []any) *value.Array {
	var found []any
	for i := 0; len(part) > 0 && i+len(part) <= len(whole); i++ {
		m.checkStopped()
		if slices.EqualFunc(whole[i:i+len(part)], part, m.equal) {
			found = append(found, float64(i))
		}
	}
	return value.NewArray(found)
}
