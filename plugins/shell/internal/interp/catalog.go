// Package interp runs bash. Every process that bash would start is a goroutine or a plain call here, and every effect
// goes through a confined file system or the caller's streams.
//
// A command's failure is a status. What bash does by jumping out of a command, such as exit or an error in an
// expansion, is a panic with one of the types in unwind.go, which never leaves the package.
package interp

import (
	"maps"
	"slices"
	"strconv"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Interpreter holds what all execs of a backend share. It never changes once it is in use.
type Interpreter struct {
	builtins map[string]builtin
	programs map[string]program
	// forbidden holds the builtins and programs that the policy rules out.
	forbidden map[string]bool
	// variables are those that every shell starts with.
	variables vars.Table
	// usual is variables with the environment that a guest has unless its request says otherwise.
	usual vars.Table
}

// program is something in /usr/bin. It runs with the streams and environment of the system.
type program func(s *system, argv []string) int

// New returns an interpreter whose programs are bash, sh and the commands. Of two with one name, the later counts.
func New(commands []command.Command) *Interpreter {
	in := &Interpreter{builtins: builtins(), programs: map[string]program{"bash": runShell, "sh": runShell}}
	for _, name := range [...]string{"[", "echo", "false", "kill", "printf", "pwd", "test", "true"} {
		in.programs[name] = builtinProgram(in.builtins[name].run)
	}
	for i := range commands {
		in.programs[commands[i].Name] = commandProgram(&commands[i])
	}
	defineVariables(&in.variables)
	defineVariables(&in.usual)
	importEnvironment(&in.usual, []string{
		"PATH=" + defaultPath, "HOME=" + sdk.HomeDir, "USER=" + identity.User, "LOGNAME=" + identity.User,
		"SHELL=/bin/bash", "LANG=C.UTF-8", "SHLVL=1",
	})
	return in
}

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// Programs returns the sorted names of the programs that may run.
func (in *Interpreter) Programs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in.programs)), func(name string) bool { return in.forbidden[name] })
}

// Builtins returns the sorted names of the builtins.
func (in *Interpreter) Builtins() []string { return slices.Sorted(maps.Keys(in.builtins)) }

// Forbid makes the builtin or program of that name fail with status 126, however it is reached.
func (in *Interpreter) Forbid(name string) {
	if in.forbidden == nil {
		in.forbidden = map[string]bool{}
	}
	in.forbidden[name] = true
	if b, ok := in.builtins[name]; ok {
		b.run = func(sh *shell, _ []string) int { return sh.failf(statusCannotRun, "%s: %s", name, errForbidden) }
		in.builtins[name] = b
	}
}

func defineVariables(table *vars.Table) {
	define := func(name, value string, attributes vars.Attribute) {
		*table.Edit(name) = vars.Variable{Attributes: attributes, Assigned: true, Text: value}
	}
	for name, value := range map[string]string{
		"BASH": "/bin/bash", "BASH_VERSION": "5.2.15(1)-release", "HOSTNAME": identity.Host, "HOSTTYPE": "x86_64",
		"MACHTYPE": "x86_64-pc-linux-gnu", "OSTYPE": "linux-gnu", "IFS": defaultIFS, "OPTERR": "1", "PS4": "+ ",
		"PATH": defaultPath, "SHELL": "/bin/bash", "TERM": "dumb",
	} {
		define(name, value, 0)
	}
	define("OPTIND", "1", vars.Integer)
	define("UID", strconv.Itoa(identity.ID), vars.Integer|vars.ReadOnly)
	define("EUID", strconv.Itoa(identity.ID), vars.Integer|vars.ReadOnly)
	table.Edit("OLDPWD").Attributes = vars.Exported
	*table.Edit("GROUPS") = *arrayOf([]string{strconv.Itoa(identity.ID)})
	*table.Edit("BASH_VERSINFO") = *arrayOf([]string{"5", "2", "15", "1", "release", "x86_64-pc-linux-gnu"})
	table.Edit("BASH_VERSINFO").Attributes |= vars.ReadOnly
	defineComputed(table)
}
