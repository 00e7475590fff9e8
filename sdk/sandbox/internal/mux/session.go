// Package mux carries many channels over one byte stream. Each has a window of its own, so one that nobody reads
// holds up no other, and the stream itself is always drained. Either end may open a channel, and neither is trusted.
package mux

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	// MaxFrame is the most data that one frame holds, and so the most that an interrupt waits behind.
	MaxFrame = 128 << 10
	// Window is how much a channel's writer may be ahead of its reader.
	Window = 4 * MaxFrame

	maxChannels = 4096
	headerSize  = 9 // The kind, the channel's id and the payload's length.
)

type frameKind byte

const (
	frameOpen      frameKind = iota + 1 // A new channel, with its first data.
	frameData                           // More data.
	frameCredit                         // The reader has made room for this many bytes.
	frameEnd                            // No more data comes.
	frameInterrupt                      // See Channel.Interrupt.
	frameClose                          // The sender has forgotten the channel.
)

// Side tells the two ends apart, so that they never choose the same id.
type Side uint32

// The two ends.
const (
	Plugin Side = 1
	Agent  Side = 2
)

// Session is one end of the stream.
type Session struct {
	stream io.ReadWriteCloser
	side   Side
	accept func(*Channel)
	done   chan struct{}

	// Data takes dataTurn before wire, and other frames only wire, so they overtake all data that is waiting.
	dataTurn, wire sync.Mutex
	frame          []byte

	mu       sync.Mutex
	channels map[uint32]*Channel
	nextID   uint32
	err      error
}

// New starts a session. Each channel that the peer opens is given to accept on a goroutine of its own. If accept is
// nil, the peer may open none.
func New(stream io.ReadWriteCloser, side Side, accept func(*Channel)) *Session {
	s := &Session{
		stream: stream, side: side, accept: accept, done: make(chan struct{}),
		channels: map[uint32]*Channel{}, nextID: uint32(side),
	}
	go func() { s.fail(s.receive()) }()
	return s
}

// Open starts a channel with its first bytes, which must fit in a frame.
func (s *Session) Open(first []byte) (*Channel, error) {
	if len(first) > MaxFrame {
		return nil, errors.New("a channel's first bytes must fit in a frame")
	}
	s.mu.Lock()
	c, err := s.add(s.nextID)
	s.nextID += 2
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.credit -= len(first)
	c.mu.Unlock()
	return c, s.send(frameOpen, c.id, first)
}

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.done }

// Err says why the session ended, or is nil.
func (s *Session) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close ends the session and closes its stream.
func (s *Session) Close() { s.fail(ErrClosed) }

func (s *Session) fail(err error) {
	s.mu.Lock()
	if s.err != nil {
		s.mu.Unlock()
		return
	}
	s.err = err
	channels := s.channels
	s.channels = nil
	s.mu.Unlock()
	for _, c := range channels {
		c.drop(err)
	}
	close(s.done)
	_ = s.stream.Close()
}

func (s *Session) add(id uint32) (*Channel, error) {
	switch {
	case s.err != nil:
		return nil, s.err
	case len(s.channels) >= maxChannels:
		return nil, fmt.Errorf("more than %d channels are open", maxChannels)
	case s.channels[id] != nil:
		return nil, fmt.Errorf("channel %d is already open", id)
	}
	s.channels[id] = newChannel(s, id)
	return s.channels[id], nil
}

// forget reports whether the channel was still known.
func (s *Session) forget(id uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.channels[id]
	delete(s.channels, id)
	return known
}

func (s *Session) send(kind frameKind, id uint32, payload []byte) error {
	if kind == frameData {
		s.dataTurn.Lock()
		defer s.dataTurn.Unlock()
	}
	s.wire.Lock()
	defer s.wire.Unlock()
	s.frame = append(s.frame[:0], byte(kind))
	s.frame = binary.BigEndian.AppendUint32(s.frame, id)
	s.frame = binary.BigEndian.AppendUint32(s.frame, uint32(len(payload)))
	s.frame = append(s.frame, payload...)
	if _, err := s.stream.Write(s.frame); err != nil {
		s.fail(fmt.Errorf("%w: %w", ErrBroken, err))
		return s.Err()
	}
	return nil
}

// receive never writes and never waits for a channel's reader.
func (s *Session) receive() error {
	in := bufio.NewReaderSize(s.stream, MaxFrame/2) // As much as a pipe holds.
	var header [headerSize]byte
	var payload []byte
	for {
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return ErrBroken
		}
		kind, size := frameKind(header[0]), binary.BigEndian.Uint32(header[5:])
		if kind < frameOpen || kind > frameClose || size > MaxFrame {
			return fmt.Errorf("%w: %q starts no frame", ErrBroken, header[:])
		}
		if int(size) > cap(payload) {
			payload = make([]byte, size)
		}
		if _, err := io.ReadFull(in, payload[:size]); err != nil {
			return ErrBroken
		}
		if err := s.dispatch(kind, binary.BigEndian.Uint32(header[1:]), payload[:size]); err != nil {
			return fmt.Errorf("%w: %w", ErrBroken, err)
		}
	}
}

func (s *Session) dispatch(kind frameKind, id uint32, payload []byte) error {
	if kind == frameOpen {
		return s.opened(id, payload)
	}
	s.mu.Lock()
	c := s.channels[id]
	s.mu.Unlock()
	switch {
	case c == nil: // The frame crossed our close.
	case kind == frameClose:
		s.forget(id)
		c.drop(ErrClosed)
	default:
		return c.deliver(kind, payload)
	}
	return nil
}

func (s *Session) opened(id uint32, first []byte) error {
	if s.accept == nil || id%2 == uint32(s.side)%2 {
		return fmt.Errorf("the peer may not open channel %d", id)
	}
	s.mu.Lock()
	c, err := s.add(id)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	if err := c.deliver(frameData, first); err != nil {
		return err
	}
	go s.accept(c)
	return nil
}
