package interp

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// declarer is one call of declare, typeset, local, export or readonly.
type declarer struct {
	*shell
	builtin     string
	add, remove vars.Attribute
	// local and global say which scope the variables go in. With neither, each stays where it is.
	local, global, inherits bool
}

func builtinDeclare(sh *shell, argv []string) (status int) {
	d := declarer{shell: sh, builtin: argv[0]}
	spec, arrays := "+aAcfFgiIlnprtux", sh.arrays
	switch d.builtin {
	case "export":
		spec, d.add = "aAfnp", vars.Exported
	case "readonly":
		spec, d.add = "aAfp", vars.ReadOnly
	case "local":
		if sh.localScope == 0 {
			return sh.failf(1, "local: can only be used in a function")
		}
	}
	flags, args, ok := sh.parseFlags(argv, spec)
	if !ok {
		return statusUsage
	}
	d.readFlags(flags)
	switch {
	case flags.last("fF") != 0:
		return d.declareFunctions(flags, args)
	case len(args) == 0:
		return d.list(d.add == 0 && !flags.has('p'))
	case flags.has('p') && !d.onlyMarks():
		return d.show(args)
	}
	for i, arg := range args {
		items, compound := arrays[len(argv)-len(args)+i]
		if err := d.declare(arg, items, compound); err != nil {
			if _, fixed := errors.AsType[readOnlyError](err); fixed && d.onlyMarks() {
				sh.succeeded("", err)
			} else {
				sh.succeeded(d.builtin, err)
			}
			status, sh.misused = 1, true
		}
	}
	return status
}

// onlyMarks reports whether the builtin is one of POSIX's two, which make no local and know no subscript.
func (d *declarer) onlyMarks() bool { return d.builtin == "export" || d.builtin == "readonly" }

func (d *declarer) readFlags(flags flags) {
	for _, f := range flags {
		switch i := strings.IndexByte(vars.Letters, f.letter); {
		case f.letter == 'n' && d.builtin == "export":
			d.add, d.remove = d.add&^vars.Exported, vars.Exported
		case i >= 0 && f.plus:
			d.remove |= 1 << i
		case i >= 0:
			d.add |= 1 << i
		}
	}
	const cases = vars.Lower | vars.Upper | vars.Capitalized
	if d.add&cases != 0 {
		d.remove |= cases &^ d.add
	}
	d.global, d.inherits = flags.has('g'), flags.has('I') || d.option(optLocalvarInherit)
	d.local = !d.onlyMarks() && !d.global && d.localScope > 0
}

// operand is name, name=value or name[subscript]+=value.
type operand struct {
	name, subscript, value    string
	element, assigns, appends bool
}

func parseOperand(text string) (o operand, ok bool) {
	n := syntax.NameLength(text)
	o.name, text = text[:n], text[n:]
	if strings.HasPrefix(text, "[") {
		end := syntax.Closer(text)
		if end < 0 {
			return o, false
		}
		o.subscript, o.element, text = text[1:end], true, text[end+1:]
	}
	if o.value, o.appends = strings.CutPrefix(text, "+="); o.appends {
		o.assigns = true
	} else {
		o.value, o.assigns = strings.CutPrefix(text, "=")
	}
	return o, n > 0 && (o.assigns || text == "")
}

func (d *declarer) declare(text string, items []arrayItem, compound bool) error {
	if text == "-" && d.builtin == "local" {
		d.frames = append([]frame(nil), d.frames...)
		d.frames[len(d.frames)-1].options = new(d.options)
		return nil
	}
	o, ok := parseOperand(text)
	if !ok || o.element && d.onlyMarks() {
		return fmt.Errorf("`%s': not a valid identifier", text)
	}
	if d.add&vars.Reference != 0 {
		if err := d.checkReference(o); err != nil {
			return err
		}
	}
	ref, v, err := d.find(o)
	if err != nil {
		return err
	}
	if err := d.prepare(ref.Name, v, o); err != nil {
		return err
	}
	if o.assigns {
		if err := d.assignOperand(ref, v, o, items, compound); err != nil {
			return err
		}
	}
	v.Attributes |= d.add & vars.ReadOnly
	if v.Is(vars.Temporary) && d.add&(vars.Exported|vars.ReadOnly) != 0 && v.Scope > d.localScope {
		d.outlast(ref.Name)
	}
	return nil
}

