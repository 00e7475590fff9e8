package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var rm = command.Command{Name: "rm", Summary: "remove files and directories", Usage: filesUsage, Run: runRm}

type remover struct {
	call                        *command.Call
	force, ask, askOnce         bool
	recursive, empties, verbose bool
	// kept holds the directories in which something stays.
	kept map[*walk.Entry]bool
}

func runRm(ctx context.Context, call *command.Call) error {
	r := &remover{call: call}
	flags := call.Flags()
	flags.On("-f --force", "never ask, and accept files that are missing", func() {
		r.force, r.ask, r.askOnce = true, false, false
	})
	flags.On("-i --interactive", "ask before each", func() { r.force, r.ask = false, true })
	flags.Bool(&r.askOnce, "-I", "ask once, for more than three or with -r")
	flags.Bool(&r.recursive, "-r -R --recursive", "remove directories and all that is in them")
	flags.Bool(&r.empties, "-d --dir", "remove empty directories")
	flags.Bool(&r.verbose, "-v --verbose", "name each one")
	flags.Accept("--preserve-root", "refuse to remove /")
	names, err := flags.Parse()
	if err == nil && !r.force {
		err = call.CheckOperands(names, 1, -1)
	}
	if err != nil || r.askOnce && (r.recursive || len(names) > 3) && !confirm(call, "remove %d arguments", len(names)) {
		return err
	}
	return forEach(call, names, func(name string) error { return r.remove(ctx, name) })
}

func (r *remover) remove(ctx context.Context, name string) error {
	files := r.call.Files()
	info, err := files.Lstat(name)
	_, base := walk.Split(name)
	switch {
	case r.force && (errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)):
		return nil
	case err != nil:
		return cannot("remove", name, err)
	case !info.IsDir():
	case !r.recursive && !r.empties:
		return cannot("remove", name, syscall.EISDIR)
	case r.recursive && (base == "." || base == ".."):
		return fmt.Errorf("refusing to remove '.' or '..' directory: skipping %s", quote.Always(name))
	case r.recursive:
		if resolved, _ := files.Realpath(name); resolved == "/" {
			return fmt.Errorf("it is dangerous to operate recursively on %s", quote.Always(name))
		}
		// If the quick way fails, the walk names all that is left.
		if !r.verbose && !r.ask && files.RemoveAll(name) == nil {
			return nil
		}
	}
	r.kept = map[*walk.Entry]bool{}
	walker := walk.Walker{System: r.call, Enter: r.enter, Leave: r.removeEntry, Fail: r.fail}
	return walker.Walk(ctx, name)
}

func (r *remover) enter(e *walk.Entry) (bool, error) {
	if e.IsDir() && r.recursive {
		return true, nil
	}
	return false, r.removeEntry(e)
}

func (r *remover) removeEntry(e *walk.Entry) error {
	remove, what := r.call.Files().Unlink, ""
	if e.IsDir() {
		remove, what = r.call.Files().Rmdir, "directory "
	}
	if r.kept[e] || r.ask && !r.approves(e) {
		r.kept[e.Parent] = true
	} else if err := remove(e.Path); err != nil {
		r.fail(e, err)
	} else if r.verbose {
		fmt.Fprintf(r.call.Stdout, "removed %s%s\n", what, quote.Always(e.Path))
	}
	return nil
}

func (r *remover) approves(e *walk.Entry) bool {
	info, err := e.Info()
	return err != nil || confirm(r.call, "remove %s %s", perm.Kind(e.Type, info.Size()), quote.Always(e.Path))
}

func (r *remover) fail(e *walk.Entry, err error) {
	if !r.force || !errors.Is(err, fs.ErrNotExist) {
		r.kept[e], r.kept[e.Parent] = true, true
		r.call.Fail(cannot("remove", e.Path, err))
	}
}
