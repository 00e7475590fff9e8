// Package walk visits a tree of files, each directory's names in byte order.
package walk

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Follow says which symbolic links lead on to their targets.
type Follow uint8

// The policies, which are the flags -P, -H and -L.
const (
	FollowNone Follow = iota
	FollowRoots
	FollowAll
)

// Declare adds the flags that choose a policy.
func (f *Follow) Declare(flags *command.Flags) {
	flags.On("-H", "follow the links that are named as operands", func() { *f = FollowRoots })
	flags.On("-L --dereference", "follow every link", func() { *f = FollowAll })
	flags.On("-P --no-dereference", "follow no link", func() { *f = FollowNone })
}

// ErrLoop is the failure of a link that leads to a directory above it.
var ErrLoop = errors.New("file system loop")

// Entry is a file that a walk has reached.
type Entry struct {
	// Path starts with the root as it was given.
	Path, Name string
	Depth      int
	// Type holds the type bits of the mode, which are the target's for a link that was followed.
	Type   fs.FileMode
	Parent *Entry
	// Children is set for a directory that was entered, before the first of them is visited.
	Children []confined.Entry

	files *confined.FS
	info  *confined.Info
	asked bool
}

// IsDir reports whether the entry is a directory.
func (e *Entry) IsDir() bool { return e.Type.IsDir() }

// Info describes the file. Most walks never ask, and so make no system call for each file.
func (e *Entry) Info() (info *confined.Info, err error) {
	if e.asked = true; e.info == nil {
		e.info, err = e.files.Lstat(e.Path)
	}
	return e.info, err
}

// Repeats returns the directory above e that e is again, or nil.
func (e *Entry) Repeats() *Entry {
	info, err := e.Info()
	for above := e.Parent; above != nil && err == nil; above = above.Parent {
		if other, err := above.Info(); err == nil && other.SameFile(info) {
			return above
		}
	}
	return nil
}

// Walker holds the settings of a walk. An error from Enter or Leave ends it.
type Walker struct {
	System command.System
	Follow Follow
	// Changes says that a visit may change other files, so that none may be described ahead of its turn.
	Changes bool
	// Enter is called for each file, and says whether to go into a directory.
	Enter func(e *Entry) (descend bool, err error)
	// Leave, if set, is called for each directory that Enter accepted, after what is in it.
	Leave func(e *Entry) error
	// Fail is told of a file that can't be reached, of a directory that can't be read, and of ErrLoop.
	Fail func(e *Entry, err error)
}

// Walk visits root and all below it.
func (w *Walker) Walk(ctx context.Context, root string) error {
	e := &Entry{Path: root, Name: path.Base(root), files: w.System.Files()}
	var err error
	if e.info, err = Stat(w.System, root, w.Follow != FollowNone); err != nil {
		w.Fail(e, err)
		return nil
	}
	e.Type = e.info.Mode().Type()
	return w.visit(ctx, e)
}

func (w *Walker) visit(ctx context.Context, e *Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	descend, err := w.Enter(e)
	if err != nil || !descend || !e.IsDir() {
		return err
	}
	if e.Children, err = e.files.ReadDir(e.Path); err != nil {
		w.Fail(e, err)
	}
	// Once the first few files have each been asked about, the rest are described in batches, which is quicker.
	const streakWanted, batchSize = 2, 64
	var batch []*confined.Info
	streak := 0
	for i, child := range e.Children {
		if len(batch) == 0 && streak >= streakWanted && !w.Changes {
			batch = e.files.LstatEntries(e.Path, e.Children[i:min(i+batchSize, len(e.Children))])
		}
		below := &Entry{
			Path: Join(e.Path, child.Name), Name: child.Name, Depth: e.Depth + 1, Type: child.Type,
			Parent: e, files: e.files,
		}
		if len(batch) > 0 {
			below.info, batch = batch[0], batch[1:]
		}
		if err := w.follow(below); err != nil {
			w.Fail(below, err)
		} else if err := w.visit(ctx, below); err != nil {
			return err
		}
		if below.asked {
			streak++
		} else if !below.IsDir() {
			streak = 0
		}
	}
	if w.Leave == nil {
		return nil
	}
	return w.Leave(e)
}

func (w *Walker) follow(e *Entry) (err error) {
	if w.Follow != FollowAll {
		return nil
	}
	if e.Type&fs.ModeSymlink != 0 {
		if e.info, err = Stat(w.System, e.Path, true); err != nil {
			return err
		}
		e.Type = e.info.Mode().Type()
	}
	if e.IsDir() && e.Repeats() != nil {
		return ErrLoop
	}
	return nil
}

// Stat describes a file or one of the shell's devices. With follow it describes a link's target, if that exists.
func Stat(system command.System, name string, follow bool) (*confined.Info, error) {
	if follow {
		if info, err := system.Stat(name); !errors.Is(err, syscall.ENOENT) {
			return info, err
		}
	}
	info, err := system.Files().Lstat(name)
	if err != nil && !follow {
		if device, deviceErr := system.Stat(name); deviceErr == nil {
			return device, nil
		}
	}
	return info, err
}

// Join puts a name after a directory, without cleaning either.
func Join(dir, name string) string {
	if strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// Split parts a path into its directory and last element as dirname and basename do, without cleaning it.
func Split(name string) (dir, base string) {
	trimmed := strings.TrimRight(name, "/")
	if trimmed == "" && name != "" {
		return "/", "/"
	}
	dir, base = path.Split(trimmed)
	switch parent := strings.TrimRight(dir, "/"); {
	case dir == "":
		return ".", base
	case parent == "":
		return "/", base
	default:
		return parent, base
	}
}
