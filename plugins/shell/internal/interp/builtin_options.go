package interp

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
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
		switch i := statusOf(s.on); {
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

func builtinGetopts(sh *shell, argv []string) int {
	_, args, ok := sh.parseFlags(argv, "")
	if !ok {
		return statusUsage
	}
	if len(args) < 2 {
		return sh.usage("getopts")
	}
	spec, name, words := args[0], args[1], args[2:]
	if len(words) == 0 {
		words = sh.params
	}
	index, _ := strconv.Atoi(sh.text("OPTIND"))
	scan := optionScan{words: words, index: min(max(index, 1), len(words)+1), offset: sh.optionOffset}
	letter, argument, more := sh.nextOption(&scan, spec)
	sh.set("OPTIND", strconv.Itoa(scan.index))
	if sh.optionOffset = scan.offset; argument != nil {
		sh.set("OPTARG", *argument)
	} else {
		sh.succeeded("", sh.unsetVariable("OPTARG"))
	}
	if !syntax.IsName(name) {
		return sh.failf(1, "getopts: `%s': not a valid identifier", name)
	}
	if !sh.set(name, letter) {
		return statusUsage
	}
	return statusOf(more)
}

// optionScan is where getopts is: in the word numbered index from 1, after offset of its letters.
type optionScan struct {
	words         []string
	index, offset int
}

func (sh *shell) nextOption(scan *optionScan, spec string) (letter string, argument *string, more bool) {
	if scan.index > len(scan.words) {
		scan.offset = 0
		return "?", nil, false
	}
	word := scan.words[scan.index-1]
	if len(word) < 2 || word[0] != '-' || word == "--" {
		scan.index, scan.offset = scan.index+statusOf(word != "--"), 0
		return "?", nil, false
	}
	if scan.offset++; scan.offset >= len(word) {
		scan.offset = 1
	}
	letter, rest := word[scan.offset:scan.offset+1], word[scan.offset+1:]
	spec, silent := strings.CutPrefix(spec, ":")
	known, takesValue := letter != ":" && strings.Contains(spec, letter), letter != ":" && strings.Contains(spec, letter+":")
	if rest == "" || takesValue {
		scan.index, scan.offset = scan.index+1, 0
	}
	problem, code := "illegal option", "?"
	switch {
	case known && !takesValue:
		return letter, nil, true
	case takesValue && rest != "":
		return letter, &rest, true
	case takesValue && scan.index <= len(scan.words):
		scan.index++
		return letter, &scan.words[scan.index-2], true
	case takesValue:
		problem, code = "option requires an argument", ":"
	}
	if silent {
		return code, new(letter), true
	}
	if sh.text("OPTERR") != "0" {
		sh.printError(sh.name + ": " + problem + " -- " + letter + "\n")
	}
	return "?", nil, true
}

func builtinUmask(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "pS")
	if !ok {
		return statusUsage
	}
	if len(args) > 0 {
		mask, err := parseUmask(args[0], sh.umask)
		if err != nil {
			return sh.failf(1, "umask: %v", err)
		}
		if sh.umask = mask; !flags.has('S') {
			return 0
		}
	}
	text, command := fmt.Sprintf("%04o", uint32(sh.umask)), "umask "
	if flags.has('S') {
		allowed := (fs.ModePerm &^ sh.umask).String()
		text, command = strings.ReplaceAll("u="+allowed[1:4]+",g="+allowed[4:7]+",o="+allowed[7:], "-", ""), "umask -S "
	}
	if flags.has('p') {
		text = command + text
	}
	return sh.print("umask", text+"\n")
}

// parseUmask reads an octal mask, or clauses such as u=rwx,g-w. Bash allows less in them than chmod does.
func parseUmask(text string, mask fs.FileMode) (fs.FileMode, error) {
	if text != "" && text[0] >= '0' && text[0] <= '9' {
		n, err := strconv.ParseUint(text, 8, 12)
		if err != nil {
			return 0, fmt.Errorf("%s: octal number out of range", text)
		}
		return fs.FileMode(n) & fs.ModePerm, nil
	}
	bitsOf := func(letters, known string, bits ...fs.FileMode) (all fs.FileMode) {
		for _, letter := range letters {
			all |= bits[strings.IndexRune(known, letter)]
		}
		return all
	}
	for clause := range strings.SplitSeq(text, ",") {
		rest := strings.TrimLeft(clause, "ugoa")
		if rest == "" || strings.IndexByte("+-=", rest[0]) < 0 || strings.Trim(rest[1:], "rwx") != "" {
			return 0, fmt.Errorf("`%s': invalid symbolic mode", clause)
		}
		who := cmp.Or(bitsOf(clause[:len(clause)-len(rest)], "ugoa", 0o700, 0o070, 0o007, 0o777), 0o777)
		bits := who & bitsOf(rest[1:], "rwx", 0o444, 0o222, 0o111)
		mask = [...]fs.FileMode{mask &^ bits, mask | bits, (mask | who) &^ bits}[strings.IndexByte("+-=", rest[0])]
	}
	return mask, nil
}
