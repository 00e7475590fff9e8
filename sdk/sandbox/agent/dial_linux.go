package agent

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// connectTimeout matters only when the server's backlog is full.
const connectTimeout = 10 * time.Second

// loopback lists a port's addresses. A server that is told to listen on localhost may choose either family.
func loopback(port int) []unix.Sockaddr {
	return []unix.Sockaddr{
		&unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}, &unix.SockaddrInet6{Port: port, Addr: [16]byte{15: 1}},
	}
}

// dial joins the channel to a port on the loopback.
func dial(c *mux.Channel, port int, where places) (first error) {
	for _, address := range loopback(port) {
		var fd int
		var socket *os.File
		var err error
		if where.inside(func() { fd, err = newSocket(address) }); err == nil {
			socket, err = connect(fd, address)
		}
		if err != nil {
			first = cmp.Or(first, err)
			continue
		}
		defer socket.Close()
		if _, err = c.Write(wire.Append(nil, wire.KindConnected, "")); err == nil {
			join(c, socket)
		}
		return err
	}
	return fmt.Errorf("connect to port %d in the sandbox: %w", port, first)
}

// join copies plain bytes both ways, so a failure can only close the channel, which the caller does.
func join(c *mux.Channel, socket *os.File) {
	inbound := make(chan struct{})
	go func() {
		_, err := mux.Copy(socket, c)
		if err == nil {
			_ = control(socket, func(fd int) error { return unix.Shutdown(fd, unix.SHUT_WR) })
		}
		close(inbound)
		<-c.Interrupted()
		_ = socket.Close()
	}()
	if _, err := mux.Copy(c, socket); err == nil && c.CloseWrite() == nil {
		<-inbound
	}
}

func newSocket(address unix.Sockaddr) (int, error) {
	family := unix.AF_INET6
	if _, ok := address.(*unix.SockaddrInet4); ok {
		family = unix.AF_INET
	}
	return unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
}

func sendAtOnce(socket int) { _ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) }

// connect takes a new socket over.
func connect(fd int, address unix.Sockaddr) (*os.File, error) {
	sendAtOnce(fd)
	socket := os.NewFile(uintptr(fd), "")
	_ = socket.SetWriteDeadline(time.Now().Add(connectTimeout))
	raw, err := socket.SyscallConn()
	var outcome error
	if err == nil {
		// Connecting again reports how the first attempt is going.
		err = raw.Write(func(fd uintptr) bool {
			outcome = unix.Connect(int(fd), address)
			return outcome != unix.EINPROGRESS && outcome != unix.EALREADY && outcome != unix.EINTR
		})
	}
	if outcome == unix.EISCONN {
		outcome = nil
	}
	if err = cmp.Or(err, outcome); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return socket, socket.SetWriteDeadline(time.Time{})
}

// control calls use with the file's descriptor, which stays open meanwhile.
func control(file *os.File, use func(fd int) error) (err error) {
	raw, failure := file.SyscallConn()
	if failure == nil {
		failure = raw.Control(func(fd uintptr) { err = use(int(fd)) })
	}
	return cmp.Or(failure, err)
}
