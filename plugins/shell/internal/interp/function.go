package interp

import (
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// function is a definition. It is replaced, never changed.
type function struct {
	*syntax.Function
	file       string
	attributes vars.Attribute
}

// frame is a call of a function or of `source`, and where it was made.
type frame struct {
	name       string
	callerFile string
	callerLine int
	// options are put back on return, after `local -`.
	options *options
}

// The environment holds an exported function as BASH_FUNC_name%%=() { ... }.
const (
	exportedPrefix = "BASH_FUNC_"
	exportedSuffix = "%%"
)

func (sh *shell) define(definition *syntax.Function) int {
	name := definition.Name.Raw
	if strings.ContainsAny(name, "$'\"\\`") {
		return sh.failf(1, "`%s': not a valid identifier", name)
	}
	if sh.option(optPosix) && sh.machine.builtins[name].special {
		sh.exit(sh.failf(statusUsage, "`%s': is a special builtin", name))
	}
	f := &function{Function: definition, file: sh.file}
	if old, ok := sh.functions.get(name); ok {
		if f.attributes = old.attributes; f.attributes&vars.ReadOnly != 0 {
			return sh.failf(1, "%s: readonly function", name)
		}
	}
	if sh.option(optAllexport) {
		f.attributes |= vars.Exported
	}
	sh.functions.edit()[name] = f
	return 0
}

// importFunction defines a function from the environment, if the value is one definition and nothing more.
func (sh *shell) importFunction(name, value string) {
	parser := syntax.NewParser(name+" "+value, 1)
	parser.ExtendedGlob = true
	if list, _ := parser.Next(); len(list) == 1 {
		if definition, ok := list[0].Command.(*syntax.Function); ok && definition.Name.Raw == name {
			sh.functions.edit()[name] = &function{definition, "environment", vars.Exported}
		}
	}
}

func (sh *shell) call(f *function, argv []string, bindings ...binding) int {
	if limit := sh.text("FUNCNEST"); limit != "" {
		if n, _ := strconv.Atoi(limit); n > 0 && len(sh.frames) >= n {
			sh.abortf("%s: maximum function nesting level exceeded (%d)", argv[0], n)
		}
	}
	params, localScope, loops := sh.params, sh.localScope, sh.loops
	sh.params, sh.localScope, sh.loops = argv[1:], sh.openScope(bindings), 0
	sh.enter(argv[0], f.file)
	var hidden map[signals.Signal]string
	if sh.traps != nil && f.attributes&vars.Traced != 0 {
		hidden = sh.hideTraps(signals.Err)
	} else if sh.traps != nil {
		hidden = sh.hideTraps(signals.Debug, signals.Err, signals.Return)
	}
	defer func() {
		if sh.exiting {
			return // The EXIT trap sees the function's variables.
		}
		sh.leave()
		sh.vars.Close()
		sh.params, sh.localScope, sh.loops = params, localScope, loops
		sh.unhideTraps(hidden)
	}()
	if sh.traps != nil {
		sh.line = f.Body.Line
		sh.runEventTrap(signals.Debug)
	}
	sh.run(f.Body)
	sh.returned()
	return sh.status
}

func (sh *shell) enter(name, file string) {
	sh.frames = append(sh.frames, frame{name: name, callerFile: sh.file, callerLine: sh.line})
	sh.file = file
}

func (sh *shell) leave() {
	last := &sh.frames[len(sh.frames)-1]
	if sh.file, sh.line = last.callerFile, last.callerLine; last.options != nil {
		sh.options = sh.options&^setOptions | *last.options&setOptions
	}
	sh.frames = sh.frames[:len(sh.frames)-1]
}

// returned ends a function or a sourced file.
func (sh *shell) returned() {
	if sh.flow == flowReturn {
		sh.flow = flowOn
	}
	if sh.traps != nil {
		sh.runEventTrap(signals.Return)
	}
}

// callStack returns FUNCNAME, BASH_SOURCE and BASH_LINENO, innermost first.
func (sh *shell) callStack() (names, files, lines []string) {
	file := sh.file
	for i := len(sh.frames) - 1; i >= 0; i-- {
		f := sh.frames[i]
		if file == "" {
			file = "main"
		}
		names, files, lines = append(names, f.name), append(files, file), append(lines, strconv.Itoa(f.callerLine))
		file = f.callerFile
	}
	if file != "" {
		names, files, lines = append(names, "main"), append(files, file), append(lines, "0")
	}
	return names, files, lines
}
