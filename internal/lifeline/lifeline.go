// Package lifeline tells either end of a plugin's connection when gRPC has given it up, at no cost to each message.
package lifeline

import (
	"net"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Watch returns a connection that calls ended once it has been closed, as gRPC does when the other end goes away.
func Watch(conn net.Conn, ended func()) net.Conn { return &watched{conn, sync.OnceFunc(ended)} }

type watched struct {
	net.Conn
	ended func()
}

func (w *watched) Close() error {
	defer w.ended()
	return w.Conn.Close()
}

// ServerOption watches each connection of a server, whoever made its listener.
func ServerOption(ended func()) grpc.ServerOption {
	return grpc.Creds(watcher{insecure.NewCredentials(), ended})
}

type watcher struct {
	credentials.TransportCredentials
	ended func()
}

func (w watcher) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return w.TransportCredentials.ServerHandshake(Watch(conn, w.ended))
}
