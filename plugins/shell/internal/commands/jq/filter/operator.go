package filter

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
)

func describe(v any) string { return value.KindOf(v).String() + " (" + value.Abridge(v, 14) + ")" }

func cannot(a, b any, what string) error {
	return Errorf("%s and %s cannot %s", describe(a), describe(b), what)
}

func jqOperator(symbol string) operator {
	switch symbol {
	case "+":
		return add
	case "-":
		return subtract
	case "*":
		return multiply
	case "/":
		return divide
	case "%":
		return modulo
	case "==":
		return func(m *machine, a, b any) (any, error) { return m.equal(a, b), nil }
	case "!=":
		return func(m *machine, a, b any) (any, error) { return !m.equal(a, b), nil }
	}
	wanted := [...]bool{symbol[0] == '<', len(symbol) == 2, symbol[0] == '>'}
	return func(m *machine, a, b any) (any, error) { return wanted[m.compare(a, b)+1], nil }
}

func both[T any](a, b any) (x, y T, ok bool) {
	if x, ok = a.(T); ok {
		y, ok = b.(T)
	}
	return x, y, ok
}

func numbers(a, b any) (x, y float64, ok bool) {
	if x, ok = value.Float(a); ok {
		y, ok = value.Float(b)
	}
	return x, y, ok
}

func add(m *machine, a, b any) (any, error) {
	if x, y, ok := numbers(a, b); ok {
		return x + y, nil
	}
	if x, y, ok := both[string](a, b); ok && len(x)+len(y) > value.MaxText {
		return nil, value.ErrTooLong
	} else if ok {
		return m.joiner.Join(x, y), nil
	}
	if x, y, ok := both[*value.Array](a, b); ok {
		if y.Len() > 1 && y.Len() > x.Len()/8 {
			return rebuilt(x, slices.Concat(x.Values(), y.Values())), nil
		}
		for _, v := range y.Values() {
			x = x.With(x.Len(), v)
		}
		return x, nil
	}
	if x, y, ok := both[*value.Object](a, b); ok {
		for i, v := range y.Values() {
			x = x.With(y.Keys()[i], v)
		}
		return x, nil
	}
	if a == nil {
		return b, nil
	} else if b == nil {
		return a, nil
	}
	return nil, cannot(a, b, "be added")
}

func concatenate(_ any, parts []any) (any, error) {
	size := 0
	for _, part := range parts {
		text, ok := part.(string)
		if !ok {
			return nil, cannot("", part, "be added")
		}
		size += len(text)
	}
	if size > value.MaxText {
		return nil, value.ErrTooLong
	}
	var joined strings.Builder
	joined.Grow(size)
	for _, part := range parts {
		joined.WriteString(part.(string))
	}
	return joined.String(), nil
}

func subtract(m *machine, a, b any) (any, error) {
	if x, y, ok := numbers(a, b); ok {
		return x - y, nil
	}
	x, y, ok := both[*value.Array](a, b)
	if !ok {
		return nil, cannot(a, b, "be subtracted")
	}
	unwanted := slices.SortedFunc(slices.Values(y.Values()), m.compare)
	return rebuilt(x, slices.DeleteFunc(slices.Clone(x.Values()), func(v any) bool {
		_, found := slices.BinarySearchFunc(unwanted, v, m.compare)
		return found
	})), nil
}

func multiply(m *machine, a, b any) (any, error) {
	if x, y, ok := numbers(a, b); ok {
		return x * y, nil
	}
	if _, _, ok := both[*value.Object](a, b); ok {
		return m.merge(a, b, ""), nil
	}
	for _, pair := range [...][2]any{{a, b}, {b, a}} {
		text, isText := pair[0].(string)
		switch times, isNumber := value.Float(pair[1]); {
		case !isText || !isNumber:
		case !(times >= 0):
			return nil, nil
		case times*float64(len(text)) > value.MaxText:
			return nil, Errorf("Repeat string result too long")
		default:
			return strings.Repeat(text, int(min(times, value.MaxText))), nil
		}
	}
	return nil, cannot(a, b, "be multiplied")
}

