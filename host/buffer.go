package host

import (
	"bytes"
	"strings"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/utf8cut"
)

const defaultBufferSize = 32 * units.MiB

// headAndTail keeps the first and the last half of size bytes of a stream.
type headAndTail struct {
	size       int
	head, tail bytes.Buffer
	total      int64
}

func (b *headAndTail) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	tailSize := b.size / 2
	n := min(len(p), b.size-tailSize-b.head.Len())
	b.head.Write(p[:n])
	rest := p[max(n, len(p)-tailSize):]
	b.tail.Next(max(0, b.tail.Len()+len(rest)-tailSize))
	b.tail.Write(rest)
	return len(p), nil
}

func (b *headAndTail) truncated() bool { return b.total > int64(b.size) }

func (b *headAndTail) String() string {
	head, tail := b.head.Bytes(), b.tail.Bytes()
	if b.truncated() {
		head, tail = utf8cut.TrimEnd(head), utf8cut.TrimStart(tail)
	}
	var text strings.Builder
	text.Grow(len(head) + len(tail))
	text.Write(head)
	text.Write(tail)
	return text.String()
}
