package mirror

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// spareDir takes the guest's version of a file whose own folder is read-only.
const spareDir = "/tmp"

// committer moves staged changes into place. It follows no link, and replaces nothing that this side has changed.
type committer struct {
	*receiver
	journal
}

// commit makes all of the changes or none.
func (r *receiver) commit() error {
	c := &committer{receiver: r}
	err := c.entries("", r.base, r.changes)
	if err != nil {
		if undoErr := c.undo(); undoErr != nil {
			return fmt.Errorf("%w; and not all could be put back: %w", err, undoErr)
		}
	}
	return err
}

func (c *committer) entries(dir string, was, changes *node) error {
	for _, change := range changes.children {
		if err := c.entry(dir+"/"+change.name, was.child(change.name), change); err != nil {
			return err
		}
	}
	return nil
}

func (c *committer) entry(name string, was, change *node) error {
	info, err := c.files.Lstat(name)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case change.op == opDir && info != nil && info.IsDir():
		return c.dir(name, was, change, info)
	case c.files.ReadOnly(name):
		c.report.note(Note{Kind: ReadOnly, Path: name})
		return nil
	case change.op == opRemove:
		return c.remove(name, was, info)
	case change.op == opTouch:
		return c.touch(name, was, change, info)
	default:
		return c.put(name, was, change, info)
	}
}

func (c *committer) dir(name string, was, change *node, info *confined.Info) error {
	mode, readOnly := info.Mode()&modeBits, c.files.ReadOnly(name)
	if readOnly {
		if change.mode != c.shownMode(name, info) && (was == nil || was.mode != change.mode) {
			c.report.note(Note{Kind: ReadOnly, Path: name})
		}
		return c.entries(name, was, change) // A writable mount may lie below.
	}
	if err := c.chmod(c.files, name, mode, mode|0o700); err != nil {
		return err
	}
	if err := c.entries(name, was, change); err != nil {
		return err
	}
	return c.chmod(c.files, name, mode|0o700, c.chooseMode(name, was, change, mode))
}

// chooseMode returns the mode for a name that both sides have. Its mode on this side is own.
func (c *committer) chooseMode(name string, was, change *node, own fs.FileMode) fs.FileMode {
	switch {
	case own == change.mode || was != nil && was.mode == change.mode:
		return own
	case was != nil && (was.mode == own || was.mode == fs.ModeDir): // A root has no mode before the first transfer.
		return change.mode
	}
	if c.report.note(Note{Kind: ModeChangedTwice, Path: name}); c.truth {
		return own
	}
	return change.mode
}

func (c *committer) touch(name string, was, change *node, info *confined.Info) error {
	if info == nil || !info.Mode().IsRegular() {
		return nil
	}
	same, _ := c.sameContent(name, was, info)
	mode := info.Mode() & modeBits
	if err := c.chmod(c.files, name, mode, c.chooseMode(name, was, change, mode)); err != nil || !same {
		return err
	}
	change.frees = was.frees
	if change.modified == was.modified {
		return nil
	}
	return c.setTime(c.files, name, info.ModTime(), time.Unix(0, change.modified))
}

// unchanged compares something that is not a folder. A new time alone is no change that could be lost.
func (s *Side) unchanged(name string, was *node, info *confined.Info) bool {
	if was == nil || was.mode != s.shownMode(name, info) {
		return false
	}
	if info.IsSymlink() {
		target, err := s.files.Readlink(name)
		return err == nil && target == was.target
	}
	same, _ := s.sameContent(name, was, info)
	return same
}

func (s *Side) onlyModeChanged(name string, was *node, info *confined.Info) bool {
	if !info.Mode().IsRegular() {
		return false
	}
	same, _ := s.sameContent(name, was, info)
	return same
}

// clear reports whether all that is at a name may go. If not, it removes the parts of it that may.
func (c *committer) clear(name string, was *node, info *confined.Info) (whole bool, err error) {
	switch {
	case c.files.ReadOnly(name):
		return false, nil
	case !travels(info):
		return !c.truth, nil
	case !info.IsDir() || !was.isDir():
		return !c.files.Pinned(name) && c.unchanged(name, was, info), nil
	}
	mode := info.Mode() & modeBits
	if err := c.chmod(c.files, name, mode, mode|0o700); err != nil {
		return false, err
	}
	entries, err := c.files.ReadDirInfo(name)
	if err != nil {
		return false, err
	}
	var free []string
	for _, entry := range entries {
		child := name + "/" + entry.Name()
		if whole, err := c.clear(child, was.child(entry.Name()), entry); err != nil {
			return false, err
		} else if whole {
			free = append(free, child)
		}
	}
	if len(free) == len(entries) && !c.files.Pinned(name) {
		return true, nil
	}
	for _, child := range free {
		if err := c.discard(child); err != nil {
			return false, err
		}
	}
	return false, c.chmod(c.files, name, mode|0o700, mode)
}

func (c *committer) discard(name string) error {
	bin, at, err := c.stages.bin(name)
	if err != nil {
		return err
	}
	return c.move(c.files, name, bin, at)
}

