package native

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/layout"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/agent"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
)

// planFD is where the agent finds its plan.
const planFD = 3

// plan tells the new process what sandbox to build around itself.
type plan struct {
	Mounts []mountStep
	Links  map[string]string
	// Root says that the process starts as the host's root, and not as the guest.
	Root      bool
	Processes int64
	Cgroups   *cgroup.Handle
	Cells     bool
	Passage   int
}

type mountStep struct {
	layout.Mount
	// Tree, unless zero, is a descriptor of the mount, made and waiting to be attached.
	Tree int
}

// mainCalled tells that starting this executable again will start an agent, and not whatever else it is.
var mainCalled bool

// Main becomes the agent if this process was started as one, and otherwise returns.
func Main() {
	switch strings.Join(os.Args, " ") {
	case agentName:
		if err := runAgent(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case holderName:
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		mainCalled = true
		return
	}
	os.Exit(0)
}

func runAgent() error {
	if os.Getpid() != 1 {
		return fmt.Errorf("%s runs only in a sandbox that the container plugin makes", agentName)
	}
	runtime.LockOSThread()
	os.Clearenv()
	// Guests must inherit none of the descriptors that were passed here.
	if err := unix.CloseRange(planFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close descriptors: %w", err)
	}
	var p plan
	file := os.NewFile(planFD, "the plan")
	if err := json.NewDecoder(file).Decode(&p); err != nil {
		return err
	}
	_ = file.Close()
	for _, step := range []func(plan) error{buildRoot, nameHost, raiseLoopback, limitProcesses, dropPrivileges} {
		if err := step(p); err != nil {
			return err
		}
	}
	options := agent.Options{Cgroups: p.Cgroups, Bare: true, Passage: p.Passage}
	if p.Cells {
		options.FurnishCell = furnishCell
	}
	return agent.Run(options)
}

// furnishCell replaces all that a guest could change in a copy of the agent's root, but for its mounts of the host's files.
func furnishCell() error {
	return errors.Join(guardProc("/proc"), mountDevices("/dev/"), raiseLoopback(plan{}))
}

func nameHost(plan) error {
	return os.NewSyscallError("sethostname", unix.Sethostname([]byte(layout.Hostname)))
}

func raiseLoopback(plan) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("raise the loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// limitProcesses stops a fork bomb that outruns sampling. The kernel counts within the sandbox's user namespace.
func limitProcesses(p plan) error {
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NPROC, &limit)
	if err == nil {
		most := min(limit.Max, uint64(p.Processes))
		err = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most})
	}
	return os.NewSyscallError("limit processes", err)
}

// dropPrivileges leaves every thread only the capability to empty its bounding set, as each that starts guests does.
// An agent that makes cells keeps what that takes. No guest can see that one.
func dropPrivileges(p plan) error {
	if p.Root {
		if _, _, errno := psx.Syscall3(unix.SYS_PRCTL, unix.PR_SET_KEEPCAPS, 1, 0); errno != 0 {
			return os.NewSyscallError("prctl", errno)
		}
		err := errors.Join(
			syscall.Setgroups(nil), syscall.Setresgid(guestID, guestID, guestID), syscall.Setresuid(guestID, guestID, guestID))
		if err != nil {
			return fmt.Errorf("become the guest: %w", err)
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	capabilities := uint32(1 << unix.CAP_SETPCAP)
	if p.Cells {
		capabilities |= 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN
	}
	kept := [2]unix.CapUserData{{Effective: capabilities, Permitted: capabilities}}
	_, _, errno := psx.Syscall3(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&kept)), 0)
	if errno != 0 {
		return os.NewSyscallError("drop capabilities", errno)
	}
	return nil
}
