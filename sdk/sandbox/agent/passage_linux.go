package agent

import (
	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

// passage is the descriptor of a socket to the plugin that can carry other sockets, or zero.
type passage int

// findPassage returns the one that the driver gave, or else connects to the one that it may have mounted.
func findPassage(options Options) passage {
	if options.Passage != 0 || options.Bare {
		return passage(options.Passage)
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	if unix.Connect(fd, &unix.SockaddrUnix{Name: kit.Passage}) != nil {
		closeAll(fd)
		return 0
	}
	return passage(fd)
}

// pass gives a connection away, so that its bytes never come through the agent. It reports whether it could.
func (p passage) pass(conn int) bool {
	if p == 0 || unix.Sendmsg(int(p), []byte{0}, unix.UnixRights(conn), nil, unix.MSG_NOSIGNAL) != nil {
		return false
	}
	closeAll(conn)
	return true
}