func (c *committer) remove(name string, was *node, info *confined.Info) error {
	if info == nil {
		return nil
	}
	switch whole, err := c.clear(name, was, info); {
	case err != nil:
		return err
	case whole:
		return c.discard(name)
	case c.files.Pinned(name):
		c.report.note(Note{Kind: ReadOnly, Path: name})
	default:
		c.report.note(Note{Kind: ChangedAndRemoved, Path: name})
	}
	return nil
}

// put brings in a file, a link, or a folder where this side has none.
func (c *committer) put(name string, was, change *node, info *confined.Info) error {
	stage, at, err := c.stages.place(name)
	if err != nil {
		return err
	}
	if change.op == opDir && was.isDir() {
		if _, err := stage.Lstat(at); errors.Is(err, fs.ErrNotExist) {
			return nil // This side has removed the folder, and the sender has put nothing in it.
		}
	}
	if info == nil {
		if was != nil {
			c.report.note(Note{Kind: ChangedAndRemoved, Path: name})
		}
		return c.moveIn(stage, at, name, change)
	}
	if c.files.Pinned(name) {
		return c.overwrite(stage, at, name, was, change, info)
	}
	switch whole, err := c.clear(name, was, info); {
	case err != nil:
		return err
	case whole:
		return c.replace(stage, at, name, change, info)
	case c.unchanged(name, change, info):
		return nil // Both sides made the same change.
	case change.isFile() && c.onlyModeChanged(name, was, info):
		if err := c.replace(stage, at, name, change, info); err != nil {
			return err
		}
		return c.chmod(c.files, name, change.mode, c.chooseMode(name, was, change, info.Mode()&modeBits))
	}
	aside := asideName(name)
	if c.report.note(Note{Kind: BothChanged, Path: name, Copy: aside}); c.truth {
		return c.moveIn(stage, at, aside, change)
	}
	if err := c.move(c.files, name, c.files, aside); err != nil {
		return err
	}
	return c.moveIn(stage, at, name, change)
}

func asideName(name string) string {
	dir, base := path.Split(name)
	suffix := ".conflict-" + strings.ToLower(rand.Text()[:8])
	return dir + base[:min(len(base), maxName-len(suffix))] + suffix
}

// replace leaves a file's name in place throughout if it can, for whoever is reading it.
func (c *committer) replace(stage *confined.FS, at, name string, change *node, info *confined.Info) error {
	bin, old, err := c.stages.bin(name)
	if err != nil {
		return err
	}
	if info.IsDir() || change.op == opDir || bin.LinkFrom(c.files, name, old) != nil {
		if err := c.move(c.files, name, bin, old); err != nil {
			return err
		}
	} else {
		c.did(func() error { return c.files.RenameFrom(bin, old, name) })
	}
	return c.moveIn(stage, at, name, change)
}

func (c *committer) moveIn(stage *confined.FS, at, name string, change *node) (err error) {
	if change.op != opDir {
		if err := c.move(stage, at, c.files, name); err != nil {
			return err
		}
		// The rename has changed the stamp. Without a new one the next scan would read the file.
		if info, err := c.files.Lstat(name); err == nil && change.isFile() {
			now := stampOf(info)
			if now.changed = change.stamp.changed; now == change.stamp && change.settled {
				change.restamp(info, time.Now())
			}
		}
		return nil
	}
	// Moving a folder writes to it, so its own mode comes last.
	if err := c.setModes(stage, at, change); err != nil {
		return err
	}
	if err := c.move(stage, at, c.files, name); err != nil {
		return err
	}
	return c.chmod(c.files, name, stagedMode, change.mode)
}

// setModes gives the staged folders below dir their modes, the deepest first.
func (c *committer) setModes(stage *confined.FS, at string, dir *node) error {
	for _, change := range dir.children {
		if change.op != opDir {
			continue
		}
		child := at + "/" + change.name
		if err := c.setModes(stage, child, change); err != nil {
			return err
		}
		// A folder that the sender had before is staged only if something was put in it.
		if err := c.chmod(stage, child, stagedMode, change.mode); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// overwrite changes a name that can't be replaced, which works only for a file that is a mount of its own.
func (c *committer) overwrite(stage *confined.FS, at, name string, was, change *node, info *confined.Info) error {
	switch {
	case change.op != opFile || !info.Mode().IsRegular():
		c.report.note(Note{Kind: ReadOnly, Path: name})
		return nil
	case c.unchanged(name, change, info):
		return nil
	case !c.unchanged(name, was, info):
		aside := asideName(path.Join(spareDir, path.Base(name)))
		c.report.note(Note{Kind: BothChanged, Path: name, Copy: aside})
		c.did(func() error { return c.files.RemoveAll(aside) })
		return copyFile(stage, at, c.files, aside)
	}
	bin, old, err := c.stages.bin(name)
	if err == nil {
		err = copyFile(c.files, name, bin, old)
	}
	if err != nil {
		return err
	}
	c.did(func() error { return copyFile(bin, old, c.files, name) })
	if err := copyFile(stage, at, c.files, name); err != nil {
		return err
	}
	if err := c.setTime(c.files, name, info.ModTime(), time.Unix(0, change.modified)); err != nil {
		return err
	}
	return c.chmod(c.files, name, info.Mode()&modeBits, change.mode)
}
