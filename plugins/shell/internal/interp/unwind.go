package interp

import (
	"context"
	"errors"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
)

// These are thrown by panic.
type (
	// exited ends the shell with its status, after its EXIT trap.
	exited struct{}
	// aborted drops the rest of the command line. It ends a subshell.
	aborted struct{}
	// killed ends a shell whose context has ended.
	killed struct{}
)

// flow says why the commands of a list are being skipped.
type flow uint8

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowReturn
)

// maxDepth bounds the commands and expansions in progress, so that endless recursion can't exhaust Go's stack.
const maxDepth = 20000

// descend counts one more level of what may recur. The caller takes it off again.
func (sh *shell) descend() {
	if sh.depth++; sh.depth > maxDepth {
		sh.exit(sh.failf(1, "maximum nesting level exceeded (%d levels)", maxDepth))
	}
}

func (sh *shell) exit(status int) {
	sh.status = status
	panic(exited{})
}

// abortf reports an error that drops the rest of the command line.
func (sh *shell) abortf(format string, args ...any) {
	sh.status = sh.failf(1, format, args...)
	if sh.option(optPosix) || sh.option(optErrexit) && sh.tested == 0 {
		sh.exit(1)
	}
	sh.aborting = true
	panic(aborted{})
}

// fatalf reports an error that ends the shell.
func (sh *shell) fatalf(format string, args ...any) {
	status := 1
	if sh.mode == 'c' && !sh.inSubshell() && !sh.option(optErrexit) {
		status = statusNotFound
	}
	sh.exit(sh.failf(status, format, args...))
}

// poll ends a shell that has been killed or cancelled. Every loop that a guest can prolong calls it.
func (sh *shell) poll() {
	if sh.ended() {
		panic(killed{})
	}
}

// ended asks the outer contexts too. An end reaches the inner ones one by one, and a read that failed for it can return
// first, which the script must not take for the end of its input.
func (sh *shell) ended() bool {
	return sh.ctx.Err() != nil || sh.machine.ctx.Err() != nil || sh.machine.exec.Err() != nil
}

// stopAbort runs body, and stops an abort from going further.
func (sh *shell) stopAbort(body func()) {
	depth, loops, tested, substitutions, finished := sh.depth, sh.loops, sh.tested, len(sh.substitutions), false
	defer func() {
		if finished {
			return
		}
		// Catching only to throw again would cost time in proportion to the stack, at each level of it.
		if sh.depth, sh.loops, sh.tested = depth, loops, tested; sh.aborting {
			_, sh.aborting = recover(), false
			sh.closeSubstitutions(substitutions)
		}
	}()
	body()
	finished = true
}

// signallable returns the shell's process, which from then on can be sent signals.
func (sh *shell) signallable() *process {
	if sh.process.cancel == nil {
		sh.ctx = sh.machine.register(sh.process)
	}
	return sh.process
}

// live is the life of a process: it runs body and the EXIT trap, closes the descriptors, and returns the status.
func (sh *shell) live(body func()) int {
	sh.contain(func() {
		body()
		sh.checkSignals()
	})
	if cause, ok := errors.AsType[signals.Signal](context.Cause(sh.ctx)); ok {
		sh.process.killedBy = cause
		if sh.status = cause.Status(); cause != signals.Kill {
			sh.ctx = signals.Aftermath(sh.process.parent)
		}
	}
	if action, ok := sh.traps[signals.Exit]; ok && !sh.ended() {
		sh.flow, sh.line = flowOn, 1
		sh.contain(func() { sh.runTrap(action) })
	}
	sh.fds.Close()
	sh.machine.unregister(sh.process)
	return sh.status
}

// contain stops everything that body throws. A bug of ours fails this one process.
func (sh *shell) contain(body func()) {
	depth := sh.depth
	defer func() {
		sh.depth, sh.aborting, sh.exiting = depth, false, false
		switch thrown := recover().(type) {
		case nil, exited, aborted:
		case killed:
			sh.status = signals.Kill.Status()
		default:
			sh.status = sh.failf(statusCrashed, "internal error: %v", thrown)
		}
	}()
	body()
}
