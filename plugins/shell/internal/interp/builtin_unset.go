package interp

import (
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

func builtinUnset(sh *shell, argv []string) (status int) {
	flags, names, ok := sh.parseFlags(argv, "fnv")
	if !ok {
		return statusUsage
	}
	if flags.has('f') && flags.has('v') {
		return sh.failf(1, "unset: cannot simultaneously unset a function and a variable")
	}
	for _, name := range names {
		var err error
		_, _, element := splitSubscript(name)
		switch {
		case flags.has('f') || !flags.has('v') && !element && sh.vars.Get(name) == nil:
			err = sh.unsetFunction(name)
		case !isAssignable(name):
			err = fmt.Errorf("`%s': not a valid identifier", name)
		case flags.has('n'):
			if sh.vars.Get(name).Is(vars.Reference) {
				err = sh.unsetVariable(name)
			}
		default:
			err = sh.unsetText(name)
		}
		if !sh.succeeded("unset", err) {
			status, sh.misused = 1, true
		}
	}
	return status
}

func (sh *shell) unsetFunction(name string) error {
	if f, ok := sh.functions.get(name); ok && f.attributes&vars.ReadOnly != 0 {
		return fmt.Errorf("%s: cannot unset: readonly function", name)
	} else if ok {
		delete(sh.functions.edit(), name)
	}
	return nil
}

// unsetText unsets a name or name[subscript], through any namerefs.
func (sh *shell) unsetText(text string) error {
	text, _ = sh.target(text)
	name, subscript, element := splitSubscript(text)
	if !element {
		return sh.unsetVariable(text)
	}
	ref, v := sh.follow(name)
	switch {
	case v == nil:
		return nil
	case v.Is(vars.ReadOnly):
		return fmt.Errorf("%s: cannot unset: readonly variable", ref.Name)
	case v.Is(vars.Indexed) && (subscript == "@" || subscript == "*"):
		sh.edit(ref).Clear()
		return nil
	}
	ref, err := sh.elementOfText(name, subscript)
	switch {
	case ref.Index < 0:
		return badSubscript("[" + subscript + "]")
	case err != nil:
		return err
	case v.Is(vars.Associative):
		sh.edit(ref).Map.Delete(ref.Key)
	case v.Is(vars.Indexed):
		sh.edit(ref).List.Delete(ref.Index)
	case ref.Index == 0:
		return sh.unsetVariable(ref.Name)
	default:
		return fmt.Errorf("%s: not an array variable", ref.Name)
	}
	return nil
}

func (sh *shell) unsetVariable(name string) error {
	switch v := sh.vars.Get(name); {
	case v == nil:
		return nil
	case v.Is(vars.ReadOnly):
		return fmt.Errorf("%s: cannot unset: readonly variable", name)
	case sh.localScope > 0 && v.Scope >= sh.localScope && !v.Is(vars.Temporary):
		// It stays local to the function.
		sh.vars.Edit(name).CopyFrom(&vars.Variable{})
	default:
		sh.vars.Remove(name)
	}
	sh.noteChange(name)
	return nil
}
