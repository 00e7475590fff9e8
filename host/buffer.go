package host

import (
	"strings"
	"unicode/utf8"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
)

const defaultBufferSize = 32 * units.MiB

// headAndTail keeps the first and the last half of size bytes of a stream.
type headAndTail struct {
	size  int
	head  strings.Builder
	tail  []byte
	total int64
}

func (b *headAndTail) tailSize() int { return b.size / 2 }

func (b *headAndTail) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	n := min(len(p), b.size-b.tailSize()-b.head.Len())
	b.head.Write(p[:n])
	b.tail = append(b.tail, p[n:]...)
	// Letting the tail grow to twice its size moves each byte at most once.
	if extra := len(b.tail) - b.tailSize(); extra > b.tailSize() {
		b.tail = append(b.tail[:0], b.tail[extra:]...)
	}
	return len(p), nil
}

func (b *headAndTail) truncated() bool { return b.total > int64(b.size) }

func (b *headAndTail) String() string {
	head, tail := b.head.String(), string(b.tail[max(0, len(b.tail)-b.tailSize()):])
	if b.truncated() {
		// Text that is cut in the middle of a character would no longer be text.
		head, tail = dropBrokenEnd(head), dropBrokenStart(tail)
	}
	return head + tail
}

func dropBrokenEnd(text string) string {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRuneInString(text[i:]) {
				return text[:i]
			}
			break
		}
	}
	return text
}

func dropBrokenStart(text string) string {
	for i := range min(len(text), utf8.UTFMax) {
		if utf8.RuneStart(text[i]) {
			return text[i:]
		}
	}
	return text
}
