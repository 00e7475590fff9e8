package files

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var install = command.Command{
	Name: "install", Summary: "copy files and set their mode", Usage: placeUsage, Run: runInstall,
}

type installer struct {
	placement
	maker              directoryMaker
	mode               fs.FileMode
	leading, keepTimes bool
}

func runInstall(ctx context.Context, call *command.Call) error {
	i := &installer{placement: placement{call: call}, maker: directoryMaker{call: call, parents: true}, mode: 0o755}
	var directories bool
	owner := func(name string) error {
		if !identity.Is(name) {
			return fmt.Errorf("cannot give files to %s: every file belongs to %s", quote.Curly(name), identity.User)
		}
		return nil
	}
	flags := call.Flags()
	flags.Accept("-c", "copy")
	flags.Bool(&directories, "-d --directory", "make the operands as directories")
	flags.Bool(&i.leading, "-D", "first make the directories that lead to the destination")
	flags.Func("-m --mode=MODE", "the mode to give (default 755)", func(text string) error {
		change, err := parseMode(text)
		i.mode = change.Apply(0, directories, 0).Mode()
		return err
	})
	flags.Func("-o --owner=NAME", "the owner, who can only be you", owner)
	flags.Func("-g --group=NAME", "the group, which can only be yours", owner)
	flags.Bool(&i.keepTimes, "-p --preserve-timestamps", "keep the times")
	i.declare(flags)
	operands, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	if i.verbose {
		i.maker.announcement = "creating directory"
	}
	if directories {
		return forEach(call, operands, func(name string) error {
			if err := i.maker.make(name, i.mode); err != nil {
				return err
			}
			return call.Files().Chmod(name, i.mode)
		})
	}
	if i.leading && i.directory != "" {
		if err := i.maker.make(i.directory, 0o755); err != nil {
			return err
		}
	}
	return i.each(operands, func(source, destination string) error { return i.install(ctx, source, destination) })
}

func (i *installer) install(ctx context.Context, source, destination string) error {
	info, err := i.call.Stat(source)
	if err != nil {
		return cannot("stat", source, err)
	}
	if info.IsDir() {
		return fmt.Errorf("omitting directory %s", quote.Always(source))
	}
	if parent, _ := walk.Split(destination); i.leading {
		if err := i.maker.make(parent, 0o755); err != nil {
			return err
		}
	}
	in, err := openNamed(ctx, i.call, source)
	if err != nil {
		return err
	}
	defer in.Close()
	files, backup := i.call.Files(), ""
	if existing, err := files.Lstat(destination); err == nil {
		if ok, err := i.mayReplace(source, destination, info, existing); !ok {
			return err
		}
		if backup, err = i.makeBackup(source, destination); err != nil {
			return err
		}
	}
	i.announce("", source, destination, backup)
	err = replace.File(files, destination, i.mode, func(out io.Writer) error { return lines.Copy(out, in) })
	if err == nil && i.keepTimes {
		err = files.Chtimes(destination, info.AccessTime, info.ModTime())
	}
	return copyError(source, destination, err)
}
