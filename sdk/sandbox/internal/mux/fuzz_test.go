package mux

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
)

// FuzzFrames checks that whatever bytes an agent sends, the plugin's session ends as broken, no reader is left waiting, and
// a channel is given only what was sent to it.
func FuzzFrames(f *testing.F) {
	frame := func(kind frameKind, id uint32, payload string) []byte {
		header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{byte(kind)}, id), uint32(len(payload)))
		return append(header, payload...)
	}
	f.Add(slices.Concat(frame(frameData, 1, "a"), frame(frameOpen, 2, "b"), frame(frameData, 2, "c"), frame(frameData, 1, "d")))
	f.Add(slices.Concat(frame(frameCredit, 1, "\x00\x00\x00\x02"), frame(frameInterrupt, 1, ""), frame(frameEnd, 1, "")))
	f.Add(slices.Concat(frame(frameClose, 1, ""), frame(frameData, 1, "late"), frame(frameOpen, 1, "mine now")))
	f.Add(frame(frameCredit, 1, "\xff\xff\xff\xff"))
	f.Add([]byte("exec format error\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		s := New(near, Plugin, func(c *Channel) { _, _ = io.Copy(io.Discard, c) })
		c := open(t, s, "hello")
		_, _ = far.Write(stream) // The session may have heard enough.
		_ = far.Close()
		<-s.Done()
		if !errors.Is(s.Err(), ErrBroken) {
			t.Errorf("the session ended with %v", s.Err())
		}

		var sent []byte
		for len(stream) >= headerSize {
			end := int(min(headerSize+int64(binary.BigEndian.Uint32(stream[5:])), int64(len(stream))))
			if frameKind(stream[0]) == frameData && binary.BigEndian.Uint32(stream[1:]) == c.id {
				sent = append(sent, stream[headerSize:end]...)
			}
			stream = stream[end:]
		}
		if got, _ := io.ReadAll(c); !bytes.HasPrefix(sent, got) || c.credit > Window {
			t.Errorf("the channel was sent %q, and has %q and a credit of %d", sent, got, c.credit)
		}
	})
}
