package files

import (
	"context"
	"errors"
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var ln = command.Command{Name: "ln", Summary: "make links", Usage: "[OPTION]... TARGET... [NAME]", Run: runLn}

type linker struct {
	placement
	symbolic, relative, logical bool
}

func runLn(_ context.Context, call *command.Call) error {
	l := &linker{placement: placement{call: call}}
	var noFollow bool
	flags := call.Flags()
	flags.Bool(&l.symbolic, "-s --symbolic", "make symbolic links, not hard ones")
	flags.On("-f --force", "replace files that are in the way", func() { l.force, l.ask = true, false })
	flags.Bool(&l.ask, "-i --interactive", "ask before replacing a file")
	flags.Bool(&noFollow, "-n --no-dereference", "a NAME that is a link to a directory is not that directory")
	flags.Bool(&l.relative, "-r --relative", "spell each target as the way from its link")
	flags.Bool(&l.logical, "-L --logical", "a hard link to a symbolic link is to its target")
	flags.On("-P --physical", "undo -L", func() { l.logical = false })
	l.declare(flags)
	operands, err := flags.Parse()
	switch {
	case err != nil:
		return err
	case l.relative && !l.symbolic:
		return errors.New("cannot do --relative without --symbolic")
	case len(operands) == 1 && l.directory == "" && !l.noDirectory:
		l.directory = "."
	case len(operands) == 2 && l.directory == "" && noFollow:
		info, err := call.Files().Lstat(operands[1])
		l.noDirectory = l.noDirectory || err == nil && info.IsSymlink()
	}
	return l.each(operands, l.link)
}

func (l *linker) link(target, name string) (err error) {
	files := l.call.Files()
	info, statErr := walk.Stat(l.call, target, l.logical || l.symbolic)
	switch {
	case l.symbolic:
	case statErr != nil:
		return failure("failed to access", target, statErr)
	case info.IsDir():
		return fmt.Errorf("%s: hard link not allowed for directory", quote.IfNeeded(target))
	}
	var backup string
	replaces := false
	if existing, err := files.Lstat(name); err == nil && (l.force || l.ask || l.keepsBackups()) {
		switch {
		case existing.IsDir():
			return fmt.Errorf("%s: cannot overwrite directory", quote.IfNeeded(name))
		case statErr == nil && info.SameFile(existing) && (l.symbolic || existing.Links == 1):
			return sameFile(target, name)
		case l.ask && !confirm(l.call, "replace %s", quote.Always(name)):
			return nil
		}
		if backup, err = l.makeBackup(target, name); err != nil {
			return err
		}
		replaces = backup == ""
	}
	if target, err = l.spell(target, name); err != nil {
		return err
	}
	if err := makeLink(files, target, name, l.symbolic, replaces); err != nil || !l.verbose {
		return err
	}
	arrow := "=>"
	if l.symbolic {
		arrow = "->"
	}
	if backup != "" {
		l.call.Stdout.WriteString(quote.Always(backup) + " ~ ")
	}
	fmt.Fprintln(l.call.Stdout, quote.Always(name), arrow, quote.Always(target))
	return nil
}

func (l *linker) spell(target, name string) (string, error) {
	if !l.relative && (l.symbolic || !l.logical) {
		return target, nil
	}
	r := resolver{call: l.call, need: noneNeedExist}
	target, err := r.resolve(target)
	if err != nil || !l.relative {
		return target, err
	}
	dir, _ := walk.Split(name)
	dir, err = r.resolve(dir)
	return relative(target, dir), err
}

// makeLink makes a link. If it replaces a file, that happens in one step.
func makeLink(files *confined.FS, target, name string, symbolic, replaces bool) error {
	link, kind, first := files.Link, "hard", name
	if symbolic {
		link, kind = files.Symlink, "symbolic"
	}
	if replaces {
		first = replace.TempName(name)
	}
	err := link(target, first)
	if err == nil && replaces {
		err = files.Rename(first, name)
		_ = files.Unlink(first) // It is still there if the rename failed, or if both were one file.
	}
	if err != nil {
		return fmt.Errorf("failed to create %s link %s: %s", kind, quote.Always(name), command.Reason(err))
	}
	return nil
}
