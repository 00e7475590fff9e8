package interp

import (
	"slices"
	"strings"
)

// options has a bit for each option of `set` and `shopt` that is on.
type options uint64

// The options of `set`, then those of `shopt` that do something here.
const (
	optAllexport options = 1 << iota
	optBraceexpand
	optEmacs
	optErrexit
	optErrtrace
	optFunctrace
	optHashall
	optHistexpand
	optHistory
	optIgnoreeof
	optInteractiveComments
	optKeyword
	optMonitor
	optNoclobber
	optNoexec
	optNoglob
	optNolog
	optNotify
	optNounset
	optOnecmd
	optPhysical
	optPipefail
	optPosix
	optPrivileged
	optVerbose
	optVi
	optXtrace

	optDotglob
	optExpandAliases
	optExtdebug
	optExtglob
	optFailglob
	optGlobskipdots
	optGlobstar
	optInheritErrexit
	optLastpipe
	optLocalvarInherit
	optNocaseglob
	optNocasematch
	optNullglob
	optPatsubReplacement
	optShiftVerbose
	optSourcepath
	optXpgEcho

	// optInteractive only shows in $-.
	optInteractive

	setOptions     = optDotglob - 1
	shoptOptions   = (optInteractive - 1) &^ setOptions
	defaultOptions = optBraceexpand | optHashall | optInteractiveComments | optGlobskipdots | optPatsubReplacement |
		optSourcepath
)

// optionNames is in the order of the bits.
var optionNames = [...]string{
	"allexport", "braceexpand", "emacs", "errexit", "errtrace", "functrace", "hashall", "histexpand", "history",
	"ignoreeof", "interactive-comments", "keyword", "monitor", "noclobber", "noexec", "noglob", "nolog", "notify",
	"nounset", "onecmd", "physical", "pipefail", "posix", "privileged", "verbose", "vi", "xtrace",
	"dotglob", "expand_aliases", "extdebug", "extglob", "failglob", "globskipdots", "globstar", "inherit_errexit",
	"lastpipe", "localvar_inherit", "nocaseglob", "nocasematch", "nullglob", "patsub_replacement", "shift_verbose",
	"sourcepath", "xpg_echo",
}

// optionLetters is in the order of $-.
var optionLetters = [...]struct {
	letter byte
	option options
}{
	{'a', optAllexport}, {'b', optNotify}, {'e', optErrexit}, {'f', optNoglob}, {'h', optHashall}, {'i', optInteractive},
	{'k', optKeyword}, {'m', optMonitor}, {'n', optNoexec}, {'p', optPrivileged}, {'t', optOnecmd}, {'u', optNounset},
	{'v', optVerbose}, {'x', optXtrace}, {'B', optBraceexpand}, {'C', optNoclobber}, {'E', optErrtrace},
	{'H', optHistexpand}, {'P', optPhysical}, {'T', optFunctrace},
}

// The options of `shopt` that are remembered and change nothing, most being for a terminal.
const (
	inertOn = "checkwinsize cmdhist complete_fullquote extquote force_fignore globasciiranges hostcomplete " +
		"interactive_comments progcomp promptvars"
	inertOff = "assoc_expand_once autocd cdable_vars cdspell checkhash checkjobs compat31 compat32 compat40 compat41 " +
		"compat42 compat43 compat44 direxpand dirspell execfail gnu_errfmt histappend histreedit histverify huponexit " +
		"lithist localvar_unset login_shell mailwarn no_empty_cmd_completion noexpand_translation progcomp_alias " +
		"restricted_shell varredir_close"
)

func (sh *shell) option(option options) bool { return sh.options&option != 0 }

// findOption returns the option of that name among some, or zero.
func findOption(name string, among options) options {
	if i := slices.Index(optionNames[:], name); i >= 0 {
		return 1 << i & among
	}
	return 0
}

func (sh *shell) setOption(option options, on bool) {
	switch {
	case !on:
		sh.options &^= option
	case option == optVi || option == optEmacs:
		sh.options = sh.options&^(optVi|optEmacs) | option
	case option == optPosix:
		sh.options |= option | optExpandAliases | optInheritErrexit
	case option == optExtdebug:
		sh.options |= option | optFunctrace | optErrtrace
	default:
		sh.options |= option
	}
}

// setting is the state of an option of `set` or `shopt`.
type setting struct {
	name string
	on   bool
}

// settings lists the options of `set`, or else those of `shopt`, by name.
func (sh *shell) settings(ofSet bool) (all []setting) {
	for i, name := range optionNames {
		if option := options(1) << i; (option&setOptions != 0) == ofSet {
			all = append(all, setting{name, sh.option(option)})
		}
	}
	if !ofSet {
		usuallyOn := strings.Fields(inertOn)
		for i, name := range append(usuallyOn, strings.Fields(inertOff)...) {
			on, changed := sh.inert[name]
			all = append(all, setting{name, on || !changed && i < len(usuallyOn)})
		}
		slices.SortFunc(all, func(a, b setting) int { return strings.Compare(a.name, b.name) })
	}
	return all
}

// optionList is SHELLOPTS or BASHOPTS.
func (sh *shell) optionList(ofSet bool) string {
	var names []string
	for _, s := range sh.settings(ofSet) {
		if s.on {
			names = append(names, s.name)
		}
	}
	return strings.Join(names, ":")
}

// flags is $-.
func (sh *shell) flags() string {
	var letters []byte
	for _, entry := range optionLetters {
		if sh.option(entry.option) {
			letters = append(letters, entry.letter)
		}
	}
	if sh.mode != 0 {
		letters = append(letters, sh.mode)
	}
	return string(letters)
}
