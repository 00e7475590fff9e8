package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
)

// relayAddress is abstract, so it needs no writable folder.
const relayAddress = "@bulkhead-agent"

// relayPatience is how long the agent and its relay wait for each other.
const relayPatience = time.Minute

func listenAt(address string) (int, error) {
	listener, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err = unix.Bind(listener, &unix.SockaddrUnix{Name: address}); err == nil {
		err = unix.Listen(listener, 1)
	}
	if err != nil {
		closeAll(listener)
		return 0, fmt.Errorf("listen at %s: %w", address, err)
	}
	return listener, nil
}

// acceptRelay returns the stream in a form that guests can't open through /proc. None exists yet to take the relay's
// place. If the plugin is attached, the end of standard input says that it has gone before the relay came.
func acceptRelay(attached bool) (io.ReadWriteCloser, error) {
	listener, err := listenAt(relayAddress)
	if err != nil {
		return nil, err
	}
	defer closeAll(listener)
	waits := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: -1, Events: unix.POLLIN}}
	if attached {
		waits[1].Fd = 0
	}
	for waits[0].Revents == 0 {
		ready, err := unix.Poll(waits, int(relayPatience.Milliseconds()))
		if err != nil && err != unix.EINTR {
			return nil, err
		}
		if err == nil && ready == 0 || waits[1].Revents != 0 {
			return nil, errors.New("the plugin went away before its relay came")
		}
	}
	fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("accept the relay: %w", err)
	}
	return takeOver(fd)
}

// The relay starts by offering its own standard input and output, and the agent answers with one of these.
const declined, taken = 0, 1

// takeOver leaves the relay out of the stream if its two pipes are closed to guests. Otherwise the stream is the
// socket, which nobody can open.
func takeOver(relay int) (io.ReadWriteCloser, error) {
	rights := make([]byte, unix.CmsgSpace(2*4))
	_, size, _, _, err := unix.Recvmsg(relay, make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("hear from the relay: %w", err)
	}
	var pipes []int
	if messages, _ := unix.ParseSocketControlMessage(rights[:size]); len(messages) == 1 {
		pipes, _ = unix.ParseUnixRights(&messages[0])
	}
	if len(pipes) == 2 && closedToGuests(pipes[0]) && closedToGuests(pipes[1]) {
		_, err = unix.Write(relay, []byte{taken}) // The socket stays open, so the relay lives as long as the agent.
		return duplex{pollable(pipes[0]), pollable(pipes[1])}, err
	}
	closeAll(pipes...)
	_, err = unix.Write(relay, []byte{declined})
	return pollable(relay), err
}

// closedToGuests tries what a guest could, which is the agent's user: to open a descriptor again, or to change its mode.
func closedToGuests(fd int) bool {
	for _, access := range []int{unix.O_RDONLY, unix.O_WRONLY} {
		again, err := unix.Open("/proc/self/fd/"+strconv.Itoa(fd), access|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err == nil {
			closeAll(again)
		}
		if err != unix.EACCES {
			return false
		}
	}
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && int(stat.Uid) != os.Geteuid()
}

func reachAgent(address string) (*os.File, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	const retry = 5 * time.Millisecond
	for start := time.Now(); ; time.Sleep(retry) {
		if err = unix.Connect(fd, &unix.SockaddrUnix{Name: address}); err == nil {
			return os.NewFile(uintptr(fd), "the agent"), nil
		}
		if time.Since(start) > relayPatience {
			closeAll(fd)
			return nil, fmt.Errorf("reach the agent: %w", err)
		}
	}
}

// Relay joins this process's standard streams to an agent that runs with [Options.GVisor] or in a [Pod], until either ends.
func Relay() error {
	agent, err := reachAgent(relayAddress)
	if err != nil {
		return err
	}
	answer := make([]byte, 1)
	if err = unix.Sendmsg(int(agent.Fd()), answer, unix.UnixRights(0, 1), nil, 0); err == nil {
		_, err = agent.Read(answer)
	}
	if err != nil {
		return fmt.Errorf("offer the agent the stream: %w", err)
	}
	if answer[0] == taken {
		_, err = io.Copy(io.Discard, agent)
		return err
	}
	ended := make(chan error, 2)
	for _, ends := range [][2]*os.File{{agent, os.Stdin}, {os.Stdout, agent}} {
		go func() {
			// The wrappers keep io.Copy from trying calls that gVisor lacks for these files.
			_, err := io.CopyBuffer(struct{ io.Writer }{ends[0]}, struct{ io.Reader }{ends[1]}, make([]byte, mux.Window))
			ended <- err
		}()
	}
	return <-ended
}
