package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var realpath = command.Command{Name: "realpath", Summary: "print resolved paths", Usage: filesUsage, Run: runRealpath}

// existence says how much of a path has to exist.
type existence uint8

const (
	allButLast existence = iota
	allExist
	noneNeedExist
)

type resolver struct {
	call      *command.Call
	need      existence
	keepLinks bool
}

func runRealpath(_ context.Context, call *command.Call) error {
	r := resolver{call: call}
	var quiet, logical bool
	var from, base string
	flags := call.Flags()
	flags.On("-e --canonicalize-existing", "all of the path must exist", func() { r.need = allExist })
	flags.On("-m --canonicalize-missing", "none of it need exist", func() { r.need = noneNeedExist })
	flags.Bool(&logical, "-L --logical", "resolve .. before links")
	flags.On("-P --physical", "resolve links as they are met (default)", func() { logical, r.keepLinks = false, false })
	flags.Bool(&quiet, "-q --quiet", "don't report failures")
	flags.String(&from, "--relative-to=DIR", "print the way from DIR")
	flags.String(&base, "--relative-base=DIR", "print the way from DIR only for what is below it")
	flags.Bool(&r.keepLinks, "-s --strip --no-symlinks", "don't resolve links")
	ending := declareZero(flags, "-z --zero")
	names, err := flags.ParseOperands(1, -1)
	from = cmp.Or(from, base)
	for _, dir := range []*string{&from, &base} {
		if name := *dir; name != "" && err == nil {
			if *dir, err = r.resolve(name); err != nil {
				err = &fs.PathError{Path: name, Err: err}
			}
		}
	}
	if err != nil {
		return err
	}
	return printPaths(call, names, *ending, quiet, func(name string) (string, error) {
		if logical && name != "" {
			name = path.Clean(name)
		}
		resolved, err := r.resolve(name)
		if from != "" && (base == "" || isWithin(resolved, base) && isWithin(from, base)) {
			resolved = relative(resolved, from)
		}
		return resolved, err
	})
}

func printPaths(call *command.Call, names []string, ending string, quiet bool, read func(string) (string, error)) error {
	var status command.Exit
	for _, name := range names {
		result, err := read(name)
		if err == nil {
			call.Stdout.WriteString(result + ending)
			continue
		}
		status = 1
		if !quiet {
			call.Warnf("%s: %s", quote.IfNeeded(name), command.Reason(err))
		}
	}
	return status
}

// resolve is Files().Realpath with a choice of what must exist, and with the shell's devices.
func (r resolver) resolve(name string) (string, error) {
	const maxLinks = 40
	if name == "" {
		return "", syscall.ENOENT
	}
	at, links := "/", 0
	for rest := r.call.Files().Abs(name); rest != ""; {
		element, _, _ := strings.Cut(strings.TrimLeft(rest, "/"), "/")
		rest = strings.TrimLeft(rest, "/")[len(element):]
		next := path.Join(at, element)
		info, err := walk.Stat(r.call, next, r.keepLinks)
		switch last := strings.Trim(rest, "/") == ""; {
		case err == nil && info.IsSymlink() && !r.keepLinks && links < maxLinks:
			target, err := r.call.Files().Readlink(next)
			if err != nil {
				return "", err
			}
			rest, links = target+rest, links+1
			if path.IsAbs(target) {
				at = "/"
			}
			continue
		case errors.Is(err, syscall.ENAMETOOLONG):
			return "", err
		case r.need == noneNeedExist:
		case errors.Is(err, fs.ErrNotExist) && r.need == allButLast && (last || r.keepLinks):
		case err != nil:
			return "", err
		case info.IsSymlink() && !r.keepLinks:
			return "", syscall.ELOOP
		case rest != "" && !info.IsDir():
			return "", syscall.ENOTDIR
		}
		at = next
	}
	return at, nil
}

// isWithin reports whether a resolved path is dir or lies below it.
func isWithin(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, walk.Join(dir, ""))
}

// relative returns the way from one resolved path to another.
func relative(name, dir string) string {
	up := "."
	for ; !isWithin(name, dir) && dir != "/"; dir = path.Dir(dir) {
		up += "/.."
	}
	return path.Join(up, strings.TrimPrefix(name, dir))
}
