package interp

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/pattern"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/vars"
)

// builtinCompgen lists names, which scripts use to find functions, variables and files.
func builtinCompgen(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "abcdefkvA:G:P:S:W:X:")
	if !ok {
		return statusUsage
	}
	start := append(args, "")[0]
	var words []string
	for _, f := range flags {
		action := f.value
		if i := strings.IndexByte("abcdefkv", f.letter); i >= 0 {
			action = [...]string{"alias", "builtin", "command", "directory", "export", "file", "keyword", "variable"}[i]
		}
		switch f.letter {
		case 'P', 'S', 'X':
		case 'G':
			words = append(words, sh.pathsMatching(f.value)...)
		case 'W':
			ifs, list := sh.separators(), sh.expandPrompt(f.value)
			for rest := (line{list, list}); rest.text != ""; {
				if word := rest.field(ifs); word != "" {
					words = append(words, word)
				}
			}
		default:
			names, known := sh.namesOf(action, start)
			if words = append(words, names...); !known {
				return sh.failf(statusUsage, "compgen: %s: invalid action name", action)
			}
		}
	}
	filter, filters := flags.value('X')
	filter, keeps := strings.CutPrefix(filter, "!")
	prefix, _ := flags.value('P')
	suffix, _ := flags.value('S')
	var out strings.Builder
	for _, word := range words {
		passes := !filters || sh.compile(filter, sh.option(optExtglob), false).Match(word) == keeps
		if passes && strings.HasPrefix(word, start) {
			out.WriteString(prefix + word + suffix + "\n")
		}
	}
	return sh.print("compgen", out.String()) | statusOf(out.Len() > 0 || len(flags) == 0)
}

func (sh *shell) pathsMatching(text string) []string {
	matches, wild := sh.glob(text)
	if !wild && sh.exists(text) {
		return []string{text}
	}
	return matches
}

func (sh *shell) namesOf(action, start string) (names []string, known bool) {
	switch action {
	case "alias":
		names = sh.aliases.names()
	case "builtin":
		names = sh.machine.Builtins()
	case "keyword":
		names = syntax.Keywords()
	case "function":
		names = sh.functions.names()
	case "command":
		names = slices.Concat(
			sh.aliases.names(), syntax.Keywords(), sh.functions.names(), sh.machine.Builtins(), sh.machine.Programs(),
		)
	case "variable", "export", "arrayvar":
		needed := map[string]vars.Attribute{"export": vars.Exported, "arrayvar": vars.Indexed | vars.Associative}[action]
		names = slices.DeleteFunc(sh.variableNames(start), func(name string) bool {
			return needed != 0 && !sh.vars.Get(name).Is(needed)
		})
	case "file", "directory":
		names = slices.DeleteFunc(sh.pathsMatching(escape.Backslashed(start, pattern.Special)+"*"), func(path string) bool {
			return action == "directory" && !sh.unaryTest("-d", path)
		})
	case "setopt", "shopt":
		for _, s := range sh.settings(action == "setopt") {
			names = append(names, s.name)
		}
	default:
		return nil, false
	}
	return names, true
}
