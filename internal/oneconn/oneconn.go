// Package oneconn hands a connection that is already made to a server that takes only listeners.
package oneconn

import "net"

// Listener gives the connection once, and then fails. So a server's Serve returns at once, and leaves the connection to a
// goroutine.
func Listener(conn net.Conn) net.Listener { return &listener{conn: conn} }

type listener struct {
	conn  net.Conn
	taken bool
}

func (l *listener) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *listener) Addr() net.Addr { return l.conn.LocalAddr() }

func (*listener) Close() error { return nil }
