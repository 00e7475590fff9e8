package agent

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"
)

// keepOnLoopback stands in for a network namespace where the sandbox has a real interface. The agent makes each IP
// socket that the calling thread's guests ask for, and binds it to the loopback device first. Without a capability
// that can't be undone, and no address has to be read from a guest's memory.
//
// That holds only for TCP over IPv4. A datagram can name its own way out, and binding an IPv6 socket to a link-local
// address changes its device.
func keepOnLoopback() error {
	probe, err := loopbackSocket(0)
	if err != nil {
		return fmt.Errorf("bind a socket to the loopback: %w", err)
	}
	defer closeAll(probe)
	if unix.BindToDevice(probe, "") == nil {
		return errors.New("this kernel lets a socket leave the device that it is bound to")
	}
	listener, err := seccomp.ListenOnThread([]seccomp.Rule{
		{Call: unix.SYS_SOCKET, If: seccomp.Equals(0, unix.AF_INET), Then: seccomp.Notify},
		{Call: unix.SYS_SOCKET, If: seccomp.Equals(0, unix.AF_INET6), Then: seccomp.Fail(unix.EAFNOSUPPORT)},
		// These could hold a route through another address.
		{Call: unix.SYS_SETSOCKOPT, If: seccomp.Equals(1, unix.SOL_IP).And(seccomp.Equals(2, unix.IP_OPTIONS)), Then: refuse},
	})
	if err != nil {
		return err
	}
	go listener.Serve(func(args [6]uint64) (fd int, closeOnExec bool, err error) {
		kind, protocol := int(uint32(args[1])), uint32(args[2])
		if kind&^(unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC) != unix.SOCK_STREAM || protocol != 0 && protocol != unix.IPPROTO_TCP {
			return 0, false, unix.EPROTONOSUPPORT
		}
		fd, err = loopbackSocket(kind & unix.SOCK_NONBLOCK)
		return fd, kind&unix.SOCK_CLOEXEC != 0, err
	})
	return nil
}

func loopbackSocket(flags int) (int, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|flags, unix.IPPROTO_TCP)
	if err != nil {
		return 0, err
	}
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		closeAll(fd)
		return 0, err
	}
	return fd, nil
}
