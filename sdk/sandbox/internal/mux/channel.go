package mux

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

var (
	// ErrClosed means that one end closed the channel or the session.
	ErrClosed = errors.New("the channel is closed")
	// ErrBroken means that the stream ended, or that the peer broke the rules.
	ErrBroken = errors.New("the stream broke")
)

// Channel is a two-way byte stream. One goroutine may read while another writes.
type Channel struct {
	session     *Session
	id          uint32
	interrupted chan struct{}
	interrupt   func()

	mu         sync.Mutex
	changed    sync.Cond
	unread     bytes.Buffer
	uncredited int // Read, but not yet reported to the peer.
	credit     int // What may still be written.
	readEnded  bool
	writeEnded bool
	err        error
}

func newChannel(session *Session, id uint32) *Channel {
	c := &Channel{session: session, id: id, credit: Window, interrupted: make(chan struct{})}
	c.interrupt = sync.OnceFunc(func() { close(c.interrupted) })
	c.changed.L = &c.mu
	return c
}

// Session returns the session that the channel belongs to.
func (c *Channel) Session() *Session { return c.session }

// Read returns all that the peer wrote, even if it has closed since. It ends with io.EOF only after CloseWrite.
func (c *Channel) Read(p []byte) (int, error) {
	c.mu.Lock()
	for c.unread.Len() == 0 && !c.readEnded && c.err == nil {
		c.changed.Wait()
	}
	if c.unread.Len() == 0 {
		defer c.mu.Unlock()
		if c.readEnded {
			return 0, io.EOF
		}
		return 0, c.err
	}
	n, _ := c.unread.Read(p)
	c.uncredited += n
	var credit int
	if c.uncredited >= Window/2 && c.err == nil {
		credit, c.uncredited = c.uncredited, 0
	}
	c.mu.Unlock()
	if credit > 0 {
		// A failure ends the session, which the next call reports.
		_ = c.session.send(frameCredit, c.id, binary.BigEndian.AppendUint32(nil, uint32(credit)))
	}
	return n, nil
}

// Write blocks while the peer is a window behind.
func (c *Channel) Write(p []byte) (written int, err error) {
	for written < len(p) {
		n, err := c.reserve(min(len(p)-written, MaxFrame))
		if err != nil {
			return written, err
		}
		if err := c.session.send(frameData, c.id, p[written:written+n]); err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

func (c *Channel) reserve(wanted int) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.credit == 0 && c.err == nil && !c.writeEnded {
		c.changed.Wait()
	}
	switch {
	case c.err != nil:
		return 0, c.err
	case c.writeEnded:
		return 0, ErrClosed
	}
	n := min(wanted, c.credit)
	c.credit -= n
	return n, nil
}

// CloseWrite makes the peer's reads end with io.EOF.
func (c *Channel) CloseWrite() error {
	c.mu.Lock()
	c.writeEnded = true
	c.changed.Broadcast()
	c.mu.Unlock()
	return c.session.send(frameEnd, c.id, nil)
}

// Interrupt asks the peer to stop what the channel is for. It overtakes data that is unsent or unread.
func (c *Channel) Interrupt() error { return c.session.send(frameInterrupt, c.id, nil) }

// Interrupted is closed once the peer has called Interrupt, or the channel has closed.
func (c *Channel) Interrupted() <-chan struct{} { return c.interrupted }

// Close ends both directions.
func (c *Channel) Close() error {
	c.drop(ErrClosed)
	if !c.session.forget(c.id) {
		return nil
	}
	return c.session.send(frameClose, c.id, nil)
}

func (c *Channel) drop(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
	c.changed.Broadcast()
	c.interrupt()
}

func (c *Channel) deliver(kind frameKind, payload []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch kind {
	case frameData:
		if c.unread.Len()+c.uncredited+len(payload) > Window {
			return errors.New("the peer wrote past its window")
		}
		c.unread.Write(payload)
	case frameCredit:
		if len(payload) != 4 || int64(binary.BigEndian.Uint32(payload)) > int64(Window-c.credit) {
			return errors.New("the peer gave credit for data that it never had")
		}
		c.credit += int(binary.BigEndian.Uint32(payload))
	case frameEnd:
		c.readEnded = true
	default:
		c.interrupt()
	}
	c.changed.Broadcast()
	return nil
}
