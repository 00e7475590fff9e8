package mux

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
)

// pair joins two sessions by a stream with no buffer at all, the hardest kind not to deadlock on.
func pair(t *testing.T, accept func(*Channel)) *Session {
	near, far := net.Pipe()
	plugin, agent := New(near, Plugin, nil), New(far, Agent, accept)
	t.Cleanup(plugin.Close)
	t.Cleanup(agent.Close)
	return plugin
}

func open(t *testing.T, s *Session, first string) *Channel {
	t.Helper()
	c, err := s.Open([]byte(first))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func echo(c *Channel) {
	defer c.Close()
	if _, err := io.Copy(c, c); err == nil {
		_ = c.CloseWrite()
	}
}

func TestChannelsCarryTheirOwnBytes(t *testing.T) {
	s := pair(t, echo)
	var all sync.WaitGroup
	for seed := range 16 {
		source := rand.NewChaCha8([32]byte{byte(seed)})
		random := rand.New(source)
		sent := make([]byte, random.IntN(4*Window))
		_, _ = source.Read(sent)
		c := open(t, s, "")
		all.Go(func() {
			for rest := sent; len(rest) > 0; {
				n, _ := c.Write(rest[:min(len(rest), 1+random.IntN(2*MaxFrame))])
				rest = rest[n:]
			}
			_ = c.CloseWrite()
		})
		all.Go(func() {
			if got, err := io.ReadAll(c); err != nil || !bytes.Equal(got, sent) {
				t.Errorf("seed %d: got %d of %d bytes: %v", seed, len(got), len(sent), err)
			}
		})
	}
	all.Wait()
}

func TestFullChannelHoldsUpNeitherItsInterruptNorOthers(t *testing.T) {
	s := pair(t, func(c *Channel) {
		var purpose [1]byte
		if _, _ = c.Read(purpose[:]); purpose[0] == 'e' {
			echo(c)
			return
		}
		<-c.Interrupted()
		_, _ = c.Write([]byte("stopped"))
		_ = c.Close()
	})
	full := open(t, s, "f")
	if _, err := full.Write(make([]byte, Window-1)); err != nil {
		t.Fatal(err)
	}
	overflow := make(chan error)
	go func() {
		_, err := full.Write([]byte{0})
		overflow <- err
	}()

	other := open(t, s, "ehello")
	_ = other.CloseWrite()
	if got, _ := io.ReadAll(other); string(got) != "hello" {
		t.Errorf("the other channel gave %q", got)
	}
	_ = full.Interrupt()
	// A close that follows no CloseWrite is not an end of file.
	if got, err := io.ReadAll(full); string(got) != "stopped" || !errors.Is(err, ErrClosed) {
		t.Errorf("got %q, %v", got, err)
	}
	if err := <-overflow; !errors.Is(err, ErrClosed) {
		t.Errorf("a write past the window ended with %v", err)
	}
}

func frame(kind frameKind, id uint32, payload []byte) []byte {
	header := binary.BigEndian.AppendUint32([]byte{byte(kind)}, id)
	return append(binary.BigEndian.AppendUint32(header, uint32(len(payload))), payload...)
}

func TestPeerThatBreaksTheRulesEndsTheSession(t *testing.T) {
	for name, sent := range map[string][]byte{
		"stray text":           []byte("exec format error\n"),
		"a frame too large":    frame(frameData, 1, make([]byte, MaxFrame+1)),
		"data past the window": bytes.Repeat(frame(frameData, 1, make([]byte, MaxFrame)), Window/MaxFrame+1),
		"credit for nothing":   frame(frameCredit, 1, []byte{0, 0, 0, 1}),
		"a short credit":       frame(frameCredit, 1, []byte{1}),
		"an unwanted channel":  frame(frameOpen, 2, nil),
	} {
		t.Run(name, func(t *testing.T) {
			near, far := net.Pipe()
			defer far.Close()
			go func() { _, _ = io.Copy(io.Discard, far) }()
			s := New(near, Plugin, nil)
			c := open(t, s, "")
			_, _ = far.Write(sent)
			<-s.Done()
			if _, err := io.ReadAll(c); !errors.Is(err, ErrBroken) {
				t.Errorf("got %v", err)
			}
		})
	}
}
