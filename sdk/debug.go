package sdk

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/internal/oneconn"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// debugSocket is empty in a plugin that a host started, whatever its variables.
func debugSocket() string {
	if os.Getenv(protocol.Handshake.MagicCookieKey) != "" {
		return ""
	}
	return os.Getenv(protocol.DebugVariable)
}

// serveVisitors makes each connection a worker of its own, so that one session in a debugger outlasts many hosts.
func serveVisitors(socket string, open opener) error {
	listener, err := listenPrivately(socket)
	if err != nil {
		return fmt.Errorf("can't listen for hosts: %w", err)
	}
	if abs, err := filepath.Abs(socket); err == nil {
		socket = abs
	}
	fmt.Fprintf(os.Stderr, "Waiting for hosts, without Landlock or seccomp. Add this to the plugin block:\n\n  attach = %q\n\n", socket)
	log := hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, Output: os.Stderr})
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go serveVisitor(conn, &server{open: open, log: log, onCloser: func() {}})
	}
}

// listenPrivately keeps other users out, since whoever connects chooses the mounts.
func listenPrivately(socket string) (net.Listener, error) {
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(socket) // An earlier run left it. If it stays, Listen says so.
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func serveVisitor(conn net.Conn, s *server) {
	hostGone := make(chan struct{})
	grpcServer := newGRPCServer(func() { close(hostGone) })
	protocol.RegisterBackendServer(grpcServer, s)
	_ = grpcServer.Serve(oneconn.Listener(conn)) // Its error is that there is no second connection.
	<-hostGone
	grpcServer.Stop()
	s.closeBackend()
	if files := s.files.Load(); files != nil {
		files.Close()
	}
}