func scopeOf(v *vars.Variable) int {
	if v == nil {
		return 0
	}
	return v.Scope
}

func (d *declarer) checkReference(o operand) error {
	existing := d.vars.Get(o.name)
	if d.local && scopeOf(existing) != d.localScope {
		existing = nil
	}
	if !o.assigns {
		o.value, o.assigns = existing.Value()
	}
	switch {
	case o.element || existing.IsArray():
		return fmt.Errorf("%s: reference variable cannot be an array", o.name)
	case o.assigns && !isAssignable(o.value):
		return fmt.Errorf("`%s': invalid variable name for name reference", o.value)
	case o.value == o.name && !d.local:
		return fmt.Errorf("%s: nameref variable self references not allowed", o.name)
	}
	return nil
}

// find returns the variable that an operand is about, which it makes if need be.
func (d *declarer) find(o operand) (vars.Ref, *vars.Variable, error) {
	ref, visible := vars.Ref{Name: o.name, Global: d.global}, d.vars.Get(o.name)
	fresh := d.local && (scopeOf(visible) < d.localScope || visible.Scope == d.bindingScope)
	if !fresh && !d.global && (d.add|d.remove)&vars.Reference == 0 {
		if ref, _ = d.follow(o.name); ref.Name == "" {
			return ref, nil, errCircular
		}
	}
	if !fresh {
		v := d.edit(ref)
		if d.local {
			v.Attributes &^= vars.Temporary
		}
		return ref, v, nil
	}
	if visible.Is(vars.ReadOnly) && visible.Scope == 0 {
		return ref, nil, readOnlyError(o.name)
	}
	if visible != nil && visible.Scope > d.localScope {
		d.vars.Remove(o.name) // A binding in front of this very command gives way to the new variable.
	}
	v := d.vars.EditIn(o.name, d.localScope)
	switch {
	case visible.Is(vars.Temporary) || visible != nil && d.inherits:
		v.CopyFrom(visible)
		v.Attributes &^= vars.Temporary | vars.Computed | vars.ReadOnly
	case visible.Is(vars.Exported):
		v.Attributes |= vars.Exported
	}
	return ref, v, nil
}

// prepare gives the attributes that must be there before the value is.
func (d *declarer) prepare(name string, v *vars.Variable, o operand) error {
	const kinds = vars.Indexed | vars.Associative
	kind := d.add & kinds
	switch {
	case v.Is(vars.ReadOnly) && (o.assigns || d.remove&vars.ReadOnly != 0):
		return readOnlyError(name)
	case v.Is(d.remove & kinds):
		return fmt.Errorf("%s: cannot destroy array variables in this way", name)
	case kind&vars.Associative != 0 && v.Is(vars.Indexed):
		return fmt.Errorf("%s: cannot convert indexed to associative array", name)
	case kind == vars.Indexed && v.Is(vars.Associative):
		return fmt.Errorf("%s: cannot convert associative to indexed array", name)
	case !o.assigns && d.onlyMarks():
	case kind&vars.Associative != 0:
		v.MakeArray(vars.Associative)
	case kind != 0 || o.element:
		v.MakeArray(vars.Indexed)
	}
	v.Attributes = (v.Attributes | d.add&^(kinds|vars.ReadOnly)) &^ d.remove
	return nil
}

func (d *declarer) assignOperand(ref vars.Ref, v *vars.Variable, o operand, items []arrayItem, compound bool) (err error) {
	asArray := d.add&(vars.Indexed|vars.Associative) != 0 || v.IsArray() && !o.element && !d.onlyMarks()
	if compound && o.element {
		d.abortf("%s[%s]: cannot assign list to array member", o.name, o.subscript)
	}
	if !compound && asArray && strings.HasPrefix(o.value, "(") && strings.HasSuffix(o.value, ")") {
		array, err := syntax.ParseArray(o.value)
		if err != nil {
			return err
		}
		items, compound = d.expandArray(array, v.Is(vars.Associative)), true
	}
	if compound {
		return d.assignArray(ref, items, o.appends)
	}
	if o.element {
		if ref, err = d.elementOfText(ref.Name, o.subscript); err != nil {
			return err
		}
		ref.Global = d.global
	}
	return d.assign(ref, o.value, o.appends)
}
