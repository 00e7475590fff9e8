package interp

import (
	"fmt"
	"strings"
)

// hashedPath is where a program was last found, on which PATH, and how often it has been run since.
type hashedPath struct {
	path, searchPath string
	hits             int
}

// locate finds a program as bash does, which remembers where until PATH changes.
func (sh *shell) locate(name, searchPath string) (path string, found bool) {
	if strings.Contains(name, "/") {
		return name, true
	}
	known, found := sh.hashed.get(name)
	if !found || known.searchPath != searchPath {
		known = hashedPath{searchPath: searchPath}
		if known.path, found = sh.system().search(name, searchPath); !found {
			return "", false
		}
	}
	if sh.option(optHashall) {
		known.hits++
		sh.hashed.edit()[name] = known
	}
	return known.path, true
}

func builtinHash(sh *shell, argv []string) (status int) {
	flags, names, ok := sh.parseFlags(argv, "dlp:rt")
	if !ok {
		return statusUsage
	}
	if flags.has('r') {
		sh.hashed = shared[hashedPath]{}
	} else if len(names) == 0 {
		return sh.printHashed(flags.has('l'))
	}
	for _, name := range names {
		known, found := sh.hashed.get(name)
		_, isBuiltin := sh.builtin(name)
		_, isFunction := sh.functions.get(name)
		switch given, chosen := flags.value('p'); {
		case flags.has('t') && found && len(names) > 1:
			sh.print("hash", name+"\t"+known.path+"\n")
		case flags.has('t') && found:
			sh.print("hash", known.path+"\n")
		case flags.has('t') || flags.has('d'):
			delete(sh.hashed.edit(), name)
		case chosen:
			sh.hashed.edit()[name], found = hashedPath{path: given, searchPath: sh.text("PATH")}, true
		case isBuiltin || isFunction || strings.Contains(name, "/"):
			found = true
		default:
			if known.path, found = sh.system().search(name, sh.text("PATH")); found {
				sh.hashed.edit()[name] = hashedPath{path: known.path, searchPath: sh.text("PATH")}
			}
		}
		if !found {
			status = sh.failf(1, "hash: %s: not found", name)
		}
	}
	return status
}

func (sh *shell) printHashed(asCommands bool) int {
	if len(sh.hashed.entries) == 0 {
		return sh.print("hash", "hash: hash table empty\n")
	}
	var out strings.Builder
	if !asCommands {
		out.WriteString("hits\tcommand\n")
	}
	for _, name := range sh.hashed.names() {
		if known := sh.hashed.entries[name]; asCommands {
			fmt.Fprintf(&out, "builtin hash -p %s %s\n", known.path, name)
		} else {
			fmt.Fprintf(&out, "%4d\t%s\n", known.hits, known.path)
		}
	}
	return sh.print("hash", out.String())
}
