package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var cp = command.Command{Name: "cp", Summary: "copy files and directories", Usage: placeUsage, Run: runCp}

// followByDefault follows links, unless the copy is recursive.
const followByDefault = walk.FollowAll + 1

type copier struct {
	placement
	ctx                            context.Context
	follow                         walk.Follow
	recursive, removeFirst         bool
	keepMode, keepTimes, keepLinks bool
	freshMode                      bool
	hardLinks, symbolicLinks       bool

	// copies leads from a file that has several names to its first copy.
	copies map[[2]uint64]string
	// made holds the directories under way that did not exist before, and top describes the outermost destination.
	made   map[*walk.Entry]bool
	top    *confined.Info
	failed bool
}

func (c *copier) preserve(list string, on bool) error {
	for word := range strings.SplitSeq(list, ",") {
		word, err := c.call.Choose("--preserve", word, "mode", "timestamps", "ownership", "links", "context", "xattr",
			"all")
		if err != nil {
			return err
		}
		if word == "mode" || word == "all" {
			c.keepMode, c.freshMode = on, !on
		}
		if word == "timestamps" || word == "all" {
			c.keepTimes = on
		}
		if word == "links" || word == "all" {
			c.keepLinks = on
		}
	}
	return nil
}

func runCp(ctx context.Context, call *command.Call) error {
	c := &copier{placement: placement{call: call}, ctx: ctx, follow: followByDefault}
	flags := call.Flags()
	flags.On("-a --archive", "the same as -dRp", func() {
		c.recursive, c.follow, c.keepMode, c.keepTimes, c.keepLinks = true, walk.FollowNone, true, true, true
	})
	flags.Bool(&c.recursive, "-r -R --recursive", "copy directories and all that is in them")
	flags.On("-p", "keep modes and times", func() { c.keepMode, c.keepTimes = true, true })
	flags.Func("--preserve[=LIST]", "keep these: mode, timestamps, links, all", func(list string) error {
		if list == "" {
			list = "mode,timestamps"
		}
		return c.preserve(list, true)
	})
	flags.Func("--no-preserve=LIST", "don't keep these", func(list string) error { return c.preserve(list, false) })
	flags.On("-d", "the same as -P --preserve=links", func() { c.follow, c.keepLinks = walk.FollowNone, true })
	c.follow.Declare(flags)
	flags.Bool(&c.force, "-f --force", "remove a destination that can't be opened")
	flags.Bool(&c.removeFirst, "--remove-destination", "remove each destination first")
	flags.Bool(&c.hardLinks, "-l --link", "make hard links, not copies")
	flags.Bool(&c.symbolicLinks, "-s --symbolic-link", "make symbolic links, not copies")
	flags.Bool(&c.keepPath, "--parents", "keep the whole path of each source below the directory")
	flags.Choice(new(string), "--reflink=auto|never", "always copies the bytes", "auto", "never")
	c.declare(flags)
	c.declareOverwriting(flags)
	operands, err := flags.Parse()
	if err != nil {
		return err
	}
	if c.follow == followByDefault {
		c.follow = walk.FollowAll
		if c.recursive {
			c.follow = walk.FollowNone
		}
	}
	return c.each(operands, func(source, destination string) error {
		if parent, _ := walk.Split(destination); c.keepPath {
			if err := (directoryMaker{call: call, parents: true}).make(parent, 0o777&^call.Umask()); err != nil {
				return err
			}
		}
		return c.copyTree(source, destination)
	})
}

func (c *copier) report(err error) {
	if err != nil && c.ctx.Err() == nil {
		c.failed = true
		c.call.Fail(err)
	}
}

// copyTree reports each failure itself, and returns an error only when it has to stop.
func (c *copier) copyTree(source, destination string) error {
	c.made, c.top = map[*walk.Entry]bool{}, nil
	if c.copies == nil {
		c.copies = map[[2]uint64]string{}
	}
	target := func(e *walk.Entry) string {
		if e.Depth == 0 {
			return destination
		}
		return walk.Join(destination, strings.TrimPrefix(e.Path[len(source):], "/"))
	}
	walker := walk.Walker{System: c.call, Follow: c.follow}
	walker.Enter = func(e *walk.Entry) (bool, error) {
		info, err := e.Info()
		switch {
		case err != nil:
			err = cannot("stat", e.Path, err)
		case info.IsSymlink() && (c.follow == walk.FollowAll || c.follow == walk.FollowRoots && e.Depth == 0):
			err = cannot("stat", e.Path, syscall.ENOENT)
		case !e.IsDir():
			err = c.copyFile(e, target(e), info)
		case c.top != nil && info.SameFile(c.top):
			err = fmt.Errorf("cannot copy a directory, %s, into itself, %s", quote.Always(source),
				quote.Always(destination))
		default:
			err = c.enterDirectory(e, target(e), info)
		}
		c.report(err)
		return err == nil, nil
	}
	walker.Leave = func(e *walk.Entry) error {
		info, _ := e.Info() // Enter has had it.
		c.report(c.setAttributes(target(e), info, c.made[e]))
		delete(c.made, e)
		return nil
	}
	walker.Fail = func(e *walk.Entry, err error) {
		if errors.Is(err, walk.ErrLoop) {
			c.report(fmt.Errorf("cannot copy cyclic symbolic link %s", quote.Always(e.Path)))
		} else {
			c.report(cannot("stat", e.Path, err))
		}
	}
	return walker.Walk(c.ctx, source)
}

