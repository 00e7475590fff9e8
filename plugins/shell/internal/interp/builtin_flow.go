package interp

import (
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
)

// numericOperand reads the one number that a builtin such as shift may take.
func (sh *shell) numericOperand(argv []string, usual int) (n int, ok bool) {
	args := withoutDashes(argv[1:])
	if len(args) == 0 {
		return usual, true
	}
	value, ok := parseInteger(args[0])
	if !ok {
		sh.errorf("%s: %s: numeric argument required", argv[0], args[0])
		sh.misused = true
	} else if len(args) > 1 {
		if sh.mode == 'c' {
			sh.exit(sh.failf(1, "%s: too many arguments", argv[0]))
		}
		sh.abortf("%s: too many arguments", argv[0])
	}
	return int(value), ok
}

// builtinBreak is break and continue.
func builtinBreak(sh *shell, argv []string) int {
	if sh.loops == 0 {
		return sh.failf(0, "%s: only meaningful in a `for', `while', or `until' loop", argv[0])
	}
	levels, ok := sh.numericOperand(argv, 1)
	if !ok {
		sh.exit(statusSignalled | sh.status)
	}
	sh.flow, sh.flowLevels = flowBreak, min(levels, sh.loops)
	if levels < 1 {
		sh.flowLevels = sh.loops
		return sh.failf(1, "%s: %d: loop count out of range", argv[0], levels)
	}
	if argv[0] == "continue" {
		sh.flow = flowContinue
	}
	return 0
}

func (sh *shell) statusOperand(argv []string, usual int) int {
	status, ok := sh.numericOperand(argv, usual)
	if !ok {
		return statusUsage
	}
	return status & 0xff
}

func builtinReturn(sh *shell, argv []string) int {
	status := sh.statusOperand(argv, sh.status)
	if len(sh.frames) == 0 {
		sh.misused = true
		return sh.failf(statusUsage, "return: can only `return' from a function or sourced script")
	}
	sh.flow = flowReturn
	return status
}

func builtinExit(sh *shell, argv []string) int {
	status := sh.status
	if sh.trap.running {
		status = sh.trap.status
	}
	status, sh.exiting = sh.statusOperand(argv, status), true
	sh.exit(status)
	return 0
}

func builtinShift(sh *shell, argv []string) int {
	switch n, ok := sh.numericOperand(argv, 1); {
	case !ok:
	case n < 0 || n > len(sh.params) && (sh.option(optShiftVerbose) || sh.option(optPosix)):
		sh.errorf("shift: %d: shift count out of range", n)
	case n <= len(sh.params):
		sh.params = sh.params[n:]
		return 0
	}
	return 1
}

func builtinEval(sh *shell, argv []string) int {
	_, args, ok := sh.parseFlags(argv, "")
	if !ok {
		return statusUsage
	}
	sh.evals, sh.bindingScope = sh.evals+1, 0
	defer func() { sh.evals-- }()
	sh.misused = !sh.runSource(strings.Join(args, " "), sh.line, "eval")
	return sh.status
}

func builtinSource(sh *shell, argv []string) int {
	_, args, ok := sh.parseFlags(argv, "")
	if !ok {
		return statusUsage
	}
	if len(args) == 0 {
		sh.errorf("%s: filename argument required", argv[0])
		return sh.usage(argv[0])
	}
	s, name := sh.system(), args[0]
	if !strings.Contains(name, "/") && sh.option(optSourcepath) {
		s.candidates(name, sh.text("PATH"), func(found string, _ bool) bool {
			if s.statVirtual(found) == nil {
				name = found
			}
			return name != found
		})
	}
	source, err := s.readFile(name)
	if err != nil {
		sh.misused = true
		return sh.failf(1, "%s: %s", name, reason(err))
	}
	if outer, inner := sh.params, args[1:]; len(inner) > 0 {
		sh.params = inner
		defer func() {
			// Outside a function, parameters that the file has set stay set.
			if sh.localScope > 0 || len(sh.params) == 0 || &sh.params[len(sh.params)-1] == &inner[len(inner)-1] {
				sh.params = outer
			}
		}()
	}
	sh.enter("source", name)
	sh.evals, sh.bindingScope = sh.evals+1, 0
	hidden := sh.hideTraps(signals.Debug)
	defer func() {
		sh.leave()
		sh.evals--
		sh.unhideTraps(hidden)
	}()
	parsed := sh.runScript(source)
	sh.returned()
	sh.misused = !parsed
	return sh.status
}

func builtinExec(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "cla:")
	if !ok {
		return statusUsage
	}
	if sh.keepRedirects = len(args) == 0; sh.keepRedirects {
		return 0
	}
	s := sh.system()
	if flags.has('c') {
		s.env = []string{}
	}
	path, found := sh.locate(args[0], sh.text("PATH"))
	if !found {
		sh.errorf("exec: %s: not found", args[0])
		sh.machine.hintOnce(s)
		sh.exit(statusNotFound)
	}
	if name, ok := flags.value('a'); ok {
		args = append([]string{name}, args[1:]...)
	}
	for signal, action := range sh.traps {
		if action != "" {
			sh.setTrap(signal, "-")
		}
	}
	status, err := s.execute(path, args)
	if err != nil {
		sh.errorf("%s: %s", path, reason(err))
	}
	sh.exit(status)
	return 0
}

func builtinLet(sh *shell, argv []string) int {
	args := withoutDashes(argv[1:])
	if len(args) == 0 {
		return sh.failf(1, "let: expression expected")
	}
	var value int64
	for _, expression := range args {
		var err error
		if value, err = sh.arith.Eval(expression); err != nil {
			sh.reportArithmetic("let", err)
			return 1
		}
	}
	return statusOf(value != 0)
}

func builtinCaller(sh *shell, argv []string) int {
	names, files, lines := sh.callStack()
	n, ok := sh.numericOperand(argv, -1)
	switch {
	case !ok:
		return statusUsage
	case len(argv) == 1 && len(lines) > 0:
		return sh.print("caller", fmt.Sprintln(lines[0], append(files, "NULL")[1]))
	case n >= 0 && n < len(names)-1:
		return sh.print("caller", fmt.Sprintln(lines[n], names[n+1], files[n+1]))
	}
	return 1
}

// builtinHistory has nothing to show or clear, as in any shell that is not interactive.
func builtinHistory(sh *shell, argv []string) int {
	_, args, ok := sh.parseFlags(argv, "c")
	if !ok {
		return statusUsage
	}
	_, ok = sh.numericOperand(append([]string{"history"}, args...), 0)
	return statusOf(ok)
}
