package agent

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"
)

// The versions of Landlock that matter.
const (
	// landlockDomains is the first that is of use: version 1 forbids every rename between directories.
	landlockDomains = 2
	// landlockSignals is the first that keeps signals inside a domain. It came with Linux 6.12.
	landlockSignals = 6
)

// confineThread puts up the walls that guests inherit from the calling thread.
func confineThread(options Options, shieldedIDs int) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no-new-privileges: %w", err)
	}
	// If the agent may not shrink the bounding set, no-new-privileges still makes it moot.
	for capability := uintptr(0); unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) == nil; {
		capability++
	}
	var capabilities [2]unix.CapUserData
	err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0])
	if err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	p := policy{
		domain:         options.landlock >= landlockDomains,
		shieldedIDs:    uint32(shieldedIDs),
		unboundMemory:  options.Cgroups == nil && options.Bare,
		backstop:       options.backstop(),
		bornIntoCgroup: options.Cgroups != nil && options.Cgroups.V2,
	}
	if p.domain {
		if err := enterDomain(options.landlock); err != nil {
			return fmt.Errorf("apply Landlock: %w", err)
		}
	}
	if p.bornIntoCgroup {
		if most, _ := os.ReadFile("/proc/sys/user/max_user_namespaces"); string(most) != "0\n" {
			return errors.New("version 2 cgroups need a sandbox in which user.max_user_namespaces is 0")
		}
	}
	if err := p.install(); err != nil {
		return fmt.Errorf("apply seccomp: %w", err)
	}
	if options.Pod != nil && options.Pod.LoopbackOnly {
		if err := keepOnLoopback(); err != nil {
			return fmt.Errorf("filter the network, which takes Linux 5.9 or later and no gVisor: %w", err)
		}
	}
	return nil
}

// HasSeccomp reports whether an agent can confine guests on this kernel at all.
func HasSeccomp() bool { return seccomp.Supported() }

// HasLandlock reports whether an agent on this kernel puts each exec in a Landlock domain.
func HasLandlock() bool { return landlockVersion() >= landlockDomains }

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// enterDomain makes a Landlock domain that forbids no access to files. It is there for its edge: what is inside can't
// trace what is outside, nor open its descriptors, memory or environment, nor, from version 6, signal it.
func enterDomain(version int) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER}
	if version >= landlockSignals {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)),
		unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer closeAll(int(ruleset))
	root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeAll(root)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: attr.Handled_access_fs, Parent_fd: int32(root)}
	_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
