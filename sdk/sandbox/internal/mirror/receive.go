package mirror

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

const (
	// entryCost is what a name counts against the budget before it holds anything, as in the confined file system.
	entryCost = 512
	// maxChanges bounds the memory that a sandbox can make the host use.
	maxChanges = 1 << 20
)

// receiver writes changes to the stage. On the host it trusts nothing that it reads.
type receiver struct {
	*Side
	decoder
	ctx     context.Context
	channel *mux.Channel
	stages  stages
	changes *node
	count   int
	report  Report
	// again is set when a link could not be made.
	again bool

	budget, staged int64
	// room is how much may be staged: the budget, and all that the changes could possibly free.
	room int64
	// linked holds the files of the base that have been given another name.
	linked map[*node]bool
}

func (s *Side) receive(ctx context.Context, c *mux.Channel, budget int64) (Report, error) {
	// Most pulls find nothing, and should cost no buffer.
	blocks := &blockReader{from: c}
	if err := blocks.next(); err != nil || op(blocks.unread[0]) == opEnd {
		return Report{}, err
	}
	s.hashes = nil
	r := &receiver{
		Side: s, decoder: decoder{Reader: bufio.NewReaderSize(blocks, 2*chunkSize)}, ctx: ctx, channel: c,
		stages: stages{side: s}, changes: &node{op: opDir, mode: s.base.mode}, budget: budget, room: budget,
		linked: map[*node]bool{},
	}
	r.dir("", s.base, r.changes)
	err := r.failure()
	if err == nil {
		err = r.finish()
	}
	// The stages go before the receipt, on which a guest may start.
	if r.stages.remove(); err != nil {
		return Report{}, err
	}
	// The changes are in place, so a stream that breaks now is the next transfer's failure.
	if _, _ = c.Write(wire.Encode(wire.KindReceipt, receipt{Again: r.again, Report: r.report})); r.again {
		return Report{}, errAgain
	}
	return r.report, nil
}

func (r *receiver) finish() error {
	if r.again {
		return nil
	}
	if r.truth && r.wanted() {
		r.report.Added = r.staged - r.freedBy("", r.base, r.changes)
		r.report.OverBudget = r.report.Added > r.budget
	}
	if r.report.OverBudget || r.report.Abandoned {
		r.report.Added = 0
	} else if err := r.commit(); err != nil {
		return err
	}
	if len(r.report.Lines()) > 0 { // What was declined differs from the base, with no event to say so.
		r.news.whole = allRoots
	}
	r.base = merge(r.base, r.changes)
	return nil
}

// wanted reports whether changes are still being staged. Once they aren't, the rest are only listed.
func (r *receiver) wanted() bool {
	if r.again || r.report.OverBudget || r.report.Abandoned {
		return false
	}
	if r.ctx.Err() != nil {
		r.giveUp(&r.report.Abandoned)
	}
	return !r.report.Abandoned
}

func (r *receiver) giveUp(why *bool) {
	*why = true
	_ = r.channel.Interrupt() // A broken stream fails the next read.
}

func (r *receiver) dir(name string, was, dir *node) {
	for last := ""; ; {
		change := r.change()
		if change == nil {
			return
		}
		child, before := name+"/"+change.name, was.child(change.name)
		if r.check(name, last, before, change); r.err != nil {
			return
		}
		last, dir.children = change.name, append(dir.children, change)
		if err := r.stage(child, before, change); err != nil && r.err == nil {
			r.err = fmt.Errorf("write %.300q: %w", child, cause(err))
		}
		if change.op == opDir {
			r.dir(child, before, change)
		}
	}
}

// cause drops the stage's path from an error, which means nothing to a user.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// check leaves a change no way to name anything but an entry of its own folder, and that only once.
func (r *receiver) check(dir, last string, was, change *node) {
	switch r.count++; {
	case dir == "" && (was == nil || change.op != opDir), dir != "" && !validName(change.name):
		r.fail("%.300q is no name for a change in %.300q", change.name, dir+"/")
	case change.name <= last:
		r.fail("%.300q is out of order", change.name)
	case change.op == opRemove && was == nil, change.op == opTouch && !was.isFile():
		r.fail("%.300q was not there to change", change.name)
	case len(dir)+len(change.name) >= maxPath:
		r.err = fmt.Errorf("a path below %.300q is longer than %d bytes", dir, maxPath)
	case r.truth && r.count > maxChanges:
		r.err = fmt.Errorf("more than %d files were changed at once", maxChanges)
	}
}

