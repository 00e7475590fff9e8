package interp

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/signals"
)

const noLimit = math.MaxInt

// builtin is a command that runs in the shell itself. Its name is argv[0].
type builtin struct {
	run   func(sh *shell, argv []string) int
	usage string
	// special marks POSIX's special builtins.
	special bool
}

func builtins() map[string]builtin {
	const (
		declareUsage = "[-aAfFgiIlnprtux] [name[=value] ...]"
		mapfileUsage = "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]"
	)
	succeed := func(*shell, []string) int { return 0 }
	return map[string]builtin{
		".":         {builtinSource, "filename [arguments]", true},
		":":         {succeed, "", true},
		"[":         {builtinTest, "arg... ]", false},
		"alias":     {builtinAlias, "[-p] [name[=value] ... ]", false},
		"bg":        {builtinNoJobControl, "[job_spec ...]", false},
		"break":     {builtinBreak, "[n]", true},
		"builtin":   {builtinBuiltin, "[shell-builtin [arg ...]]", false},
		"caller":    {builtinCaller, "[expr]", false},
		"cd":        {builtinCd, "[-L|-P] [dir]", false},
		"command":   {builtinCommand, "[-pVv] command [arg ...]", false},
		"compgen":   {builtinCompgen, "[-abcdefkv] [-A action] [-W words] [-X filter] [-P prefix] [-S suffix] [word]", false},
		"continue":  {builtinBreak, "[n]", true},
		"declare":   {builtinDeclare, declareUsage, false},
		"dirs":      {builtinDirs, "[-clpv] [+N] [-N]", false},
		"disown":    {builtinDisown, "[-h] [-ar] [jobspec ... | pid ...]", false},
		"echo":      {builtinEcho, "[-neE] [arg ...]", false},
		"enable":    {builtinEnable, "[-anp] [name ...]", false},
		"eval":      {builtinEval, "[arg ...]", true},
		"exec":      {builtinExec, "[-cl] [-a name] [command [argument ...]] [redirection ...]", true},
		"exit":      {builtinExit, "[n]", true},
		"export":    {builtinDeclare, "[-fn] [name[=value] ...] or export -p", true},
		"false":     {func(*shell, []string) int { return 1 }, "", false},
		"fg":        {builtinNoJobControl, "[job_spec]", false},
		"getopts":   {builtinGetopts, "optstring name [arg ...]", false},
		"hash":      {builtinHash, "[-lr] [-p pathname] [-dt] [name ...]", false},
		"help":      {builtinHelp, "[-ds] [name ...]", false},
		"history":   {builtinHistory, "[-c] [n]", false},
		"jobs":      {builtinJobs, "[-lnprs] [jobspec ...]", false},
		"kill":      {builtinKill, "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]", false},
		"let":       {builtinLet, "arg [arg ...]", false},
		"local":     {builtinDeclare, declareUsage, false},
		"mapfile":   {builtinMapfile, mapfileUsage, false},
		"popd":      {builtinPopd, "[-n] [+N | -N]", false},
		"printf":    {builtinPrintf, "[-v var] format [arguments]", false},
		"pushd":     {builtinPushd, "[-n] [+N | -N | dir]", false},
		"pwd":       {builtinPwd, "[-LP]", false},
		"read":      {builtinRead, "[-rs] [-a array] [-d delim] [-n|-N n] [-p prompt] [-t secs] [-u fd] [name ...]", false},
		"readarray": {builtinMapfile, mapfileUsage, false},
		"readonly":  {builtinDeclare, "[-aAf] [name[=value] ...] or readonly -p", true},
		"return":    {builtinReturn, "[n]", true},
		"set":       {builtinSet, "[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]", true},
		"shift":     {builtinShift, "[n]", true},
		"shopt":     {builtinShopt, "[-pqsu] [-o] [optname ...]", false},
		"source":    {builtinSource, "filename [arguments]", true},
		"test":      {builtinTest, "[expr]", false},
		"times":     {builtinTimes, "", true},
		"trap":      {builtinTrap, "[-lp] [[arg] signal_spec ...]", true},
		"true":      {succeed, "", false},
		"type":      {builtinType, "[-afptP] name [name ...]", false},
		"typeset":   {builtinDeclare, declareUsage, false},
		"ulimit":    {builtinUlimit, "[-SHabcdefiklmnpqrstuvxPRT] [limit]", false},
		"umask":     {builtinUmask, "[-p] [-S] [mode]", false},
		"unalias":   {builtinUnalias, "[-a] name [name ...]", false},
		"unset":     {builtinUnset, "[-f] [-v] [-n] [name ...]", true},
		"wait":      {builtinWait, "[-fn] [-p var] [id ...]", false},
	}
}

