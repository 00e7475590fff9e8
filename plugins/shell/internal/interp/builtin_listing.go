package interp

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// declaration returns the command that would make a variable again.
func (sh *shell) declaration(name string, v *vars.Variable) string {
	text := "declare -" + cmp.Or(v.Attributes.String(), "-") + " " + name
	switch {
	case !v.Assigned:
		return text
	case v.IsArray():
		return text + "=" + sh.arrayLiteral(v)
	}
	return text + "=" + sh.quoter().Double(v.Text)
}

func (sh *shell) arrayLiteral(v *vars.Variable) string {
	elements, values, quoter := v.Keys(), v.Values(), sh.quoter()
	for i, key := range elements {
		elements[i] = "[" + sh.quoteKey(key) + "]=" + quoter.Double(values[i])
	}
	if v.Is(vars.Associative) && len(elements) > 0 {
		elements = append(elements, "")
	}
	return "(" + strings.Join(elements, " ") + ")"
}

func (sh *shell) quoteKey(key string) string {
	if escape.HasSpecial(key) || key == "@" {
		return sh.quoter().Double(key)
	}
	return sh.quoter().IfUnprintable(key)
}

// printAll is `set` with no arguments.
func (sh *shell) printAll() int {
	var out strings.Builder
	for name := range sh.vars.All() {
		switch v := sh.variable(vars.Ref{Name: name}); {
		case v.IsArray() && v.Assigned:
			fmt.Fprintf(&out, "%s=%s\n", name, sh.arrayLiteral(v))
		case v.Assigned:
			fmt.Fprintf(&out, "%s=%s\n", name, sh.quoter().IfNeeded(v.Text))
		}
	}
	for _, name := range sh.functions.names() {
		if !sh.option(optPosix) {
			fmt.Fprintln(&out, sh.functions.entries[name])
		}
	}
	return sh.print("set", out.String())
}

// list prints the variables that have the attributes asked for.
func (d *declarer) list(bare bool) int {
	if bare && (d.builtin == "declare" || d.builtin == "typeset") {
		return d.printAll()
	}
	const kinds = vars.Indexed | vars.Associative
	var out strings.Builder
	for name, v := range d.vars.All() {
		if d.builtin == "local" && v.Scope != d.localScope ||
			d.add&kinds != 0 && !v.Is(d.add&kinds) || d.add&^kinds != 0 && !v.Is(d.add&^kinds) {
			continue
		}
		text := d.declaration(name, d.variable(vars.Ref{Name: name}))
		if d.option(optPosix) && d.onlyMarks() && !v.IsArray() {
			text = d.builtin + " " + strings.SplitN(text, " ", 3)[2]
		}
		fmt.Fprintln(&out, text)
	}
	return d.print(d.builtin, out.String())
}

func (d *declarer) show(names []string) (status int) {
	for _, name := range names {
		if v := d.variable(vars.Ref{Name: name}); v == nil || d.builtin == "local" && v.Scope != d.localScope {
			status = d.failf(1, "%s: %s: not found", d.builtin, name)
		} else {
			status |= d.print(d.builtin, d.declaration(name, v)+"\n")
		}
	}
	return status
}

// declareFunctions prints functions, or changes their attributes.
func (d *declarer) declareFunctions(flags flags, names []string) (status int) {
	all := len(names) == 0
	if all {
		names = d.functions.names()
	}
	for _, name := range names {
		f, ok := d.functions.get(name)
		switch changes := d.add|d.remove != 0; {
		case !ok && (changes && d.builtin != "declare" || flags.has('p')):
			status = d.failf(1, "%s: %s: not a function", d.builtin, name)
		case !ok:
			status = 1
		case changes && !all:
			d.functions.edit()[name] = &function{f.Function, f.file, (f.attributes | d.add) &^ (d.remove &^ vars.ReadOnly)}
		case f.attributes&d.add == d.add:
			status |= d.print(d.builtin, d.describeFunction(f, flags.has('F'), all || flags.has('p')))
		}
	}
	return status
}

func (d *declarer) describeFunction(f *function, nameOnly, withAttributes bool) string {
	name := f.Name.Raw
	attributes := "declare -f" + f.attributes.String() + " " + name + "\n"
	switch {
	case nameOnly && withAttributes:
		return attributes
	case nameOnly && d.option(optExtdebug):
		return fmt.Sprintln(name, f.Body.Line, cmp.Or(f.file, "main"))
	case nameOnly:
		return name + "\n"
	case withAttributes && f.attributes != 0:
		return f.String() + "\n" + attributes
	}
	return f.String() + "\n"
}