// stage reads the rest of a change, and writes it unless it is to be declined.
func (r *receiver) stage(name string, was, change *node) error {
	target := change.target
	change.target = ""
	switch {
	case change.op == opTouch:
		change.inherit(was)
		return nil
	case change.op == opRemove, change.op == opDir && was.isDir():
		return nil
	case !r.wanted() || r.files.ReadOnly(name) || !r.charge(change, target):
		if change.op == opFile {
			return r.content(nil, change)
		}
		return nil
	}
	stage, at, err := r.stages.place(name)
	if err != nil {
		return err
	}
	switch change.op {
	case opDir:
		return stage.MkdirAll(at, 0o700)
	case opSymlink:
		change.target = target
		return withParents(stage, at, func() error { return stage.Symlink(target, at) })
	case opFile:
		return r.file(stage, at, change)
	default:
		if !r.link(name, target, change) {
			r.giveUp(&r.again)
		}
		return nil
	}
}

// charge reports whether there is room to stage a change.
func (r *receiver) charge(change *node, target string) bool {
	if r.staged += entryCost + int64(len(target)); change.op == opFile {
		r.staged += change.size
	}
	if r.staged > r.room && r.room == r.budget {
		r.room += 1 + r.weigh("", r.base)
	}
	if r.staged > r.room {
		r.giveUp(&r.report.OverBudget)
	}
	return !r.report.OverBudget
}

// weigh returns the space that removing a tree would free.
func (r *receiver) weigh(name string, tree *node) (total int64) {
	tree.walk(name, func(name string, n *node) bool {
		if !r.files.ReadOnly(name) {
			total += entryCost + int64(len(n.target)) + n.frees
		}
		return true
	})
	return total
}

// freedBy returns the space of all that a folder's changes remove or replace.
func (r *receiver) freedBy(name string, was, dir *node) (total int64) {
	for _, change := range dir.children {
		switch child, before := name+"/"+change.name, was.child(change.name); {
		case before == nil || change.op == opTouch:
		case change.op == opDir && before.isDir():
			total += r.freedBy(child, before, change)
		default:
			total += r.weigh(child, before)
		}
	}
	return total
}

func (r *receiver) file(stage *confined.FS, at string, change *node) error {
	var file *confined.File
	err := withParents(stage, at, func() (err error) {
		file, err = stage.OpenFile(at, os.O_WRONLY|os.O_CREATE|os.O_EXCL, change.mode)
		return err
	})
	if err != nil {
		return err
	}
	defer file.Close()
	if err := r.content(file, change); err != nil {
		return err
	}
	modified := time.Unix(0, change.modified)
	if err := stage.Lchtimes(at, time.Now(), modified); err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode()&modeBits != change.mode { // The umask took a bit.
		if err = stage.Chmod(at, change.mode); err == nil {
			info, err = file.Stat()
		}
	}
	if err == nil {
		change.restamp(info, time.Now())
		change.modified = change.stamp.modified // As this disk rounds it.
	}
	return err
}

// content reads a file's chunks, and writes them to file unless that is nil.
func (r *receiver) content(file *confined.File, change *node) error {
	hasher := r.hasher()
	var size int64
	for {
		chunk := r.bytes(min(change.size-size, chunkSize))
		if len(chunk) == 0 {
			break
		}
		if size += int64(len(chunk)); file == nil || !r.wanted() {
			continue
		}
		_, _ = hasher.Write(chunk)
		if _, err := file.Write(chunk); err != nil {
			return err
		}
	}
	// Content that was not taken must never pass for what this side has, not even for an empty file.
	if file != nil && r.wanted() {
		change.size, change.hash = size, hasher.Sum64()
	}
	return nil
}

// link reports false if the other name is not the file that the sender takes it for, or can't be linked to.
func (r *receiver) link(name, otherName string, change *node) bool {
	other, from, at := r.changes.find(otherName), r.files, otherName
	if change.op == opOldLink {
		other = r.base.find(otherName)
	}
	mount, _ := r.mountOf(name)
	if its, rest := r.mountOf(otherName); its != mount || rest == "" || !other.isFile() || other.mode != change.mode {
		return false
	}
	if change.op == opNewLink {
		from, at, _ = r.stages.place(otherName) // The mount has a stage by now.
	} else if !r.linked[other] {
		if info, err := r.files.Lstat(otherName); err != nil || !r.unchanged(otherName, other, info) {
			return false
		}
	}
	stage, to, _ := r.stages.place(name)
	if withParents(stage, to, func() error { return stage.LinkFrom(from, at, to) }) != nil {
		return false
	}
	r.linked[other], other.frees = true, 0
	change.inherit(other)
	change.modified = other.modified
	return true
}
