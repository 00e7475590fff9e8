// Package files holds the commands that list, describe, make, copy and remove files.
package files

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

// Commands returns the family.
func Commands() []command.Command {
	return []command.Command{
		basename, chmod, cp, dd, dirname, du, file, install, ln, ls, mkdir, mktemp, mv, readlink, realpath, rm, rmdir,
		split, stat, syncCommand, tee, touch, tree, truncate,
	}
}

const filesUsage = "[OPTION]... FILE..."

// failure words what went wrong with one file, such as "error reading 'x': Is a directory".
func failure(problem, name string, err error) error {
	return fmt.Errorf("%s %s: %s", problem, quote.Always(name), command.Reason(err))
}

func cannot(verb, name string, err error) error { return failure("cannot "+verb, name, err) }

func cannotOpen(name, purpose string, err error) error {
	return fmt.Errorf("cannot open %s for %s: %s", quote.Always(name), purpose, command.Reason(err))
}

func sameFile(a, b string) error {
	return fmt.Errorf("%s and %s are the same file", quote.Always(a), quote.Always(b))
}

// forEach calls do for each name. It reports a failure and goes on.
func forEach(call *command.Call, names []string, do func(name string) error) error {
	for _, name := range names {
		if err := do(name); err != nil {
			call.Fail(err)
		}
	}
	return nil
}

// declareZero adds a flag that ends each line of output in NUL, and returns that ending.
func declareZero(flags *command.Flags, spec string) *string {
	ending := "\n"
	flags.On(spec, "end each line in NUL, not newline", func() { ending = "\x00" })
	return &ending
}

// confirm asks on standard error and reads a line of standard input, and no further.
func confirm(call *command.Call, format string, args ...any) bool {
	call.Tellf("%s: %s? ", call.Name, fmt.Sprintf(format, args...))
	var first byte
	for c := make([]byte, 1); c[0] != '\n'; {
		if _, err := io.ReadFull(call.Stdin, c); err != nil {
			break
		}
		if first == 0 {
			first = c[0]
		}
	}
	return first == 'y' || first == 'Y'
}

func parseMode(text string) (perm.Change, error) {
	change, ok := perm.Parse(text)
	if !ok {
		return nil, fmt.Errorf("invalid mode %s", quote.Curly(text))
	}
	return change, nil
}

// indicator returns the mark that ls -F and tree -F put after a name.
func indicator(mode fs.FileMode) string {
	switch perm.Letter(mode) {
	case 'd':
		return "/"
	case 'l':
		return "@"
	case 'p':
		return "|"
	case 's':
		return "="
	case 'f':
		if mode&0o111 != 0 {
			return "*"
		}
	}
	return ""
}

func set[T any](p *T, value T) func() { return func() { *p = value } }
