package interp

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

// leavesLoop takes in any break or continue, and reports whether the loop must end.
func (sh *shell) leavesLoop() bool {
	if sh.flow == flowOn || sh.flow == flowReturn {
		return sh.flow == flowReturn
	}
	if sh.flowLevels--; sh.flowLevels > 0 {
		return true
	}
	broke := sh.flow == flowBreak
	sh.flow = flowOn
	return broke
}

// loop runs body for as long as next says. The status is that of the last pass, or 0.
func (sh *shell) loop(body syntax.List, next func() bool) {
	sh.loops++
	for status := 0; ; {
		more := next()
		if sh.flow != flowOn {
			if sh.leavesLoop() {
				break
			}
			continue
		}
		if !more {
			sh.status = status
			break
		}
		sh.runList(body)
		if status = sh.status; sh.leavesLoop() {
			break
		}
	}
	sh.loops--
}

func (sh *shell) runWhile(c *syntax.While) {
	sh.loop(c.Body, func() bool { return sh.succeeds(c.Condition) != c.Until })
}

func (sh *shell) runFor(stmt *syntax.Stmt, c *syntax.For) {
	if !syntax.IsName(c.Name) {
		sh.status = sh.failf(1, "`%s': not a valid identifier", c.Name)
		return
	}
	words, failed := sh.expandWords(c.Words), false
	if c.Select {
		sh.runSelect(c, words)
		return
	}
	sh.loop(c.Body, func() bool {
		if len(words) == 0 {
			return false
		}
		sh.line = stmt.Line
		if sh.announce(stmt); sh.option(optXtrace) {
			sh.trace(c.Head())
		}
		failed, words = !sh.setLoopVariable(c.Name, words[0]), words[1:]
		return !failed
	})
	if failed {
		sh.status = 1
	}
}

func (sh *shell) runSelect(c *syntax.For, choices []string) {
	showMenu, ended := true, false
	sh.loop(c.Body, func() bool {
		for len(choices) > 0 {
			for i := 0; showMenu && i < len(choices); i++ {
				sh.printError(fmt.Sprintf("%*d) %s\n", len(strconv.Itoa(len(choices))), i+1, choices[i]))
			}
			prompt, set := sh.get("PS3")
			if !set {
				prompt = "#? "
			}
			sh.printError(prompt)
			if ended = builtinRead(sh, []string{"read"}) != 0; ended {
				sh.print("select", "\n")
				break
			}
			reply := sh.text("REPLY")
			if showMenu = reply == ""; !showMenu {
				choice := ""
				if n, _ := strconv.Atoi(strings.TrimSpace(reply)); n >= 1 && n <= len(choices) {
					choice = choices[n-1]
				}
				return sh.set(c.Name, choice)
			}
		}
		return false
	})
	if ended {
		sh.status = 1
	}
}

func (sh *shell) runArithmeticFor(stmt *syntax.Stmt, c *syntax.ArithmeticFor) {
	ok := true
	holds := func(clause *syntax.Word) bool {
		sh.line = stmt.Line
		if sh.announce(stmt); clause.Raw == "" {
			return true
		}
		var value int64
		value, ok = sh.arithmeticCommand(clause)
		return value != 0
	}
	before := c.Init
	sh.loop(c.Body, func() bool {
		holds(before)
		before = c.Step
		return ok && holds(c.Condition)
	})
	if !ok {
		sh.status = 1
	}
}
