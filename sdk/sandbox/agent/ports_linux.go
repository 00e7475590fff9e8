package agent

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// maxCarried is how many of guests' connections the stream carries at once. It leaves channels for execs.
const maxCarried = 2048

// ports are those on the loopback where the agent itself listens. It hands each connection to the plugin.
type ports struct {
	session *mux.Session
	passage passage
	carried chan struct{}

	mu sync.Mutex
	// mirrors stand in for the servers of other sandboxes.
	mirrors map[int][]*os.File
}

func newPorts(session *mux.Session, passage passage) *ports {
	return &ports{session: session, passage: passage, carried: make(chan struct{}, maxCarried), mirrors: map[int][]*os.File{}}
}

// openDoor listens on the calling thread's loopback.
func (p *ports) openDoor() (*os.File, error) {
	door, err := listen(loopback(wire.DoorPort)[0])
	if err != nil {
		return nil, fmt.Errorf("listen on port %d: %w", wire.DoorPort, err)
	}
	go p.accept(door, wire.DoorPort)
	return door, nil
}

// mirror listens on just these ports, and returns those that were free.
func (p *ports) mirror(wanted []int) wire.Ports {
	p.mu.Lock()
	defer p.mu.Unlock()
	for port, listeners := range p.mirrors {
		if !slices.Contains(wanted, port) {
			for _, listener := range listeners {
				_ = listener.Close()
			}
			delete(p.mirrors, port)
		}
	}
	for _, port := range wanted {
		if p.mirrors[port] != nil {
			continue
		}
		for _, address := range loopback(port) {
			listener, err := listen(address)
			if err != nil {
				break // A guest has the port, or there is no IPv6.
			}
			p.mirrors[port] = append(p.mirrors[port], listener)
			go p.accept(listener, port)
		}
	}
	return slices.Sorted(maps.Keys(p.mirrors))
}

// survey lists the ports where guests listen.
func (p *ports) survey() wire.Ports {
	p.mu.Lock()
	defer p.mu.Unlock()
	found := slices.Concat(listening("/proc/net/tcp"), listening("/proc/net/tcp6"))
	found = slices.DeleteFunc(found, func(port int) bool { return port == wire.DoorPort || p.mirrors[port] != nil })
	slices.Sort(found)
	found = slices.Compact(found)
	return found[:min(len(found), wire.MaxPorts)]
}

// listening reads one of the kernel's tables of sockets, whose rows start "0: 0100007F:1F90 00000000:0000 0A".
func listening(table string) (found []int) {
	const stateListen = "0A"
	file, err := os.Open(table)
	if err != nil {
		return nil
	}
	defer file.Close()
	for rows := bufio.NewScanner(file); rows.Scan(); {
		if fields := strings.Fields(rows.Text()); len(fields) > 3 && fields[3] == stateListen {
			_, digits, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(digits, 16, 16); err == nil {
				found = append(found, int(port))
			}
		}
	}
	return found
}

func listen(address unix.Sockaddr) (*os.File, error) {
	fd, err := newSocket(address)
	if err != nil {
		return nil, err
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	if err = unix.Bind(fd, address); err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		closeAll(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), ""), nil
}

// accept runs until the listener is closed.
func (p *ports) accept(listener *os.File, port int) {
	const retry = 10 * time.Millisecond
	raw, err := listener.SyscallConn()
	for err == nil {
		var conn int
		var failure error
		err = raw.Read(func(fd uintptr) bool {
			conn, _, failure = unix.Accept4(int(fd), unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
			return failure != unix.EAGAIN
		})
		switch {
		case err != nil:
		case failure != nil: // Such as a lack of descriptors.
			time.Sleep(retry)
		default:
			sendAtOnce(conn)
			if port != wire.DoorPort || !p.passage.pass(conn) {
				p.carry(conn, port)
			}
		}
	}
}

// carry joins a connection to a channel of its own, once there is room for one.
func (p *ports) carry(conn, port int) {
	p.carried <- struct{}{}
	go func() {
		defer func() { <-p.carried }()
		socket := os.NewFile(uintptr(conn), "")
		defer socket.Close()
		if c, err := p.session.Open(wire.Encode(wire.KindAccepted, wire.Accepted{Port: port})); err == nil {
			defer c.Close()
			join(c, socket)
		}
	}()
}
