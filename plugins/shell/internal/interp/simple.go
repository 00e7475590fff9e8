package interp

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

func (sh *shell) runSimple(c *syntax.Simple, redirects []*syntax.Redirect) (status int) {
	if sh.substituted = false; sh.option(optKeyword) {
		c = withKeywords(c)
	}
	argv, arrays := sh.expandArguments(c.Words)
	if len(argv) == 0 {
		return sh.runAssignments(c.Assigns, redirects)
	}
	var bindings []binding
	if c.Assigns != nil {
		bindings = sh.expandBindings(c.Assigns)
	}
	if sh.option(optXtrace) {
		sh.traceCommand(argv, arrays)
	}
	if bindings == nil && redirects == nil {
		sh.arrays = arrays
		status = sh.dispatch(argv)
	} else {
		status = sh.runWith(argv, arrays, bindings, redirects)
	}
	if sh.lastArgument = argv[len(argv)-1]; arrays[len(argv)-1] != nil {
		sh.lastArgument = strings.TrimRight(sh.lastArgument, "+=")
	}
	return status
}

// withKeywords moves every argument that looks like an assignment in front of the command, for `set -k`.
func withKeywords(c *syntax.Simple) *syntax.Simple {
	moved := &syntax.Simple{Assigns: slices.Clip(c.Assigns)}
	for _, word := range c.Words {
		if assign := word.AsAssign(); assign != nil {
			moved.Assigns = append(moved.Assigns, assign)
		} else {
			moved.Words = append(moved.Words, word)
		}
	}
	return moved
}

// runAssignments runs a command that has no name.
func (sh *shell) runAssignments(assigns []*syntax.Assign, redirects []*syntax.Redirect) int {
	for _, assign := range assigns {
		if err := sh.runAssign(assign); err != nil {
			sh.abortf("%v", err)
		}
	}
	sh.lastArgument = ""
	if redirects != nil {
		var undo redirections
		defer sh.restore(&undo)
		if !sh.redirect(redirects, &undo) {
			return 1
		}
	}
	if sh.substituted {
		return sh.status
	}
	return 0
}

// binding is an assignment that lasts for one command.
type binding struct{ name, value string }

// expandBindings lets each assignment see those before it.
func (sh *shell) expandBindings(assigns []*syntax.Assign) (bindings []binding) {
	scope := sh.vars.Open()
	defer sh.vars.Close()
	for _, assign := range assigns {
		if assign.Index != nil {
			sh.errorf("`%s[%s]': not a valid identifier", assign.Name, assign.Index.Raw)
			continue
		}
		b := binding{name: assign.Name}
		if assign.Array != nil {
			b.value = assign.Array.String()
		} else {
			b.value = sh.expandString(assign.Value)
		}
		if sh.option(optXtrace) {
			sh.traceAssignment(assign, b.value)
		}
		ref, old := sh.follow(b.name)
		if old.Is(vars.ReadOnly) {
			if sh.errorf("%v", readOnlyError(ref.Name)); sh.option(optPosix) {
				sh.exit(1)
			}
			continue
		}
		if previous, _ := old.Value(); assign.Append {
			b.value = sh.assignedValue(old, previous, b.value, true)
		}
		b.name = ref.Name
		sh.bind(b, scope)
		bindings = append(bindings, b)
	}
	return bindings
}

func (sh *shell) bind(b binding, scope int) {
	v := sh.vars.EditIn(b.name, scope)
	v.Attributes, v.Text, v.Assigned = vars.Exported|vars.Temporary, b.value, true
}

func (sh *shell) openScope(bindings []binding) int {
	scope := sh.vars.Open()
	for _, b := range bindings {
		sh.bind(b, scope)
	}
	return scope
}

// outlast copies a binding to the variable that it hides, so that it outlasts its command.
func (sh *shell) outlast(name string) {
	v := sh.vars.Edit(name)
	outer := sh.vars.EditIn(name, scopeOf(v.Within(v.Scope-1)))
	outer.CopyFrom(v)
	outer.Attributes &^= vars.Temporary
}

func (sh *shell) runWith(argv []string, arrays map[int][]arrayItem, bindings []binding, redirects []*syntax.Redirect) int {
	special := sh.option(optPosix) && sh.machine.builtins[argv[0]].special
	var undo redirections
	defer sh.restore(&undo)
	if !sh.redirect(redirects, &undo) {
		if special {
			sh.exit(1)
		}
		return 1
	}
	if f, ok := sh.functions.get(argv[0]); ok && !special {
		return sh.call(f, argv, bindings...)
	}
	if bindings != nil {
		outer := sh.bindingScope
		sh.bindingScope = sh.openScope(bindings)
		defer func() {
			sh.vars.Close()
			sh.bindingScope = outer
		}()
	}
	sh.arrays, sh.keepRedirects = arrays, false
	status := sh.dispatch(argv)
	for _, b := range bindings {
		if special && sh.vars.Get(b.name).Is(vars.Temporary) {
			sh.outlast(b.name)
		}
	}
	if sh.keepRedirects && (argv[0] == "exec" || argv[0] == "command") {
		undo.keep()
	}
	return status
}

// dispatch runs a function, a builtin or a program.
func (sh *shell) dispatch(argv []string) int {
	if f, ok := sh.functions.get(argv[0]); ok && (!sh.option(optPosix) || !sh.machine.builtins[argv[0]].special) {
		return sh.call(f, argv)
	}
	if b, ok := sh.builtin(argv[0]); ok {
		status := sh.runBuiltin(b, argv)
		if b.special && sh.misused && sh.option(optPosix) && sh.tested == 0 {
			sh.exit(status)
		}
		return status
	}
	return sh.runProgram(argv, sh.text("PATH"))
}

// runProgram runs what is neither a function nor a builtin.
func (sh *shell) runProgram(argv []string, searchPath string) int {
	s := sh.system()
	name := argv[0]
	path, found := sh.locate(name, searchPath)
	if !found {
		if handler, ok := sh.functions.get("command_not_found_handle"); ok {
			return sh.subshell(func(child *shell) {
				delete(child.functions.edit(), handler.Name.Raw)
				child.status = child.call(handler, append([]string{handler.Name.Raw}, argv...))
			})
		}
		sh.errorf("%s: command not found", sh.quoter().IfUnprintable(name))
		sh.machine.hintOnce(s)
		return statusNotFound
	}
	status, err := s.execute(path, argv)
	if err != nil {
		if strings.Contains(name, "/") || err != errForbidden {
			name = path
		}
		sh.errorf("%s: %s", name, reason(err))
		if needsNative(path, err) {
			sh.machine.hintOnce(s)
		}
	}
	sh.poll()
	return status
}
