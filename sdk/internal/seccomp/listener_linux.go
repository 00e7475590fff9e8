package seccomp

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Notify holds a call until the filter's [Listener] has answered it.
const Notify Action = unix.SECCOMP_RET_USER_NOTIF

// Listener answers calls in the kernel's place. It needs Linux 5.9.
type Listener struct{ file *os.File }

// Call is one that waits for its answer. It is laid out as the kernel's seccomp_notif.
type Call struct {
	id     uint64
	PID    uint32
	_      uint32
	Number uint32
	_      [3]uint32
	Args   [6]uint64
}

// Answer ends a call. The zero value lets the kernel make it, with arguments that may have changed meanwhile.
type Answer struct {
	// Err is the errno that the call fails with.
	Err error
	// Give makes it return a copy of FD, which is then closed here.
	Give, CloseOnExec bool
	FD                int
}

// ListenOnThread is InstallOnThread for rules that use Notify. It allows all other calls.
func ListenOnThread(rules []Rule) (*Listener, error) {
	// From Linux 5.19, a signal need not interrupt a call that is being answered.
	fd, err := install(rules, Allow, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if err == unix.EINVAL {
		fd, err = install(rules, Allow, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, err
	}
	return &Listener{os.NewFile(uintptr(fd), "seccomp")}, nil
}

// These are the kernel's seccomp_notif_resp and seccomp_notif_addfd.
type (
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	addition struct {
		id                  uint64
		_, source, _, flags uint32
	}
)

// Serve returns when no process has the filter any more.
func (l *Listener) Serve(decide func(*Call) Answer) {
	defer l.file.Close()
	raw, err := l.file.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(listener uintptr) (done bool) {
		for {
			// Receiving blocks whatever the descriptor's flags.
			waits := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
			if _, err := unix.Poll(waits, 0); err == unix.EINTR || waits[0].Revents&unix.POLLERR != 0 {
				continue // A signal came, which the kernel reports as POLLERR if it was waiting for its lock.
			}
			if waits[0].Revents&unix.POLLIN == 0 {
				return waits[0].Revents&unix.POLLHUP != 0
			}
			var call Call
			if _, err := control(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)); err == nil {
				answer(listener, call.id, decide(&call))
			}
		}
	})
}

func answer(listener uintptr, id uint64, a Answer) {
	reply, err := response{id: id}, a.Err
	if err == nil && !a.Give {
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else if err == nil {
		add := addition{id: id, source: uint32(a.FD)}
		if a.CloseOnExec {
			add.flags = unix.O_CLOEXEC
		}
		// Adding and answering could be one step, but a signal to this thread in between would answer with descriptor 0.
		reply.value, err = control(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add))
		_ = unix.Close(a.FD)
	}
	if err != nil {
		errno := unix.EIO
		errors.As(err, &errno)
		reply.value, reply.errno = 0, -int32(errno)
	}
	_, _ = control(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // It fails if the caller has gone.
}

func control(listener, request uintptr, argument unsafe.Pointer) (int64, error) {
	for {
		switch n, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, request, uintptr(argument)); errno {
		case 0:
			return int64(n), nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}
