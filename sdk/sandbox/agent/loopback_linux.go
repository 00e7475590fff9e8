package agent

import (
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"
)

// keepOnLoopback stands in for a network namespace where the sandbox has a real interface. The agent makes each IP
// socket that the calling thread's guests ask for, and binds it to the loopback device first. Without a capability
// that can't be undone, and nothing rests on an address that a guest could change once it was checked.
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
		{Call: unix.SYS_CONNECT, Then: seccomp.Notify},
		// These could hold a route through another address.
		{Call: unix.SYS_SETSOCKOPT, If: seccomp.Equals(1, unix.SOL_IP).And(seccomp.Equals(2, unix.IP_OPTIONS)), Then: refuse},
	})
	if err != nil {
		return err
	}
	go listener.Serve(func(call *seccomp.Call) seccomp.Answer {
		if call.Number == unix.SYS_CONNECT {
			return seccomp.Answer{Err: foreseeFailure(call)}
		}
		kind, protocol := int(uint32(call.Args[1])), uint32(call.Args[2])
		if kind&^(unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC) != unix.SOCK_STREAM || protocol != 0 && protocol != unix.IPPROTO_TCP {
			return seccomp.Answer{Err: unix.EPROTONOSUPPORT}
		}
		fd, err := loopbackSocket(kind & unix.SOCK_NONBLOCK)
		return seccomp.Answer{Err: err, Give: true, FD: fd, CloseOnExec: kind&unix.SOCK_CLOEXEC != 0}
	})
	return nil
}

// foreseeFailure is a courtesy and no wall: a connection to another address would fail anyway, but only after minutes.
func foreseeFailure(connect *seccomp.Call) error {
	// Some runtimes' filters refuse process_vm_readv.
	memory, err := unix.Open(fmt.Sprintf("/proc/%d/mem", connect.PID), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer closeAll(memory)
	var address [8]byte // The family, the port and the IP address.
	n, _ := unix.Pread(memory, address[:], int64(connect.Args[1]))
	family, ip := binary.NativeEndian.Uint16(address[:]), [4]byte(address[4:])
	if n == len(address) && family == unix.AF_INET && ip[0] != 127 && ip != [4]byte{} {
		return unix.ENETUNREACH
	}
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