// merge lays b over a. The flags are yq's: + appends arrays, d merges them by index, ? keeps to the keys that a has,
// and n to those that it lacks.
func (m *machine) merge(a, b any, flags string) any {
	m.enter()
	defer m.leave()
	if x, y, ok := both[*value.Object](a, b); ok {
		for i, v := range y.Values() {
			if old, present := x.Lookup(y.Keys()[i]); present || !strings.Contains(flags, "?") {
				x = x.With(y.Keys()[i], m.merge(old, v, flags))
			}
		}
		return x
	}
	switch x, y, arrays := both[*value.Array](a, b); {
	case arrays && strings.Contains(flags, "+"):
		return rebuilt(x, slices.Concat(x.Values(), y.Values()))
	case arrays && strings.Contains(flags, "d"):
		for i, v := range y.Values() {
			if i < x.Len() {
				v = m.merge(x.At(i), v, flags)
			}
			x = x.With(i, v)
		}
		return x
	case a != nil && strings.Contains(flags, "n"):
		return a
	}
	return b
}

func divide(_ *machine, a, b any) (any, error) {
	if x, y, ok := numbers(a, b); ok && y == 0 {
		return nil, cannot(a, b, "be divided because the divisor is zero")
	} else if ok {
		return x / y, nil
	}
	x, y, ok := both[string](a, b)
	if !ok {
		return nil, cannot(a, b, "be divided")
	} else if x == "" {
		return &value.Array{}, nil
	}
	return value.ArrayOf(strings.Split(x, y)...), nil
}

func modulo(_ *machine, a, b any) (any, error) {
	x, y, ok := numbers(a, b)
	switch {
	case !ok:
		return nil, cannot(a, b, "be divided (remainder)")
	case x != x || y != y:
		return math.NaN(), nil
	case math.Abs(y) < 1:
		return nil, cannot(a, b, "be divided (remainder) because the divisor is zero")
	}
	return float64(saturate(x) % saturate(y)), nil
}

func saturate(n float64) int64 {
	if n >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(n, math.MinInt64))
}

func negate(_ any, args []any) (any, error) {
	if n, ok := value.Float(args[0]); ok {
		return -n, nil
	}
	return nil, Errorf("%s cannot be negated", describe(args[0]))
}

func (m *machine) equal(a, b any) bool {
	if x, ok := a.(string); ok {
		y, ok := b.(string)
		return ok && x == y
	}
	if x, y, ok := both[*value.Object](a, b); ok && x.Len() != y.Len() {
		return false
	}
	return m.compare(a, b) == 0
}

// compare returns -1, 0 or 1. NaN is below every number, itself too.
func (m *machine) compare(a, b any) int {
	if x, y, ok := both[string](a, b); ok {
		return strings.Compare(x, y)
	}
	if x, y, ok := numbers(a, b); ok {
		if x != x {
			return -1
		} else if p, q, ok := both[*value.Literal](a, b); ok && x == y && p.Text != q.Text {
			return compareLiterals(p, q)
		}
		return cmp.Compare(x, y)
	}
	if order := cmp.Compare(value.KindOf(a), value.KindOf(b)); order != 0 || a == b {
		return order
	}
	if x, ok := a.(bool); ok && x {
		return 1
	} else if ok {
		return -1
	}
	m.enter()
	defer m.leave()
	if x, y, ok := both[*value.Array](a, b); ok {
		return slices.CompareFunc(x.Values(), y.Values(), m.compare)
	}
	x, y, _ := both[*value.Object](a, b)
	keys := x.SortedKeys()
	order := slices.Compare(keys, y.SortedKeys())
	for i := 0; i < len(keys) && order == 0; i++ {
		order = m.compare(x.Get(keys[i]), y.Get(keys[i]))
	}
	return order
}

// compareLiterals tells apart numbers, such as long ids, that round to the same float64.
func compareLiterals(a, b *value.Literal) int {
	const precision = 512
	if a.Float == 0 || math.IsInf(a.Float, 0) || len(a.Text)+len(b.Text) > precision {
		return 0
	}
	x, _, errX := big.ParseFloat(a.Text, 10, precision, big.ToNearestEven)
	y, _, errY := big.ParseFloat(b.Text, 10, precision, big.ToNearestEven)
	if errX != nil || errY != nil {
		return 0
	}
	return x.Cmp(y)
}
