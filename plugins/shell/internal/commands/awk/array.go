package awk

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// cell is a variable or an element.
type cell struct {
	value
	array *array
}

// key is a subscript. One that spells a natural number is held as that number, and any other has index -1.
type key struct {
	text  string
	index int
}

const maxIndex = 1e9

func textKey(s string) key {
	if s == "" || len(s) > 9 || s[0] == '0' && len(s) > 1 {
		return key{s, -1}
	}
	index := 0
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return key{s, -1}
		}
		index = index*10 + int(digit)
	}
	return key{index: index}
}

func (m *machine) numberKey(n float64) key {
	if n >= 0 && n < maxIndex && float64(int(n)) == n {
		return key{index: int(n)}
	}
	return textKey(m.numberText(n))
}

func (m *machine) valueKey(v value) key {
	if v.kind == numeric {
		return m.numberKey(v.number)
	}
	return textKey(v.text)
}

// asValue returns the key as a loop over its array gives it.
func (k key) asValue() value {
	if k.index < 0 {
		return ofText(k.text)
	}
	return ofText(strconv.Itoa(k.index))
}

type element struct {
	cell
	serial int
}

// array is awk's table. Small indexes, which split and counting loops make, need no hashing.
type array struct {
	dense  []*element // by index; nil where absent
	sparse map[int]*element
	named  map[string]*element
	count  int
	serial int
	spare  []element // allocated ahead
	// tentative marks the stand-in for an unused variable that was passed to a function, which may use it either way.
	tentative bool
}

func (a *array) find(k key) *element {
	switch {
	case k.index < 0:
		return a.named[k.text]
	case k.index < len(a.dense):
		return a.dense[k.index]
	}
	return a.sparse[k.index]
}

// at returns the element's cell, which it creates if need be.
func (a *array) at(k key) *cell {
	if e := a.find(k); e != nil {
		return &e.cell
	}
	return &a.add(k).cell
}

func (a *array) add(k key) *element {
	if len(a.spare) == 0 {
		a.spare = make([]element, min(a.count+1, 32))
	}
	e := &a.spare[0]
	a.spare = a.spare[1:]
	a.count++
	a.serial++
	e.serial = a.serial
	switch {
	case k.index < 0:
		if a.named == nil {
			a.named = map[string]*element{}
		}
		a.named[strings.Clone(k.text)] = e // The key may be a part of a large block of input.
	case k.index < 2*a.count+16 || k.index < len(a.dense):
		a.extend(k.index + 1)
		a.dense[k.index] = e
	default:
		if a.sparse == nil {
			a.sparse = map[int]*element{}
		}
		a.sparse[k.index] = e
	}
	return e
}

func (a *array) extend(length int) {
	for i := len(a.dense); i < length; i++ {
		e := a.sparse[i]
		a.dense = append(a.dense, e)
		if e != nil {
			delete(a.sparse, i)
		}
	}
}

func (a *array) remove(k key) {
	e := a.find(k)
	if e == nil {
		return
	}
	a.count--
	e.cell = cell{}
	switch {
	case k.index < 0:
		delete(a.named, k.text)
	case k.index < len(a.dense):
		a.dense[k.index] = nil
	default:
		delete(a.sparse, k.index)
	}
}

func (a *array) clear() { *a = array{} }

// reset leaves the indexes 1 to n and no others, reusing their cells. The caller sets them.
func (a *array) reset(n int) []*element {
	a.named, a.sparse, a.count = nil, nil, n
	a.extend(n + 1)
	a.dense = a.dense[:n+1]
	a.dense[0] = nil
	for i := 1; i <= n; i++ {
		if a.dense[i] == nil {
			a.dense[i] = &element{}
		}
	}
	return a.dense[1:]
}

type entry struct {
	key
	*element
}

// entries lists the numeric keys in ascending order, then the others in the order of their arrival.
func (a *array) entries() []entry {
	all := make([]entry, 0, a.count)
	for i, e := range a.dense {
		if e != nil {
			all = append(all, entry{key{index: i}, e})
		}
	}
	start := len(all)
	for i, e := range a.sparse {
		all = append(all, entry{key{index: i}, e})
	}
	slices.SortFunc(all[start:], func(x, y entry) int { return x.index - y.index })
	start = len(all)
	if a.serial > 2*a.count {
		for text, e := range a.named {
			all = append(all, entry{key{text, -1}, e})
		}
		slices.SortFunc(all[start:], func(x, y entry) int { return x.serial - y.serial })
		return all
	}
	bySerial := make([]entry, a.serial+1)
	for text, e := range a.named {
		bySerial[e.serial] = entry{key{text, -1}, e}
	}
	return append(all, slices.DeleteFunc(bySerial, func(e entry) bool { return e.element == nil })...)
}

// sorted lists the entries in an order that gawk names, such as "@val_num_desc", or by a function of the program.
func (m *machine) sorted(a *array, order string) []entry {
	all := a.entries()
	if order == "" || order == "@unsorted" {
		return all
	}
	name, descending := strings.CutSuffix(order, "_desc")
	compare := m.comparison(strings.TrimSuffix(name, "_asc"))
	if f := m.functions[order]; f != nil {
		descending = false
		compare = func(x, y entry) int {
			result := m.invoke(f, cell{value: x.asValue()}, x.cell, cell{value: y.asValue()}, y.cell)
			return cmp.Compare(result.toNumber(), 0)
		}
	}
	if compare == nil {
		m.fatalf("sort comparison function `%s' is not defined", order)
	}
	slices.SortFunc(all, compare)
	if descending {
		slices.Reverse(all)
	}
	return all
}

func (m *machine) comparison(name string) func(x, y entry) int {
	byKey := func(x, y entry) int { return strings.Compare(x.asValue().text, y.asValue().text) }
	byText := func(x, y entry) int {
		if order := m.relateText(m.toText(x.value), m.toText(y.value)); order != equal {
			return int(order) - int(equal)
		}
		return byKey(x, y)
	}
	switch name {
	case "@ind_str":
		return byKey
	case "@ind_num":
		return func(x, y entry) int {
			if x.index >= 0 && y.index >= 0 {
				return x.index - y.index
			}
			return cmp.Or(cmp.Compare(x.asValue().toNumber(), y.asValue().toNumber()), byKey(x, y))
		}
	case "@val_str":
		return byText
	case "@val_num":
		return func(x, y entry) int {
			if order := cmp.Compare(x.toNumber(), y.toNumber()); order != 0 {
				return order
			}
			return byText(x, y)
		}
	case "@val_type":
		return func(x, y entry) int {
			a, aNumeric := x.comparable()
			b, bNumeric := y.comparable()
			if aNumeric != bNumeric {
				return int(truth(bNumeric) - truth(aNumeric))
			} else if aNumeric && a != b {
				return cmp.Compare(a, b)
			}
			return byText(x, y)
		}
	}
	return nil
}