func (c *copier) enterDirectory(e *walk.Entry, destination string, info *confined.Info) error {
	if !c.recursive {
		return fmt.Errorf("-r not specified; omitting directory %s", quote.Always(e.Path))
	}
	existing, err := walk.Stat(c.call, destination, e.Depth == 0)
	if err == nil && (!existing.IsDir() || existing.SameFile(info)) {
		_, err := (&placement{}).mayReplace(e.Path, destination, info, existing)
		return err
	}
	if err != nil {
		if err := c.call.Files().Mkdir(destination, 0o700); err != nil {
			return cannot("create directory", destination, err)
		}
		c.made[e] = true
		c.announce("", e.Path, destination, "")
	}
	if e.Depth == 0 {
		c.top, _ = c.call.Stat(destination) // It was there a moment ago, and if it has gone nothing can loop.
	}
	return nil
}

func (c *copier) modeFor(info *confined.Info) fs.FileMode {
	switch {
	case c.keepMode:
		return info.Mode() & (fs.ModePerm | fs.ModeSticky)
	case c.freshMode && info.IsDir():
		return 0o777 &^ c.call.Umask()
	case c.freshMode:
		return 0o666 &^ c.call.Umask()
	}
	return info.Mode().Perm() &^ c.call.Umask()
}

func (c *copier) setAttributes(name string, info *confined.Info, modeIsDue bool) (err error) {
	files := c.call.Files()
	if (c.keepMode || modeIsDue) && !info.IsSymlink() {
		err = files.Chmod(name, c.modeFor(info))
	}
	if c.keepTimes && err == nil && info.IsSymlink() {
		err = files.Lchtimes(name, info.AccessTime, info.ModTime())
	} else if c.keepTimes && err == nil {
		err = files.Chtimes(name, info.AccessTime, info.ModTime())
	}
	if err != nil {
		return failure("preserving attributes of", name, err)
	}
	return nil
}

func (c *copier) copyFile(e *walk.Entry, destination string, info *confined.Info) (err error) {
	files, source, id := c.call.Files(), e.Path, [2]uint64{info.Device, info.Inode}
	var backup string
	exists := false
	// Nothing can be in the way in a directory that was just made.
	if !c.made[e.Parent] {
		existing, err := walk.Stat(c.call, destination, !info.IsSymlink() && !c.removeFirst)
		if exists = err == nil; exists {
			if ok, err := c.mayReplace(source, destination, info, existing); !ok {
				return err
			}
			if target, err := files.Stat(source); err == nil && target.SameFile(existing) {
				return sameFile(source, destination)
			}
			if existing.IsSymlink() && !info.IsSymlink() && c.writesThrough() {
				return fmt.Errorf("not writing through dangling symlink %s", quote.Always(destination))
			}
			if backup, err = c.makeBackup(source, destination); err != nil {
				return err
			}
		}
	}
	c.announce("", source, destination, backup)
	first, linked := c.copies[id]
	switch {
	case c.symbolicLinks:
		return makeLink(files, source, destination, true, exists && c.force)
	case c.hardLinks:
		return makeLink(files, source, destination, false, exists && c.force)
	case linked:
		return makeLink(files, first, destination, false, exists)
	case info.IsSymlink():
		target, readErr := files.Readlink(source)
		if readErr != nil {
			return cannot("read symbolic link", source, readErr)
		}
		err = makeLink(files, target, destination, true, exists)
	default:
		err = c.copyContent(source, destination, info, exists)
	}
	if err != nil {
		return err
	}
	if c.keepLinks && info.Links > 1 {
		c.copies[id] = destination
	}
	return c.setAttributes(destination, info, false)
}

// writesThrough reports whether a destination that exists is opened, rather than replaced.
func (c *copier) writesThrough() bool {
	return !c.removeFirst && !c.hardLinks && !c.symbolicLinks && !c.keepsBackups()
}

func (c *copier) copyContent(source, destination string, info *confined.Info, exists bool) error {
	in, err := openNamed(c.ctx, c.call, source)
	if err != nil {
		return err
	}
	defer in.Close()
	fill := func(out io.Writer) error { return lines.Copy(out, in) }
	if !exists || !c.removeFirst {
		var out command.File
		if out, err = c.call.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, c.modeFor(info)); err == nil {
			defer out.Close()
			err = fill(out)
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); exists &&
		(c.removeFirst || c.force && ok && pathErr.Op == "open") {
		err = replace.File(c.call.Files(), destination, c.modeFor(info), fill)
	}
	return copyError(source, destination, err)
}

// openNamed opens a file for a command to which "-" is a name like any other.
func openNamed(ctx context.Context, call *command.Call, name string) (*command.Input, error) {
	path := name
	if name == "-" {
		path = "./-"
	}
	in, err := call.Open(ctx, path)
	if err != nil {
		return nil, cannotOpen(name, "reading", err)
	}
	return in, nil
}

func copyError(source, destination string, err error) error {
	switch pathErr, ok := errors.AsType[*fs.PathError](err); {
	case err == nil:
		return nil
	case ok && pathErr.Op == "read":
		return failure("error reading", source, err)
	case ok && pathErr.Op == "open" && strings.HasSuffix(destination, "/"):
		return cannot("create regular file", destination, syscall.ENOTDIR)
	case ok && pathErr.Op == "open":
		return cannot("create regular file", destination, err)
	}
	return failure("error writing", destination, err)
}
