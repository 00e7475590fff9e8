package interp

import (
	"errors"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/arith"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// newShell returns a fresh shell, which must be run by live. Its variables are base with env over them.
func (s *system) newShell(base *vars.Table, env []string) *shell {
	sh := &shell{process: &process{pid: s.machine.nextPID(), parent: s.ctx}, fds: s.fds.Clone(), vars: base.Overlay()}
	sh.ctx = s.machine.register(sh.process)
	sh.inherited = inherited{
		machine: s.machine, files: s.files, dir: s.files.Dir(), umask: s.umask, options: defaultOptions, name: "bash",
		pid: sh.process.pid, parentPID: s.pid, depth: s.depth, started: time.Now(), lastArgument: "bash",
		stdin: s.fds.Get(0),
	}
	sh.arith = arith.Evaluator{Variables: arithVariables{sh}}
	importEnvironment(&sh.vars, env)
	for _, entry := range env {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "PWD":
			if resolved, err := s.files.Realpath(value); err == nil && path.IsAbs(value) && resolved == sh.dir {
				sh.dir = path.Clean(value)
			}
		case name == "OLDPWD":
			if !sh.unaryTest("-d", value) {
				sh.vars.Edit(name).CopyFrom(&vars.Variable{Attributes: vars.Exported})
			}
		case name == "SHELLOPTS" || name == "BASHOPTS":
			for option := range strings.SplitSeq(value, ":") {
				sh.setOption(findOption(option, ^options(0)), true)
			}
		case strings.HasPrefix(name, exportedPrefix) && strings.HasSuffix(name, exportedSuffix):
			sh.importFunction(name[len(exportedPrefix):len(name)-len(exportedSuffix)], value)
		}
	}
	importEnvironment(&sh.vars, []string{"PWD=" + sh.dir})
	return sh
}

func importEnvironment(table *vars.Table, env []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "IFS" || name == "OPTIND" || name == "_" || strings.HasPrefix(name, exportedPrefix):
		case table.Get(name).Is(vars.Computed | vars.ReadOnly):
			table.Edit(name).Attributes |= vars.Exported
		default:
			*table.Edit(name) = vars.Variable{Attributes: vars.Exported, Assigned: true, Text: value}
		}
	}
}

// runShell is the programs bash and sh.
func runShell(s *system, argv []string) int {
	if !s.machine.admit() {
		return statusCannotRun
	}
	defer s.machine.dismiss()
	level, _ := s.LookupEnv("SHLVL")
	n, _ := strconv.Atoi(level)
	sh := s.newShell(&s.machine.variables, append(s.Environ(), "SHLVL="+strconv.Itoa(n+1)))
	sh.name, sh.lastArgument = argv[0], argv[0]
	if s.shell != nil {
		sh.limits = s.shell.limits
		sh.inheritIgnored(s.shell)
	}
	// Scripts for sh expect echo to read escapes, as dash's does.
	if path.Base(argv[0]) == "sh" {
		sh.options |= optXpgEcho | optExpandAliases
	}
	return sh.live(func() { sh.runCommandLine(argv[1:]) })
}

const shellHelp = `Usage: bash [OPTION]... [SCRIPT [ARGUMENT]...]
Run a script, a command line or standard input in a new shell.

  -c COMMANDS [NAME [ARGUMENT]...]  run COMMANDS, with NAME as $0
  -s                                read commands from standard input
  -n                                only check the syntax
  -o OPTION, -O OPTION              set an option of set or of shopt; + unsets it
  -l, --login, --norc, --noprofile  accepted; no start-up file is ever read
  --posix                           follow POSIX where bash otherwise differs
Any single-letter option of set is accepted too.
`

func (sh *shell) runCommandLine(args []string) {
	for ; len(args) > 0 && len(args[0]) > 2 && strings.HasPrefix(args[0], "--"); args = args[1:] {
		switch args[0] {
		case "--login", "--norc", "--noprofile", "--noediting":
		case "--posix", "--verbose":
			sh.setOption(findOption(args[0][2:], setOptions), true)
		case "--rcfile", "--init-file":
			args = args[min(1, len(args)-1):]
		case "--help":
			sh.exit(sh.print("bash", shellHelp))
		case "--version":
			sh.exit(sh.print("bash", "GNU bash, version "+sh.text("BASH_VERSION")+" (as imitated by Bulkhead)\n"))
		default:
			sh.exit(sh.failf(statusUsage, "%s: invalid option", args[0]))
		}
	}
	args, _, ok := sh.applyOptions("", args)
	switch {
	case !ok:
		sh.status = statusUsage
	case sh.mode == 'c' && len(args) == 0:
		sh.status = sh.failf(statusUsage, "-c: option requires an argument")
	case sh.mode == 'c':
		if len(args) > 1 {
			sh.name, sh.params = args[1], args[2:]
		}
		sh.set("BASH_EXECUTION_STRING", args[0])
		sh.runSource(args[0], 1, "-c")
	case sh.mode == 's' || len(args) == 0:
		sh.mode, sh.params = 's', args
		sh.runInput()
	default:
		sh.runFile(args[0], args[1:])
	}
}

func (sh *shell) runFile(name string, args []string) {
	s := sh.system()
	source, err := s.readFile(name)
	if errors.Is(err, syscall.ENOENT) && !strings.Contains(name, "/") {
		if found, ok := s.locate(name); ok {
			source, err = s.readFile(found)
		}
	}
	switch {
	case errors.Is(err, syscall.ENOENT):
		sh.status = sh.failf(statusNotFound, "%s: %s", name, reason(err))
	case err != nil:
		sh.status = sh.failf(statusCannotRun, "%s: %s", name, reason(err))
	case isBinary(source):
		sh.status = sh.failf(statusCannotRun, "%s: cannot execute binary file", name)
	default:
		sh.name, sh.file, sh.params = name, name, args
		sh.runScript(source)
	}
}

// runInput runs standard input. It takes no more than each command needs, since the command may read what follows.
func (sh *shell) runInput() {
	// Each further line means parsing the command again, so a long one is read in ever larger steps.
	const exactLines = 64
	for line, ended := 1, false; !ended; {
		var text []byte
		lines := 0
		for wanted := 1; !ended; lines++ {
			if lines == wanted {
				if source, _ := scriptText(string(text)); syntax.Complete(source) {
					break
				}
				wanted += 1 + lines/exactLines*exactLines
			}
			var err error
			text, err = sh.fds.At(0).ReadUntil(sh.ctx, text, '\n', noLimit)
			ended = err != nil
		}
		source, _ := scriptText(string(text))
		if trimmed := strings.TrimSpace(source); trimmed != "" && (trimmed[0] != '#' || lines > 1) {
			ended = !sh.runSource(source, line, "") || ended
		}
		line += lines
	}
}
