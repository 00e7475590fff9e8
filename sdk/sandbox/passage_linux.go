package sandbox

import (
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// receive serves each socket that the agent passes, until the agent has gone.
func receive(passage *net.UnixConn, serve func(sdk.Conn)) {
	defer passage.Close()
	control := make([]byte, unix.CmsgSpace(4))
	for {
		n, size, _, _, err := passage.ReadMsgUnix(make([]byte, 1), control)
		if err != nil || n == 0 {
			return
		}
		messages, _ := unix.ParseSocketControlMessage(control[:size])
		for _, message := range messages {
			fds, _ := unix.ParseUnixRights(&message)
			for _, fd := range fds {
				go adopt(os.NewFile(uintptr(fd), ""), serve)
			}
		}
	}
}

func adopt(socket *os.File, serve func(sdk.Conn)) {
	conn, err := net.FileConn(socket)
	_ = socket.Close()
	if err != nil {
		return
	}
	defer conn.Close()
	if tcp, ok := conn.(*net.TCPConn); ok {
		serve(tcp)
	}
}
