package mux

import (
	"io"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new([MaxFrame]byte) }}

// Copy is io.Copy, in whole frames if either end is a channel. Between two sockets the kernel may do the work.
func Copy(to io.Writer, from io.Reader) (int64, error) {
	_, toChannel := to.(*Channel)
	if _, fromChannel := from.(*Channel); !toChannel && !fromChannel {
		return io.Copy(to, from)
	}
	buf := buffers.Get().(*[MaxFrame]byte)
	defer buffers.Put(buf)
	// The wrappers hide the methods with which a file or socket would use a small buffer of its own.
	return io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buf[:])
}
