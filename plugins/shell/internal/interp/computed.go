package interp

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

func defineComputed(table *vars.Table) {
	for attributes, names := range map[vars.Attribute]string{
		0:                            "_ BASH_ARGV0 BASH_COMMAND BASH_SUBSHELL EPOCHREALTIME EPOCHSECONDS LINENO",
		vars.Integer:                 "BASHPID RANDOM SECONDS SRANDOM",
		vars.ReadOnly:                "BASHOPTS SHELLOPTS",
		vars.Integer | vars.ReadOnly: "PPID",
		vars.Indexed:                 "BASH_LINENO BASH_SOURCE DIRSTACK FUNCNAME PIPESTATUS",
		vars.Associative:             "BASH_ALIASES BASH_CMDS",
	} {
		for name := range strings.FieldsSeq(names) {
			table.Edit(name).Attributes = attributes | vars.Computed
		}
	}
}

// computed returns a variable such as RANDOM as it is at this moment.
func (sh *shell) computed(name string, stored *vars.Variable) *vars.Variable {
	v := &vars.Variable{Attributes: stored.Attributes &^ vars.Computed, Assigned: true}
	switch name {
	case "BASH_ALIASES":
		for alias, text := range sh.aliases.entries {
			v.Map.Set(alias, text)
		}
	case "BASH_CMDS":
		for program, known := range sh.hashed.entries {
			v.Map.Set(program, known.path)
		}
	default:
		if v.Is(vars.Indexed) {
			v.List = vars.NewList(sh.computedList(name))
			v.Assigned = name != "FUNCNAME" || v.Len() > 0
		} else {
			v.Text = sh.computedText(name)
		}
	}
	return v
}

func (sh *shell) computedList(name string) (values []string) {
	switch name {
	case "PIPESTATUS":
		for _, status := range sh.pipeStatus {
			values = append(values, strconv.Itoa(status))
		}
	case "DIRSTACK":
		values = sh.directories()
	case "FUNCNAME":
		if sh.localScope > 0 {
			values, _, _ = sh.callStack()
		}
	case "BASH_SOURCE":
		_, values, _ = sh.callStack()
	case "BASH_LINENO":
		_, _, values = sh.callStack()
	}
	return values
}

func (sh *shell) computedText(name string) string {
	var n int
	switch name {
	case "_":
		return sh.lastArgument
	case "BASH_ARGV0":
		return sh.name
	case "BASH_COMMAND":
		if sh.command == nil {
			return ""
		}
		return sh.command.Head()
	case "BASHOPTS", "SHELLOPTS":
		return sh.optionList(name == "SHELLOPTS")
	case "EPOCHREALTIME":
		now := time.Now()
		return fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000)
	case "EPOCHSECONDS":
		n = int(time.Now().Unix())
	case "BASH_SUBSHELL":
		n = sh.subshells
	case "BASHPID":
		n = sh.signallable().pid
	case "PPID":
		n = sh.parentPID
	case "LINENO":
		n = sh.line
	case "SECONDS":
		n = int(time.Since(sh.started) / time.Second)
	case "RANDOM":
		n = sh.random.next()
	case "SRANDOM":
		n = int(rand.Uint32())
	}
	return strconv.Itoa(n)
}

// setComputed takes an assignment to a computed variable. Most ignore it.
func (sh *shell) setComputed(ref vars.Ref, value string) {
	switch ref.Name {
	case "RANDOM":
		sh.random = randomState{seeded: true, seed: uint32(sh.evaluate(value))}
	case "SECONDS":
		sh.started = time.Now().Add(-time.Duration(sh.evaluate(value)) * time.Second)
	case "BASH_ARGV0":
		sh.name = value
	case "BASH_ALIASES":
		sh.aliases.edit()[ref.Key] = value
	}
}

// randomState gives bash's own series after RANDOM=seed, which is Park and Miller's generator.
type randomState struct {
	seeded bool
	seed   uint32
	last   int
}

func (r *randomState) next() int {
	if !r.seeded {
		return rand.IntN(1 << 15)
	}
	for last := r.last; r.last == last; {
		if r.seed == 0 {
			r.seed = 123459876
		}
		r.seed = uint32(uint64(r.seed) * 16807 % (1<<31 - 1))
		r.last = int(r.seed>>16^r.seed) & (1<<15 - 1)
	}
	return r.last
}
