package mirror

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// modeBits are all of a mode that travels. Owners and set-id bits don't.
const modeBits = fs.ModeType | fs.ModePerm | fs.ModeSticky

// op is what a change does to a name.
type op byte

const (
	opEnd    op = iota // Ends a folder's changes.
	opRemove           // The name is gone, with all below it.
	opDir              // The name is a folder. The changes in it follow.
	opSymlink
	opFile    // The content follows.
	opTouch   // Only the file's mode or time has changed.
	opOldLink // Another name for a file that the receiver has. With a removal, that is a rename.
	opNewLink // Another name for a file that came earlier in this transfer.
	opFail    // The sender can't go on, and says why.
)

// node is a name as a side remembers it or, in a tree of changes, as it has become.
type node struct {
	name string
	op   op
	mode fs.FileMode
	// size and modified are a file's, and target is a symbolic link's.
	size, modified int64
	target         string
	// children are in the byte order of their names.
	children []*node

	// The rest is about this side's own file, and never travels.
	hash  uint64
	stamp stamp
	// settled says that no later write can leave the stamp as it is.
	settled bool
	// frees is the space that removing this name gives back.
	frees int64
}

type inode struct{ device, number uint64 }

// stamp changes whenever a file does, unless the write falls in the same tick of the disk's clock as the one before.
type stamp struct {
	inode                   inode
	size, modified, changed int64
}

func stampOf(info *confined.Info) stamp {
	return stamp{inode{info.Device, info.Inode}, info.Size(), info.ModTime().UnixNano(), info.ChangeTime.UnixNano()}
}

// restamp takes a file as it was before its content was read, or after it was written.
func (n *node) restamp(info *confined.Info, at time.Time) {
	tick := 25 * time.Millisecond
	if info.ChangeTime.Nanosecond() == 0 {
		tick = 2 * time.Second // This file system may count whole seconds, or pairs of them.
	}
	n.stamp, n.frees = stampOf(info), 0
	n.settled = at.Sub(info.ChangeTime) > tick || at.Sub(info.ModTime()).Abs() > tick
	if info.Links == 1 {
		n.frees = min(info.Size(), info.Blocks*512)
	}
}

// inherit says that the content is that of another node.
func (n *node) inherit(from *node) {
	n.size, n.hash, n.stamp, n.settled = from.size, from.hash, from.stamp, from.settled
}

func (n *node) isDir() bool  { return n != nil && n.mode.IsDir() }
func (n *node) isFile() bool { return n != nil && n.op != opRemove && n.mode.IsRegular() }

// child returns nil if there is none, or if n is nil.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return n.children[i]
}

// find returns the node at a guest path, given the top of a tree.
func (n *node) find(name string) *node {
	for _, at := range n.children {
		if rest, ok := strings.CutPrefix(name, "/"+at.name+"/"); ok {
			for element := range strings.SplitSeq(rest, "/") {
				at = at.child(element)
			}
			return at
		}
	}
	return nil
}

// walk visits a node and all below it, each folder before what it holds. Visit says whether to go into a folder.
func (n *node) walk(name string, visit func(name string, n *node) bool) {
	if visit(name, n) {
		for _, child := range n.children {
			child.walk(name+"/"+child.name, visit)
		}
	}
}

// merge returns what a folder is once its changes have been made. It uses both trees up. Was may be nil.
func merge(was, now *node) *node {
	var old []*node
	if was != nil {
		old = was.children
	}
	children := make([]*node, 0, max(len(old), len(now.children)))
	for _, change := range now.children {
		for len(old) > 0 && old[0].name < change.name {
			children, old = append(children, old[0]), old[1:]
		}
		var before *node
		if len(old) > 0 && old[0].name == change.name {
			before, old = old[0], old[1:]
		}
		switch change.op {
		case opRemove:
		case opDir:
			children = append(children, merge(before, change))
		default:
			children = append(children, change)
		}
	}
	now.children = append(children, old...)
	return now
}
