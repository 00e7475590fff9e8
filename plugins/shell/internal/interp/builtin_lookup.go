package interp

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

// meaning is one thing that a command's name can stand for.
type meaning struct {
	// kind is what `type -t` prints, word what `command -v` does, and sentence what `type` does.
	kind, word, sentence string
}

// meanings returns what a name stands for, in order of precedence. Unless all is set it has at most one file.
func (sh *shell) meanings(name, searchPath string, all bool) (found []meaning) {
	if text, ok := sh.aliases.get(name); ok && sh.option(optExpandAliases) {
		found = append(found, meaning{"alias", "alias " + name + "=" + escape.Single(text), "aliased to `" + text + "'"})
	}
	if slices.Contains(syntax.Keywords(), name) {
		found = append(found, meaning{"keyword", name, "a shell keyword"})
	}
	if f, ok := sh.functions.get(name); ok {
		found = append(found, meaning{"function", name, "a function\n" + f.String()})
	}
	if b, ok := sh.builtin(name); ok && b.special && sh.option(optPosix) {
		found = append(found, meaning{"builtin", name, "a special shell builtin"})
	} else if ok {
		found = append(found, meaning{"builtin", name, "a shell builtin"})
	}
	s := sh.system()
	switch known, hashed := sh.hashed.get(name); {
	case strings.Contains(name, "/"):
		if s.isExecutable(name) {
			found = append(found, meaning{"file", name, name})
		}
	case hashed && !all && known.searchPath == searchPath:
		sh.locate(name, searchPath)
		found = append(found, meaning{"file", known.path, "hashed (" + known.path + ")"})
	case !all:
		if file, ok := s.search(name, searchPath); ok {
			found = append(found, meaning{"file", file, file})
		}
	default:
		s.candidates(name, searchPath, func(file string, executable bool) bool {
			if executable {
				found = append(found, meaning{"file", file, file})
			}
			return true
		})
	}
	return found
}

func builtinType(sh *shell, argv []string) (status int) {
	flags, names, ok := sh.parseFlags(argv, "afptP")
	if !ok {
		return statusUsage
	}
	style := flags.last("ptP")
	for _, name := range names {
		found := slices.DeleteFunc(sh.meanings(name, sh.text("PATH"), flags.has('a')), func(m meaning) bool {
			return flags.has('P') && m.kind != "file" || flags.has('f') && m.kind == "function"
		})
		if len(found) == 0 {
			if status = 1; style == 0 {
				sh.errorf("type: %s: not found", name)
			}
		} else if !flags.has('a') {
			found = found[:1]
		}
		for _, m := range found {
			switch {
			case style == 't':
				sh.print("type", m.kind+"\n")
			case style == 0:
				sh.print("type", name+" is "+m.sentence+"\n")
			case m.kind == "file":
				sh.print("type", m.word+"\n")
			}
		}
	}
	return status
}

func builtinCommand(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "pvV")
	if !ok {
		return statusUsage
	}
	if len(args) == 0 {
		return 0
	}
	searchPath := sh.text("PATH")
	if flags.has('p') {
		searchPath = "/bin:/usr/bin"
	}
	if style := flags.last("vV"); style != 0 {
		return sh.describeCommands(args, searchPath, style == 'V')
	}
	if b, ok := sh.builtin(args[0]); ok {
		return sh.runWithin(b, args)
	}
	return sh.runProgram(args, searchPath)
}

// runWithin runs a builtin that another one names.
func (sh *shell) runWithin(b builtin, argv []string) int {
	sh.descend()
	status := sh.runBuiltin(b, argv)
	sh.depth--
	return status
}

func (sh *shell) describeCommands(names []string, searchPath string, verbose bool) int {
	status := 1
	for _, name := range names {
		switch found := sh.meanings(name, searchPath, false); {
		case len(found) > 0 && verbose:
			status = sh.print("command", name+" is "+found[0].sentence+"\n")
		case len(found) > 0:
			status = sh.print("command", found[0].word+"\n")
		case verbose:
			sh.errorf("command: %s: not found", name)
		}
	}
	return status
}

func builtinBuiltin(sh *shell, argv []string) int {
	args := withoutDashes(argv[1:])
	if len(args) == 0 {
		return 0
	}
	b, ok := sh.builtin(args[0])
	if !ok {
		return sh.failf(1, "builtin: %s: not a shell builtin", args[0])
	}
	return sh.runWithin(b, args)
}

func builtinEnable(sh *shell, argv []string) (status int) {
	flags, names, ok := sh.parseFlags(argv, "anp")
	if !ok {
		return statusUsage
	}
	for _, name := range names {
		if _, ok := sh.machine.builtins[name]; ok {
			sh.disabled.edit()[name] = flags.has('n')
		} else {
			status = sh.failf(1, "enable: %s: not a shell builtin", name)
		}
	}
	for _, name := range sh.machine.Builtins() {
		if off := sh.disabled.entries[name]; len(names) == 0 && (flags.has('a') || off == flags.has('n')) {
			sh.print("enable", "enable "+strings.Repeat("-n ", oneIf(off))+name+"\n")
		}
	}
	return status
}

func builtinHelp(sh *shell, argv []string) (status int) {
	_, names, ok := sh.parseFlags(argv, "dms")
	if !ok {
		return statusUsage
	}
	if len(names) == 0 {
		return sh.print("help", "Builtins: "+strings.Join(sh.machine.Builtins(), " ")+
			"\nPrograms: "+strings.Join(sh.machine.Programs(), " ")+"\nRun NAME --help for any of them.\n")
	}
	for _, name := range names {
		if b, ok := sh.machine.builtins[name]; ok {
			sh.print("help", name+": "+name+" "+b.usage+"\n")
		} else {
			status = sh.failf(1, "help: no help topics match `%s'", name)
		}
	}
	return status
}
