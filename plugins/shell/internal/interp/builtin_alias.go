package interp

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/escape"
)

func builtinAlias(sh *shell, argv []string) (status int) {
	_, args, ok := sh.parseFlags(argv, "p")
	if !ok {
		return statusUsage
	}
	if len(args) == 0 {
		args = sh.aliases.names()
	}
	for _, arg := range args {
		name, text, defines := strings.Cut(arg, "=")
		known, exists := sh.aliases.get(arg)
		switch {
		case defines && (name == "" || strings.ContainsAny(name, " \t\n;&|()<>/$`'\"\\")):
			status = sh.failf(1, "alias: `%s': invalid alias name", name)
		case defines:
			sh.aliases.edit()[name] = text
		case exists:
			status |= sh.print("alias", "alias "+name+"="+escape.Single(known)+"\n")
		default:
			status = sh.failf(1, "alias: %s: not found", name)
		}
	}
	return status
}

func builtinUnalias(sh *shell, argv []string) (status int) {
	flags, names, ok := sh.parseFlags(argv, "a")
	switch {
	case !ok:
		return statusUsage
	case flags.has('a'):
		sh.aliases = shared[string]{}
		return 0
	case len(names) == 0:
		return sh.usage("unalias")
	}
	for _, name := range names {
		if _, ok := sh.aliases.get(name); !ok {
			status = sh.failf(1, "unalias: %s: not found", name)
		}
		delete(sh.aliases.edit(), name)
	}
	return status
}
