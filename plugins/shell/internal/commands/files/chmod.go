package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var chmod = command.Command{
	Name: "chmod", Summary: "change the permissions of files", Usage: "[OPTION]... MODE FILE...", Run: runChmod,
}

type modeChanger struct {
	call                               *command.Call
	change                             perm.Change
	recursive, verbose, changes, quiet bool
	failed                             bool
}

func runChmod(ctx context.Context, call *command.Call) error {
	c := &modeChanger{call: call}
	var reference string
	flags := call.Flags()
	flags.IsOperand = func(word string) bool { return strings.Contains("rwxXstugoa01234567", word[1:2]) }
	flags.Bool(&c.changes, "-c --changes", "report each change")
	flags.Bool(&c.quiet, "-f --silent --quiet", "don't report failures")
	flags.String(&reference, "--reference=FILE", "take the mode from FILE")
	flags.Bool(&c.recursive, "-R --recursive", "change all that is in directories too")
	flags.Bool(&c.verbose, "-v --verbose", "report each file")
	flags.Notes = "MODE is octal, or clauses such as u+x,go-w. The set-id bits can't be set."
	names, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	if reference != "" {
		info, err := call.Stat(reference)
		if err != nil {
			return failure("failed to get attributes of", reference, err)
		}
		names = slices.Insert(names, 0, fmt.Sprintf("%o", perm.Of(info.Mode())))
	}
	if err := call.CheckOperands(names, 2, -1); err != nil {
		return err
	}
	var ok bool
	if c.change, ok = perm.Parse(names[0]); !ok {
		return call.UsageErrorf("invalid mode: %s", quote.Curly(names[0]))
	}
	walker := walk.Walker{System: call, Follow: walk.FollowRoots, Changes: true, Enter: c.apply}
	walker.Fail = func(e *walk.Entry, err error) { c.fail(cannot("access", e.Path, err)) }
	for _, name := range names[1:] {
		if err := walker.Walk(ctx, name); err != nil {
			return err
		}
	}
	if c.failed {
		return command.Exit(1)
	}
	return nil
}

func (c *modeChanger) fail(err error) {
	c.failed = true
	if !c.quiet {
		c.call.Fail(err)
	}
}

func (c *modeChanger) apply(e *walk.Entry) (descend bool, _ error) {
	if e.Type&fs.ModeSymlink != 0 {
		if e.Depth == 0 {
			c.fail(fmt.Errorf("cannot operate on dangling symlink %s", quote.Always(e.Path)))
		}
		return false, nil
	}
	info, err := e.Info()
	if err != nil {
		c.fail(cannot("access", e.Path, err))
		return false, nil
	}
	before := perm.Of(info.Mode())
	after, name := c.change.Apply(before, e.IsDir(), c.call.Umask()), quote.Always(e.Path)
	if err = c.call.Files().Chmod(e.Path, after.Mode()); err == nil && after&^before&(perm.SetUID|perm.SetGID) != 0 {
		err = errors.New("set-id bits can't be set here")
	}
	switch {
	case err != nil:
		c.fail(failure("changing permissions of", e.Path, err))
	case after != before && (c.verbose || c.changes):
		fmt.Fprintf(c.call.Stdout, "mode of %s changed from %04o (%s) to %04o (%s)\n", name, before, before, after, after)
	case c.verbose:
		fmt.Fprintf(c.call.Stdout, "mode of %s retained as %04o (%s)\n", name, after, after)
	}
	return c.recursive, nil
}
