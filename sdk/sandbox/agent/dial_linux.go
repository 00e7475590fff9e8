package agent

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// connectTimeout matters only when the server's backlog is full.
const connectTimeout = 10 * time.Second

// dial joins the channel to a port on the loopback. A server told to listen on localhost may have chosen either family.
func dial(c *mux.Channel, port int) error {
	socket, err := connect(unix.AF_INET, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
	if err != nil {
		if socket, _ = connect(unix.AF_INET6, &unix.SockaddrInet6{Port: port, Addr: [16]byte{15: 1}}); socket == nil {
			return fmt.Errorf("connect to port %d in the sandbox: %w", port, err)
		}
	}
	defer socket.Close()
	if _, err := c.Write(wire.Append(nil, wire.KindConnected, "")); err != nil {
		return err
	}
	inbound := make(chan struct{})
	go func() {
		_, err := io.Copy(socket, c)
		if err == nil {
			_ = control(socket, func(fd int) error { return unix.Shutdown(fd, unix.SHUT_WR) })
		}
		close(inbound)
		<-c.Interrupted()
		_ = socket.Close()
	}()
	// From here on the channel carries plain bytes, so a failure can only close it.
	if _, err := io.Copy(c, socket); err == nil && c.CloseWrite() == nil {
		<-inbound
	}
	return nil
}

func connect(family int, address unix.Sockaddr) (*os.File, error) {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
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
