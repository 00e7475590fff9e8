package interp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func builtinSet(sh *shell, argv []string) int {
	if len(argv) == 1 {
		return sh.printAll()
	}
	args, dashes, ok := sh.applyOptions("set: ", argv[1:])
	if !ok {
		sh.misused = true
		return statusUsage
	}
	if dashes || len(args) > 0 {
		sh.params = args
	}
	return 0
}

// applyOptions takes the options of `set`, or with no prefix for messages those of bash itself. It returns the
// operands, and whether "--" came before them.
func (sh *shell) applyOptions(prefix string, args []string) (operands []string, dashes, ok bool) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		word, on := args[0], args[0][0] == '-'
		switch args = args[1:]; word {
		case "--":
			return args, true, true
		case "-":
			if prefix != "" {
				sh.setOption(optXtrace|optVerbose, false)
			}
			return args, false, true
		}
		for _, letter := range []byte(word[1:]) {
			named := letter == 'o' || letter == 'O' && prefix == ""
			switch {
			case named && (len(args) == 0 || strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")):
				sh.printSettings(sh.settings(letter == 'o'), letter == 'o', !on)
			case named && !sh.changeSetting(args[0], letter == 'o', on):
				sh.errorf("%s%s: invalid option name", prefix, args[0])
				return nil, false, false
			case named:
				args = args[1:]
			case !sh.applyLetter(letter, on, prefix == ""):
				sh.errorf("%s%c%c: invalid option", prefix, word[0], letter)
				return nil, false, false
			}
		}
	}
	return args, false, true
}

func (sh *shell) applyLetter(letter byte, on, starting bool) bool {
	switch {
	case letter == 'c' || letter == 's':
		if starting && sh.mode != 'c' {
			sh.mode = letter
		}
		return starting
	case letter == 'l':
		return starting
	case letter == 'i' && starting:
		sh.setOption(optInteractive|optExpandAliases|optEmacs|optHistexpand|optHistory, on)
		return true
	}
	for _, entry := range optionLetters {
		if entry.letter == letter && letter != 'i' {
			sh.setOption(entry.option, on)
			return true
		}
	}
	return false
}

// changeSetting sets an option of `set` or else of `shopt`, and reports whether there is one of that name.
func (sh *shell) changeSetting(name string, ofSet, on bool) bool {
	among := shoptOptions
	if ofSet {
		among = setOptions
	}
	if option := findOption(name, among); option != 0 {
		sh.setOption(option, on)
		return true
	}
	if ofSet || !slices.Contains(strings.Fields(inertOn+" "+inertOff), name) {
		return false
	}
	inert := map[string]bool{}
	maps.Copy(inert, sh.inert)
	inert[name], sh.inert = on, inert
	return true
}

func (sh *shell) printSettings(settings []setting, ofSet, asCommands bool) int {
	var out strings.Builder
	for _, s := range settings {
		switch i := oneIf(!s.on); {
		case !asCommands:
			fmt.Fprintf(&out, "%-15s\t%s\n", s.name, [...]string{"on", "off"}[i])
		case ofSet:
			fmt.Fprintf(&out, "set %co %s\n", "-+"[i], s.name)
		default:
			fmt.Fprintf(&out, "shopt -%c %s\n", "su"[i], s.name)
		}
	}
	return sh.print("shopt", out.String())
}

func builtinShopt(sh *shell, argv []string) (status int) {
	flags, names, ok := sh.parseFlags(argv, "opqsu")
	if !ok {
		return statusUsage
	}
	on, off, ofSet := flags.has('s'), flags.has('u'), flags.has('o')
	if on && off {
		return sh.failf(1, "shopt: cannot set and unset shell options simultaneously")
	}
	var shown []setting
	if len(names) == 0 {
		shown = slices.DeleteFunc(sh.settings(ofSet), func(s setting) bool { return on && !s.on || off && s.on })
	}
	for _, name := range names {
		if (on || off) && sh.changeSetting(name, ofSet, on) {
			continue
		}
		all := sh.settings(ofSet)
		if i := slices.IndexFunc(all, func(s setting) bool { return s.name == name }); i >= 0 {
			shown, status = append(shown, all[i]), status|statusOf(all[i].on)
		} else {
			status = sh.failf(1, "shopt: %s: invalid shell option name", name)
		}
	}
	if !flags.has('q') {
		status |= sh.printSettings(shown, ofSet, flags.has('p'))
	}
	return status
}
