package interp

import (
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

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
		scan.index, scan.offset = scan.index+oneIf(word == "--"), 0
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
