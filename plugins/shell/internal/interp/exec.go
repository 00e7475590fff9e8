package interp

import (
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

func (sh *shell) runList(list syntax.List) {
	for _, stmt := range list {
		if sh.run(stmt); sh.flow != flowOn {
			return
		}
	}
}

// run runs one command and leaves its status in sh.status.
func (sh *shell) run(stmt *syntax.Stmt) {
	if sh.poll(); sh.option(optNoexec) {
		return
	}
	sh.descend()
	sh.line = stmt.Line
	substitutions := len(sh.substitutions)
	if simple, ok := stmt.Command.(*syntax.Simple); ok {
		sh.checked(stmt, func() { sh.status = sh.runSimple(simple, stmt.Redirects) })
	} else if stmt.Redirects != nil {
		sh.runRedirected(stmt)
	} else {
		sh.runCompound(stmt)
	}
	if len(sh.substitutions) > substitutions {
		sh.closeSubstitutions(substitutions)
	}
	if sh.process.pending.Load() != 0 {
		sh.checkSignals()
	}
	sh.depth--
}

// checked runs a command that has a status of its own, between the DEBUG trap and the check for failure.
func (sh *shell) checked(stmt *syntax.Stmt, body func()) {
	if sh.announce(stmt); sh.flow != flowOn {
		return
	}
	trapped := sh.traps != nil && sh.hasTrap(signals.Err)
	body()
	sh.pipeStatus = append(sh.pipeStatus[:0], sh.status)
	if sh.status != 0 {
		sh.checkFailure(stmt, trapped)
	}
}

// announce makes stmt the current command, for the DEBUG trap.
func (sh *shell) announce(stmt *syntax.Stmt) {
	if !sh.trap.running {
		sh.command = stmt
	}
	if sh.traps != nil && stmt != sh.announced {
		sh.runEventTrap(signals.Debug)
	}
}

// checkFailure applies the ERR trap, if it was set before the command began, and `set -e`.
func (sh *shell) checkFailure(stmt *syntax.Stmt, trapped bool) {
	if sh.status == 0 || sh.tested > 0 || stmt == sh.excused || sh.flow != flowOn {
		return
	}
	if sh.poll(); trapped {
		sh.line = stmt.Line
		sh.runEventTrap(signals.Err)
	}
	if sh.option(optErrexit) && sh.flow == flowOn {
		sh.exit(sh.status)
	}
}

func (sh *shell) runRedirected(stmt *syntax.Stmt) {
	var undo redirections
	defer sh.restore(&undo)
	if sh.redirect(stmt.Redirects, &undo) {
		sh.runCompound(stmt)
		return
	}
	sh.status = 1
	sh.checkFailure(stmt, true)
}

func (sh *shell) runCompound(stmt *syntax.Stmt) {
	switch c := stmt.Command.(type) {
	case *syntax.AndOr:
		sh.runAndOr(c)
	case *syntax.Pipeline:
		sh.runPipeline(stmt, c)
	case *syntax.Background:
		sh.startJob(c.Stmt, nil)
	case *syntax.Coprocess:
		sh.startCoprocess(c)
	case *syntax.Group:
		sh.runList(c.Body)
	case *syntax.Subshell:
		sh.status = sh.subshell(func(child *shell) {
			child.loops, child.jobs = 0, nil
			child.runList(c.Body)
		})
		if sh.pipeStatus = append(sh.pipeStatus[:0], sh.status); !sh.trap.running {
			sh.command = stmt
		}
		sh.checkFailure(stmt, true)
	case *syntax.If:
		sh.runIf(c)
	case *syntax.While:
		sh.runWhile(c)
	case *syntax.For:
		sh.runFor(stmt, c)
	case *syntax.ArithmeticFor:
		sh.runArithmeticFor(stmt, c)
	case *syntax.Case:
		sh.runCase(stmt, c)
	case *syntax.Function:
		sh.status = sh.define(c)
	case *syntax.Arithmetic:
		sh.checked(stmt, func() {
			value, ok := sh.arithmeticCommand(c.Expression)
			sh.status = statusOf(ok && value != 0)
		})
	case *syntax.Test:
		sh.checked(stmt, func() { sh.status = sh.conditional(c) })
	}
}

func (sh *shell) runAndOr(c *syntax.AndOr) {
	last := len(c.Stmts) - 1
	for i, stmt := range c.Stmts {
		switch {
		case sh.flow != flowOn:
			return
		case i > 0 && c.Or[i] == (sh.status == 0):
		case i == last:
			sh.run(stmt)
		default:
			sh.tested++
			sh.run(stmt)
			sh.tested--
		}
	}
}

// succeeds runs the condition of an if or a loop.
func (sh *shell) succeeds(condition syntax.List) bool {
	sh.tested++
	sh.runList(condition)
	sh.tested--
	return sh.status == 0
}

func (sh *shell) runIf(c *syntax.If) {
	for _, branch := range c.Branches {
		if taken := sh.succeeds(branch.Condition); sh.flow != flowOn {
			return
		} else if taken {
			sh.runList(branch.Body)
			return
		}
	}
	if sh.runList(c.Else); c.Else == nil {
		sh.status = 0
	}
}

func (sh *shell) runCase(stmt *syntax.Stmt, c *syntax.Case) {
	if sh.announce(stmt); sh.option(optXtrace) {
		sh.trace("case " + c.Word.Raw + " in")
	}
	subject, status, fallThrough := sh.expandString(c.Word), 0, false
	for i := range c.Items {
		item := &c.Items[i]
		if !fallThrough && !sh.matchesAny(subject, item.Patterns) {
			continue
		}
		if sh.runList(item.Body); item.Body != nil {
			status = sh.status
		}
		if item.End == ";;" || sh.flow != flowOn {
			break
		}
		fallThrough = item.End == ";&"
	}
	sh.status = status
}

func (sh *shell) matchesAny(subject string, patterns []*syntax.Word) bool {
	for _, word := range patterns {
		if sh.matchesWord(subject, word, sh.option(optExtglob)) {
			return true
		}
	}
	return false
}
