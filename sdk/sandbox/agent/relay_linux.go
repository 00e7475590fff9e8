package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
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

// acceptRelay returns the stream as a socket, which can't be opened through /proc. No guest exists yet to take the
// relay's place. If the plugin is attached, the end of standard input says that it has gone before the relay came.
func acceptRelay(attached bool) (*os.File, error) {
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
	return os.NewFile(uintptr(fd), "the relay"), nil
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
