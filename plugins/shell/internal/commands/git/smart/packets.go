package smart

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// The packets that hold nothing.
const flush, delimiter = "0000", "0001"

// packet frames a line.
func packet(format string, args ...any) string {
	line := fmt.Sprintf(format, args...)
	return fmt.Sprintf("%04x%s\n", len(line)+5, line)
}

var errHungUp = errors.New("the remote end hung up unexpectedly")

// packets reads what a server sends.
type packets struct{ in *bufio.Reader }

func newPackets(source io.Reader) packets { return packets{bufio.NewReaderSize(source, 128<<10)} }

// next returns a packet's content, which is valid until the next call. It is nil for a flush or a delimiter.
func (p packets) next() ([]byte, error) {
	head, err := p.peek(4)
	if err != nil {
		return nil, err
	}
	length, err := strconv.ParseUint(string(head), 16, 16)
	if err != nil || length == 3 {
		return nil, fmt.Errorf("protocol error: bad line length %q", head)
	}
	whole, err := p.peek(max(int(length), 4))
	_, _ = p.in.Discard(len(whole)) // It is in the buffer.
	if err != nil || length < 4 {
		return nil, err
	} else if len(whole) >= 8 && string(whole[4:8]) == "ERR " {
		return nil, fmt.Errorf("remote error: %s", strings.TrimSpace(string(whole[8:])))
	}
	return whole[4:], nil
}

func (p packets) peek(n int) ([]byte, error) {
	data, err := p.in.Peek(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errHungUp
	}
	return data, err
}

// lines calls use for each line up to the next flush.
func (p packets) lines(use func(line string) error) error {
	for {
		content, err := p.next()
		if content == nil {
			return err
		} else if err := use(strings.TrimSuffix(string(content), "\n")); err != nil {
			return err
		}
	}
}

// The bands that share a response.
const dataBand, messageBand, errorBand = 1, 2, 3

// bands reads the data band up to the next flush, and shows the messages that come between.
type bands struct {
	packets
	messages io.Writer
	midLine  bool
	// rest is what is unread of the current packet, and err why there are no more.
	rest []byte
	err  error
}

func (b *bands) Read(p []byte) (int, error) {
	for len(b.rest) == 0 && b.err == nil {
		content, err := b.next()
		b.take(content, err)
	}
	if len(b.rest) == 0 {
		return 0, b.err
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

func (b *bands) take(content []byte, err error) {
	switch {
	case err != nil:
		b.err = err
	case content == nil:
		b.err = io.EOF
	case len(content) == 0:
	case content[0] == dataBand:
		b.rest = content[1:]
	case content[0] == messageBand:
		b.show(string(content[1:]))
	default:
		b.err = fmt.Errorf("remote error: %s", strings.TrimSpace(string(content[1:])))
	}
}

func (b *bands) show(text string) {
	for line := range strings.Lines(text) {
		if !b.midLine {
			line = "remote: " + line
		}
		_, _ = io.WriteString(b.messages, line)
		b.midLine = !strings.HasSuffix(line, "\n")
	}
}
