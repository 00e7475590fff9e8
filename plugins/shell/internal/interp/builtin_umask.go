package interp

import (
	"cmp"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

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
