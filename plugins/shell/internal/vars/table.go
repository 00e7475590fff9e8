package vars

import (
	"iter"
	"maps"
	"slices"
)

// Table holds the variables of one shell. Each name leads straight to its innermost variable, which links to the
// ones that it shadows, so a lookup costs the same at any depth of calls.
type Table struct {
	// own holds what this table has changed, with nil for what it has unset. The rest is read from parent.
	own    map[string]*Variable
	parent *Table

	// depth is the number of scopes open.
	depth int
	// locals lists the variables to remove as each scope closes, in the order of their scopes.
	locals []local
}

type local struct {
	name  string
	scope int
}

// Overlay returns a table that starts with the same variables, and copies each only when it changes it. The table t
// must not change while the overlay is in use.
func (t *Table) Overlay() Table { return Table{parent: t, depth: t.depth} }

// Snapshot returns a copy of an overlay that stays valid as long as the first table below it does not change.
func (t *Table) Snapshot() Table {
	copied := Table{own: map[string]*Variable{}, depth: t.depth}
	for ; t.parent != nil; t = t.parent {
		for name, variable := range t.own {
			if _, hidden := copied.own[name]; !hidden {
				copied.own[name] = variable.clone()
			}
		}
	}
	copied.parent = t
	return copied
}

func (t *Table) flatten() map[string]*Variable {
	all := map[string]*Variable{}
	if t.parent != nil {
		all = t.parent.flatten()
	}
	maps.Copy(all, t.own)
	return all
}

// All returns the innermost variable of each name, in the order of the names.
func (t *Table) All() iter.Seq2[string, *Variable] {
	all := t.flatten()
	return func(yield func(string, *Variable) bool) {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if all[name] != nil && !yield(name, all[name]) {
				return
			}
		}
	}
}

// Get returns the innermost variable of a name for reading only, or nil.
func (t *Table) Get(name string) *Variable {
	for ; t != nil; t = t.parent {
		if variable, ok := t.own[name]; ok {
			return variable
		}
	}
	return nil
}

// Within returns the innermost of v and the variables that it shadows whose scope is no deeper than the one given.
func (v *Variable) Within(scope int) *Variable {
	for v != nil && v.Scope > scope {
		v = v.shadowed
	}
	return v
}

// Export returns the value that a command's environment has for the variable.
func (v *Variable) Export() (value string, exported bool) {
	for ; v != nil; v = v.shadowed {
		if v.Is(Exported) && v.Assigned {
			return v.Text, !v.IsArray()
		}
	}
	return "", false
}

// owned is Get for a variable that may be changed.
func (t *Table) owned(name string) *Variable {
	variable, ok := t.own[name]
	if !ok {
		variable = t.parent.Get(name).clone()
		t.put(name, variable)
	}
	return variable
}

func (t *Table) put(name string, variable *Variable) {
	if t.own == nil {
		t.own = map[string]*Variable{}
	}
	t.own[name] = variable
}

// Edit returns the innermost variable of a name for changing. If there is none it makes a global one.
func (t *Table) Edit(name string) *Variable {
	if variable := t.owned(name); variable != nil {
		return variable
	}
	return t.EditIn(name, 0)
}

// EditIn returns the variable of a name in one scope for changing. If there is none it makes one.
func (t *Table) EditIn(name string, scope int) *Variable {
	var inner *Variable
	outer := t.owned(name)
	for outer != nil && outer.Scope > scope {
		inner, outer = outer, outer.shadowed
	}
	if outer != nil && outer.Scope == scope {
		return outer
	}
	variable := &Variable{Scope: scope, shadowed: outer}
	if inner != nil {
		inner.shadowed = variable
	} else {
		t.own[name] = variable
	}
	if scope > 0 {
		at := len(t.locals)
		for at > 0 && t.locals[at-1].scope > scope {
			at--
		}
		t.locals = slices.Insert(t.locals, at, local{name, scope})
	}
	return variable
}

// Remove drops the innermost variable of a name, which uncovers any that it shadows.
func (t *Table) Remove(name string) {
	if variable := t.owned(name); variable != nil {
		t.own[name] = variable.shadowed
	}
	if t.own[name] == nil && t.parent.Get(name) == nil {
		delete(t.own, name)
	}
}

// Open starts a scope and returns its depth.
func (t *Table) Open() int {
	t.depth++
	return t.depth
}

// Close ends the innermost scope, and removes its variables.
func (t *Table) Close() {
	for last := len(t.locals) - 1; last >= 0 && t.locals[last].scope == t.depth; last-- {
		name := t.locals[last].name
		if variable := t.own[name]; variable != nil && variable.Scope == t.depth {
			t.own[name] = variable.shadowed
		}
		t.locals = t.locals[:last]
	}
	t.depth--
}
