package interp

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
)

func (sh *shell) hasTrap(s signals.Signal) bool { return sh.traps[s] != "" }

// setTrap sets an action. "-" restores the default, and "" ignores the signal.
func (sh *shell) setTrap(s signals.Signal, action string) {
	traps := map[signals.Signal]string{}
	maps.Copy(traps, sh.traps)
	if traps[s] = action; action == "-" {
		delete(traps, s)
	}
	if sh.traps = traps; len(traps) == 0 {
		sh.traps = nil
	}
	if s.Real() {
		sh.process.trapped.And(^s.Bit())
		sh.process.ignored.And(^s.Bit())
		if action == "" {
			sh.process.ignored.Or(s.Bit())
		} else if action != "-" {
			sh.process.trapped.Or(s.Bit())
		}
	}
}

// passesOn reports whether functions and subshells get the trap of an event.
func (sh *shell) passesOn(s signals.Signal) bool {
	return s == signals.Err && sh.option(optErrtrace) || (s == signals.Debug || s == signals.Return) && sh.option(optFunctrace)
}

func (sh *shell) inheritTraps(parent *shell) {
	if parent.traps == nil {
		return
	}
	sh.traps, sh.parentTraps = nil, parent.traps
	sh.inheritIgnored(parent)
	for s, action := range parent.traps {
		if sh.passesOn(s) {
			sh.setTrap(s, action)
		}
	}
}

func (sh *shell) inheritIgnored(parent *shell) {
	for s, action := range parent.traps {
		if action == "" && s.Real() {
			sh.setTrap(s, "")
		}
	}
}

// hideTraps takes away the traps of those events that a function or sourced file does not get, and returns them.
func (sh *shell) hideTraps(events ...signals.Signal) (hidden map[signals.Signal]string) {
	for _, s := range events {
		if action, ok := sh.traps[s]; ok && !sh.passesOn(s) {
			if hidden == nil {
				hidden = map[signals.Signal]string{}
			}
			hidden[s] = action
			sh.setTrap(s, "-")
		}
	}
	return hidden
}

// unhideTraps puts back those that the function has not set itself.
func (sh *shell) unhideTraps(hidden map[signals.Signal]string) {
	for s, action := range hidden {
		if _, replaced := sh.traps[s]; !replaced {
			sh.setTrap(s, action)
		}
	}
}

// checkSignals ends a shell that has been killed, and runs the traps of the signals that have arrived.
func (sh *shell) checkSignals() {
	sh.poll()
	for pending := sh.process.pending.Swap(0); pending != 0; pending &= pending - 1 {
		line := sh.line
		sh.line = 1
		sh.runTrap(sh.traps[signals.Signal(bits.TrailingZeros64(pending)+1)])
		sh.line = line
	}
}

// runEventTrap runs the trap for DEBUG, ERR or RETURN, unless that is what is running.
func (sh *shell) runEventTrap(event signals.Signal) {
	bit := uint8(1) << (event - signals.Debug)
	if !sh.hasTrap(event) || sh.running&bit != 0 {
		return
	}
	sh.running |= bit
	defer func() { sh.running &^= bit }()
	sh.runTrap(sh.traps[event])
}

// runTrap runs an action, and leaves the status as it was unless the action exits or returns.
func (sh *shell) runTrap(action string) {
	outer := sh.trap
	status, pipeStatus, line, flow, lastArgument := sh.status, slices.Clone(sh.pipeStatus), sh.line, sh.flow, sh.lastArgument
	sh.trap, sh.flow = trapState{true, status}, flowOn
	sh.evals++
	defer func() {
		sh.trap = outer
		sh.evals--
	}()
	if sh.runSource(action, line, "trap"); sh.flow == flowOn {
		sh.status, sh.pipeStatus, sh.flow = status, pipeStatus, flow
	}
	sh.line, sh.lastArgument = line, lastArgument
}

// trapState says whether a trap is running, and what the status was before it.
type trapState struct {
	running bool
	status  int
}

func builtinTrap(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "lp")
	switch {
	case !ok:
		return statusUsage
	case flags.has('l'):
		return sh.print("trap", signalTable())
	case flags.has('p') || len(args) == 0:
		return sh.printTraps(args)
	}
	action, specs := args[0], args[1:]
	if _, isSignal := signals.Parse(action); isSignal && (len(args) == 1 || strings.Trim(action, "0123456789") == "") {
		action, specs = "-", args
	} else if len(args) == 1 {
		return sh.usage("trap")
	}
	status := 0
	for _, spec := range specs {
		if s, ok := signals.Parse(spec); ok {
			sh.parentTraps = nil
			sh.setTrap(s, action)
		} else {
			status = sh.failf(1, "trap: %s: invalid signal specification", spec)
		}
	}
	return status
}

func (sh *shell) printTraps(specs []string) (status int) {
	traps := sh.traps
	if sh.parentTraps != nil {
		traps = sh.parentTraps
	}
	var wanted []signals.Signal
	for _, spec := range specs {
		if s, ok := signals.Parse(spec); ok {
			wanted = append(wanted, s)
		} else {
			status = sh.failf(1, "trap: %s: invalid signal specification", spec)
		}
	}
	if len(specs) == 0 {
		wanted = slices.Sorted(maps.Keys(traps))
	}
	var out strings.Builder
	for _, s := range wanted {
		if action, ok := traps[s]; ok {
			name := s.Error()
			if sh.option(optPosix) {
				name = s.Name()
			}
			fmt.Fprintf(&out, "trap -- %s %s\n", escape.Single(action), name)
		}
	}
	return max(status, sh.print("trap", out.String()))
}

func signalTable() string {
	var out strings.Builder
	column := 0
	for s := signals.Signal(1); s <= signals.RTMax; s++ {
		if s.Name() != "" {
			column++
			fmt.Fprintf(&out, "%2d) %s%c", int(s), s.Error(), "\n\t\t\t\t"[column%5])
		}
	}
	return out.String() + "\n"
}
