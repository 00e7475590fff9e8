package files

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var mv = command.Command{Name: "mv", Summary: "move or rename files", Usage: placeUsage, Run: runMv}

func runMv(ctx context.Context, call *command.Call) error {
	p := &placement{call: call}
	flags := call.Flags()
	flags.On("-f --force", "replace files without asking (default)", func() { p.ask, p.noClobber = false, false })
	p.declareOverwriting(flags)
	p.declare(flags)
	operands, err := flags.Parse()
	if err != nil {
		return err
	}
	return p.each(operands, func(source, destination string) error { return p.move(ctx, source, destination) })
}

func (p *placement) move(ctx context.Context, source, destination string) error {
	files := p.call.Files()
	info, err := files.Lstat(source)
	if err != nil {
		return cannot("stat", source, err)
	}
	var backup string
	if existing, err := files.Lstat(destination); err == nil {
		// Moving a link over its own target would lose the file.
		if target, err := files.Stat(source); err == nil && target.SameFile(existing) {
			info = target
		}
		if ok, err := p.mayReplace(source, destination, info, existing); !ok {
			return err
		}
		if backup, err = p.makeBackup(source, destination); err != nil {
			return err
		}
	}
	if err = files.Rename(source, destination); errors.Is(err, syscall.EXDEV) {
		err = p.moveAcross(ctx, source, destination)
	}
	if err != nil && backup != "" {
		_ = files.Rename(backup, destination) // If this fails too, the backup still holds the file.
	}
	var errno syscall.Errno
	switch {
	case err == nil:
		p.announce("renamed ", source, destination, backup)
	case errors.Is(err, syscall.EINVAL):
		return fmt.Errorf("cannot move %s to a subdirectory of itself, %s", quote.Always(source),
			quote.Always(destination))
	case errors.As(err, &errno):
		if !info.IsDir() && strings.HasSuffix(destination, "/") {
			errno = syscall.ENOTDIR
		}
		return fmt.Errorf("cannot move %s to %s: %s", quote.Always(source), quote.Always(destination),
			command.Reason(errno))
	}
	return err
}

// moveAcross copies to another mount under a temporary name. Only a whole copy takes the place of the destination, and
// only then is the source removed.
func (p *placement) moveAcross(ctx context.Context, source, destination string) error {
	files, temp := p.call.Files(), replace.TempName(destination)
	if _, base := walk.Split(source); base == "." || base == ".." {
		return syscall.EBUSY
	}
	if dir, _ := walk.Split(destination); !isDir(p.call, dir) {
		return syscall.ENOENT
	}
	c := &copier{
		placement: placement{call: p.call}, ctx: ctx, recursive: true, keepMode: true, keepTimes: true, keepLinks: true,
	}
	err := c.copyTree(source, temp)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil && c.failed {
		err = fmt.Errorf("%s was left where it is", quote.Always(source))
	}
	if err == nil {
		err = files.Rename(temp, destination)
	}
	if err != nil {
		_ = files.RemoveAll(temp) // The first failure is the one to report.
		return err
	}
	if err := files.RemoveAll(source); err != nil {
		return cannot("remove", source, err)
	}
	return nil
}
