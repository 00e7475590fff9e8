package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// relayAddress is abstract, so it needs no writable folder.
const relayAddress = "@bulkhead-agent"

// acceptRelay returns the stream as a socket, which can't be opened through /proc. No guest exists yet to take the
// relay's place. Until the relay comes, the end of standard input says that the plugin has gone.
func acceptRelay() (*os.File, error) {
	listener, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer closeAll(listener)
	if err := unix.Bind(listener, &unix.SockaddrUnix{Name: relayAddress}); err != nil {
		return nil, fmt.Errorf("listen for the relay: %w", err)
	}
	if err := unix.Listen(listener, 1); err != nil {
		return nil, fmt.Errorf("listen for the relay: %w", err)
	}
	waits := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: 0, Events: unix.POLLIN}}
	for waits[0].Revents == 0 {
		if _, err := unix.Poll(waits, -1); err != nil && err != unix.EINTR {
			return nil, err
		}
		if waits[1].Revents != 0 {
			return nil, errors.New("the plugin went away before its relay came")
		}
	}
	fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("accept the relay: %w", err)
	}
	return os.NewFile(uintptr(fd), "the relay"), nil
}

// Relay joins this process's standard streams to an agent that runs with [Options.GVisor], until either ends.
func Relay() error {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	const patience, retry = time.Minute, 5 * time.Millisecond
	for start := time.Now(); ; time.Sleep(retry) {
		if err = unix.Connect(fd, &unix.SockaddrUnix{Name: relayAddress}); err == nil {
			break
		}
		if time.Since(start) > patience {
			return fmt.Errorf("reach the agent: %w", err)
		}
	}
	agent := os.NewFile(uintptr(fd), "the agent")
	ended := make(chan error, 2)
	for _, ends := range [][2]*os.File{{agent, os.Stdin}, {os.Stdout, agent}} {
		go func() {
			// The wrappers keep io.Copy from trying calls that gVisor lacks for these files.
			_, err := io.Copy(struct{ io.Writer }{ends[0]}, struct{ io.Reader }{ends[1]})
			ended <- err
		}()
	}
	return <-ended
}