func (sh *shell) builtin(name string) (builtin, bool) {
	b, ok := sh.machine.builtins[name]
	return b, ok && !sh.disabled.entries[name]
}

func (sh *shell) runBuiltin(b builtin, argv []string) int {
	sh.misused = false
	if len(argv) > 1 && argv[1] == "--help" && !slices.Contains([]string{":", "[", "echo", "false", "test", "true"}, argv[0]) {
		sh.print(argv[0], argv[0]+": "+argv[0]+" "+b.usage+"\n")
		return statusUsage
	}
	return b.run(sh, argv)
}

// print writes a builtin's output and returns its status.
func (sh *shell) print(builtin, text string) int {
	return sh.write(builtin, append(sh.output[:0], text...))
}

// write is print for output that was built on sh.output, which it keeps for the next.
func (sh *shell) write(builtin string, data []byte) int {
	if cap(data) <= 64<<10 {
		sh.output = data
	}
	if len(data) == 0 {
		return 0
	}
	_, err := sh.fds.At(1).Write(sh.ctx, data)
	if err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) {
		sh.signallable().send(signals.Pipe)
	}
	sh.poll()
	return sh.failf(1, "%s: write error: %s", builtin, reason(err))
}

func (sh *shell) usage(name string) int {
	sh.printError(name + ": usage: " + name + " " + sh.machine.builtins[name].usage + "\n")
	sh.misused = true
	return statusUsage
}

// flags are the options that a builtin was given, in order.
type flags []flag

type flag struct {
	letter byte
	value  string
	// plus says that it was written +x.
	plus bool
}

func (f flags) value(letter byte) (string, bool) {
	for _, given := range slices.Backward(f) {
		if given.letter == letter && !given.plus {
			return given.value, true
		}
	}
	return "", false
}

func (f flags) has(letter byte) bool {
	_, ok := f.value(letter)
	return ok
}

// last returns the last of the letters to be given, or zero.
func (f flags) last(letters string) byte {
	for _, given := range slices.Backward(f) {
		if strings.IndexByte(letters, given.letter) >= 0 {
			return given.letter
		}
	}
	return 0
}

// parseFlags reads options as getopts would with the same spec. A spec that starts with '+' allows +x too.
func (sh *shell) parseFlags(argv []string, spec string) (given flags, operands []string, ok bool) {
	spec, allowsPlus := strings.CutPrefix(spec, "+")
	args := argv[1:]
	for len(args) > 0 && len(args[0]) > 1 && (args[0][0] == '-' || args[0][0] == '+' && allowsPlus) {
		word := args[0]
		if args = args[1:]; word == "--" {
			break
		}
		for i := 1; i < len(word); i++ {
			f, at := flag{letter: word[i], plus: word[0] == '+'}, strings.IndexByte(spec, word[i])
			switch {
			case at < 0 || f.letter == ':':
				sh.errorf("%s: %c%c: invalid option", argv[0], word[0], f.letter)
				sh.usage(argv[0])
				return nil, nil, false
			case !strings.HasPrefix(spec[at+1:], ":"):
			case i+1 < len(word):
				f.value, i = word[i+1:], len(word)
			case len(args) > 0:
				f.value, args = args[0], args[1:]
			default:
				sh.errorf("%s: -%c: option requires an argument", argv[0], f.letter)
				sh.usage(argv[0])
				return nil, nil, false
			}
			given = append(given, f)
		}
	}
	return given, args, true
}

func withoutDashes(args []string) []string {
	if len(args) > 0 && args[0] == "--" {
		return args[1:]
	}
	return args
}

func parseInteger(text string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return n, err == nil
}
