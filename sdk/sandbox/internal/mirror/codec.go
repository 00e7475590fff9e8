package mirror

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
)

// A change is its op, name, permissions, size, time and target, where numbers are varints and a text follows its
// length. The target of a hard link is the other name's path. A folder's changes come next, in the order of their names
// and up to an opEnd. A file's content comes next in chunks, each after its length, up to an empty one.

const (
	chunkSize        = mux.MaxFrame
	maxName, maxPath = 255, 4095
	stickyBit        = 0o1000
)

func appendText(to []byte, text string) []byte {
	return append(binary.AppendVarint(to, int64(len(text))), text...)
}

func appendChange(to []byte, n *node) []byte {
	bits := int64(n.mode.Perm())
	if n.mode&fs.ModeSticky != 0 {
		bits |= stickyBit
	}
	to = appendText(append(to, byte(n.op)), n.name)
	for _, number := range [...]int64{bits, n.size, n.modified} {
		to = binary.AppendVarint(to, number)
	}
	return appendText(to, n.target)
}

// decoder keeps its first error, and returns zeros from then on.
type decoder struct {
	*bufio.Reader
	err error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("the transfer makes no sense: "+format, args...)
	}
}

func (d *decoder) number(least, most int64) (n int64) {
	if d.err == nil {
		n, d.err = binary.ReadVarint(d)
	}
	if d.err != nil || n < least || n > most {
		d.fail("%d is out of range", n)
		return 0
	}
	return n
}

// bytes returns a text that is valid until the next call.
func (d *decoder) bytes(most int64) (text []byte) {
	if size := d.number(0, most); size > 0 {
		if text, d.err = d.Peek(int(size)); d.err != nil {
			return nil
		}
		_, _ = d.Discard(len(text))
	}
	return text
}

// change returns nil at the end of a folder's changes, and after an error.
func (d *decoder) change() *node {
	var kind byte
	if d.err == nil {
		kind, d.err = d.ReadByte()
	}
	if d.err != nil || op(kind) == opEnd {
		return nil
	}
	n := &node{op: op(kind), name: string(d.bytes(chunkSize))}
	if n.op == opFail && d.err == nil {
		d.err = fmt.Errorf("the sender failed: %.300q", n.name)
	}
	bits := d.number(0, stickyBit|0o777)
	n.size, n.modified, n.target = d.number(0, Unlimited), d.number(-1<<63, 1<<63-1), string(d.bytes(maxPath))
	if n.mode = fs.FileMode(bits).Perm(); bits&stickyBit != 0 {
		n.mode |= fs.ModeSticky
	}
	switch {
	case n.op > opFail:
		d.fail("there is no change of kind %d", kind)
	case n.op == opDir:
		n.mode |= fs.ModeDir
	case n.op == opSymlink:
		n.mode = fs.ModeSymlink
	}
	if d.err != nil {
		return nil
	}
	return n
}

func validName(name string) bool {
	return name != "" && name != "." && name != ".." && len(name) <= maxName && !strings.ContainsAny(name, "/\x00")
}

// failure never passes for a proper end.
func (d *decoder) failure() error {
	if errors.Is(d.err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return d.err
}
