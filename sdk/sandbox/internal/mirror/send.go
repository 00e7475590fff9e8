package mirror

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
)

type sender struct {
	*Side
	channel *mux.Channel
	out     *bufio.Writer
	report  *Report
	plain   bool
	// old and sent give a path of each file that the receiver had before, or has got in this transfer.
	old, sent map[inode]namedNode
}

type namedNode struct {
	*node
	path string
}

// send writes the changes, and remembers them once the receiver has confirmed.
func (s *Side) send(c *mux.Channel, changes *node, unwatched rootSet, plain bool, report *Report) error {
	if len(changes.children) == 0 {
		s.news.sent(unwatched)
		_, err := (&blockWriter{to: c}).Write([]byte{byte(opEnd)})
		return err
	}
	w := &sender{
		Side: s, channel: c, out: bufio.NewWriterSize(&blockWriter{to: c}, chunkSize), report: report, plain: plain,
		sent: map[inode]namedNode{},
	}
	err := w.dir("", changes)
	if err != nil {
		w.out.Write(appendText([]byte{byte(opFail)}, err.Error()))
	}
	// A receiver that has closed the channel has said why.
	if flushErr := w.out.Flush(); err != nil && flushErr == nil {
		return err
	}
	if err := awaitReceipt(c, report); err != nil {
		return err
	}
	s.base = merge(s.base, changes)
	s.news.sent(unwatched)
	return nil
}

var errSkipped = errors.New("the file was left out")

// dir drops the changes that it could not send.
func (w *sender) dir(name string, dir *node) error {
	sent := dir.children[:0]
	for _, change := range dir.children {
		var err error
		switch child := name + "/" + change.name; change.op {
		case opFile:
			err = w.file(child, change)
		case opDir:
			w.header(change)
			err = w.subdir(child, change)
		default:
			w.header(change)
		}
		if err == nil {
			sent = append(sent, change)
		} else if err != errSkipped {
			return err
		}
	}
	dir.children = sent
	return w.out.WriteByte(byte(opEnd))
}

func (w *sender) subdir(name string, dir *node) error {
	if dir.mode&0o100 == 0 {
		if info, err := w.files.Lstat(name); err == nil {
			defer w.files.OpenUp(name, info, 0o100)()
		}
	}
	return w.dir(name, dir)
}

func (w *sender) header(change *node) { w.out.Write(appendChange(w.out.AvailableBuffer(), change)) }

// file describes the file as it is now, which may not be as the scan saw it.
func (w *sender) file(name string, change *node) error {
	if w.blanks[name] != nil {
		w.header(change)
		return w.content(nil, change)
	}
	now := time.Now()
	file, err := w.openFile(name)
	if err != nil {
		if err := w.report.passOver(name, err); err != nil {
			return err
		}
		return errSkipped
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return errSkipped
	}
	change.mode, change.size, change.modified = w.shownMode(name, info), info.Size(), info.ModTime().UnixNano()
	change.restamp(info, now)
	linked := w.link(name, change, info)
	w.header(change)
	if linked {
		change.target = ""
		return nil
	}
	if info.Links > 1 {
		w.sent[change.stamp.inode] = namedNode{change, name}
	}
	return w.content(file, change)
}

// link turns a change into a link if the receiver has the same file by another name.
func (w *sender) link(name string, change *node, info *confined.Info) bool {
	mount, _ := w.mountOf(name)
	fits := func(other namedNode) bool {
		if other.node == nil || other.path == name || other.mode != change.mode || other.modified != change.modified {
			return false
		}
		if its, _ := w.mountOf(other.path); its != mount {
			return false
		}
		same, _ := w.sameContent(name, other.node, info)
		return same
	}
	if w.plain {
		return false
	}
	other, kind := w.sent[change.stamp.inode], opNewLink
	if !fits(other) {
		if other, kind = w.oldFiles()[change.stamp.inode], opOldLink; !fits(other) {
			return false
		}
	}
	change.op, change.target, change.hash = kind, other.path, other.hash
	return true
}

func (w *sender) oldFiles() map[inode]namedNode {
	if w.old == nil {
		w.old = map[inode]namedNode{}
		w.base.walk("", func(name string, n *node) bool {
			if n.isFile() {
				w.old[n.stamp.inode] = namedNode{n, name}
			}
			return true
		})
	}
	return w.old
}

// content sends no more than the size in the header, and less if the file has shrunk or the receiver has had enough.
func (w *sender) content(file io.Reader, change *node) error {
	hasher := w.hasher()
	var sent int64
	for sent < change.size {
		select {
		case <-w.channel.Interrupted():
			// The hash is unknown, so the stamp alone must tell that the file is still the one that was declined.
			change.settled = true
			return w.out.WriteByte(0)
		default:
		}
		n, err := file.Read(w.buf[:min(change.size-sent, chunkSize)])
		if err == io.EOF {
			break
		}
		if err != nil {
			w.out.WriteByte(0)
			return err
		}
		_, _ = hasher.Write(w.buf[:n])
		w.out.Write(binary.AppendVarint(w.out.AvailableBuffer(), int64(n)))
		w.out.Write(w.buf[:n])
		sent += int64(n)
	}
	change.size, change.hash = sent, hasher.Sum64()
	return w.out.WriteByte(0)
}
