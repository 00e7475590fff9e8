package interp

import (
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// arrayItem is an element of a compound assignment, expanded.
type arrayItem struct {
	key, value     string
	keyed, appends bool
}

func arrayOf(values []string) *vars.Variable {
	return &vars.Variable{Attributes: vars.Indexed, Assigned: true, List: vars.NewList(values)}
}

func (sh *shell) runAssign(a *syntax.Assign) (err error) {
	if a.Array != nil {
		if a.Index != nil {
			return fmt.Errorf("%s[%s]: cannot assign list to array member", a.Name, a.Index.Raw)
		}
		if sh.option(optXtrace) {
			sh.trace(a.Raw)
		}
		ref, v := sh.follow(a.Name)
		return sh.assignArray(ref, sh.expandArray(a.Array, v.Is(vars.Associative)), a.Append)
	}
	value := sh.expandString(a.Value)
	if sh.option(optXtrace) {
		sh.traceAssignment(a, value)
	}
	var ref vars.Ref
	switch {
	case a.Index == nil:
		ref, _ = sh.follow(a.Name)
	case a.Index.Raw == "":
		return badSubscript(a.Name + "[]")
	default:
		if ref, err = sh.elementOfWord(a.Name, a.Index); err != nil {
			return err
		}
	}
	return sh.assign(ref, value, a.Append)
}

func (sh *shell) expandArray(array *syntax.Array, associative bool) []arrayItem {
	items := make([]arrayItem, 0, len(array.Elements))
	for _, element := range array.Elements {
		switch {
		case element.Index != nil && associative && array.Elements[0].Index == nil:
			items = append(items, arrayItem{value: element.Raw})
		case element.Index != nil:
			key, value := sh.expandString(element.Index), sh.expandString(element.Value)
			items = append(items, arrayItem{key: key, value: value, keyed: true, appends: element.Append})
		case associative:
			items = append(items, arrayItem{value: sh.expandString(element.Value)})
		default:
			for _, field := range sh.expandWords([]*syntax.Word{element.Value}) {
				items = append(items, arrayItem{value: field})
			}
		}
	}
	return items
}

func (sh *shell) assignArray(ref vars.Ref, items []arrayItem, appends bool) error {
	switch v := sh.variable(ref); {
	case ref.Name == "":
		return errCircular
	case ref.Element:
		return fmt.Errorf("%s: cannot assign list to array member", ref.Name)
	case v.Is(vars.ReadOnly):
		return readOnlyError(ref.Name)
	}
	v := sh.edit(ref)
	if v.Is(vars.Computed) {
		return nil
	}
	v.Attributes &^= vars.Reference
	if v.MakeArray(vars.Indexed); !appends {
		v.Clear()
	}
	if v.Assigned = true; v.Is(vars.Associative) {
		sh.fillMap(ref.Name, v, items)
		return nil
	}
	next := v.End()
	for _, item := range items {
		if item.keyed {
			index := sh.evaluate(item.key)
			if index < 0 {
				index += v.End()
			}
			if index < 0 || item.key == "" {
				sh.errorf("%v", badSubscript("["+item.key+"]="+item.value))
				continue
			}
			next = index
		}
		sh.store(v, vars.Ref{Element: true, Index: next}, item)
		next++
	}
	return nil
}

// fillMap takes [key]=value items, or if the first has no key, keys and values in turn.
func (sh *shell) fillMap(name string, v *vars.Variable, items []arrayItem) {
	pairs := len(items) > 0 && !items[0].keyed
	for i := 0; i < len(items); i++ {
		item := items[i]
		if pairs {
			item = arrayItem{key: item.value, keyed: true}
			if i++; i < len(items) {
				item.value = items[i].value
			}
		}
		switch {
		case !item.keyed:
			sh.errorf("%s: %s: must use subscript when assigning associative array", name, item.value)
		case item.key == "":
			sh.errorf("%v", badSubscript("[]="+item.value))
		default:
			sh.store(v, vars.Ref{Element: true, Key: item.key}, item)
		}
	}
}

func (sh *shell) store(v *vars.Variable, at vars.Ref, item arrayItem) {
	previous, _ := v.At(at)
	v.Set(at, sh.assignedValue(v, previous, item.value, item.appends))
}

// setArray makes a name an indexed array of the values, and reports any failure.
func (sh *shell) setArray(name string, values []string) bool {
	ref, old := sh.follow(name)
	if old.Is(vars.Associative) {
		return sh.succeeded("", fmt.Errorf("%s: not an indexed array", name))
	}
	if !sh.succeeded("", sh.assignArray(ref, nil, false)) {
		return false
	}
	v := sh.edit(ref)
	for i, value := range values {
		sh.store(v, vars.Ref{Element: true, Index: int64(i)}, arrayItem{value: value})
	}
	return true
}
