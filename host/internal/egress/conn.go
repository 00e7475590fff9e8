package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// ownedConn is closed with its session at the latest.
type ownedConn struct {
	net.Conn
	close func() error
}

func (s *Session) own(conn net.Conn, closed func()) *ownedConn {
	closeOnce := sync.OnceValue(func() error { defer closed(); return conn.Close() })
	stop := context.AfterFunc(s.ctx, func() { _ = closeOnce() })
	return &ownedConn{conn, func() error { stop(); return closeOnce() }}
}

func (c *ownedConn) Close() error { return c.close() }

func (c *ownedConn) CloseWrite() error { return closeWrite(c.Conn) }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// guestConn holds the exec to its bytes. They are counted on the guest's side, where a compressed reply has grown.
type guestConn struct {
	*ownedConn
	session *Session
	// serving is where the bytes go now, or nil while they are a request's head or the gateway's own answer, which must
	// pass so that the guest learns of the limit.
	serving atomic.Pointer[target]
}

func (c *guestConn) Read(p []byte) (int, error) {
	n, err := c.ownedConn.Read(p)
	if over := c.spend(n); over != nil {
		return 0, over
	}
	return n, err
}

func (c *guestConn) Write(p []byte) (int, error) {
	if err := c.spend(len(p)); err != nil {
		return 0, err
	}
	return c.ownedConn.Write(p)
}

func (c *guestConn) spend(n int) error {
	s, t := c.session, c.serving.Load()
	if s.bytes.Add(int64(n)) <= s.gateway.policy.MaxBytes || t == nil || n == 0 {
		return nil
	}
	s.bytes.Add(-int64(n))
	err := refuse(*t, s.tooManyBytes())
	s.noteFailure(err)
	return errors.Join(err, c.Close())
}

// resumedConn reads again what has been looked at.
type resumedConn struct {
	net.Conn
	reader io.Reader
}

func (c *resumedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c *resumedConn) CloseWrite() error { return closeWrite(c.Conn) }

// buffers is an httputil.BufferPool.
type buffers struct{}

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (buffers) Get() []byte { return bufferPool.Get().(*[bufferSize]byte)[:] }

func (buffers) Put(buffer []byte) { bufferPool.Put((*[bufferSize]byte)(buffer)) }
