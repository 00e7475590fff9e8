package agent

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"
)

// policy is what guests' seccomp filter depends on. A real userland uses most of the kernel, so the filter lists
// what to refuse.
type policy struct {
	// domain says that Landlock keeps a guest from tracing any process but its own.
	domain bool
	// unboundMemory says that no cgroup counts the memory that sampling can't see.
	unboundMemory bool
	// bornIntoCgroup says that the lane itself needs clone3, so namespaces are refused by a sysctl instead.
	bornIntoCgroup bool
	// backstop says that a guest's limit on processes is the agent's to set.
	backstop bool
	// shieldedIDs, unless zero, is the highest of the process ids that can't be signalled.
	shieldedIDs uint32
}

const (
	// refuse is for what is forbidden, and absent for what programs should do another way.
	refuse = seccomp.Action(unix.SECCOMP_RET_ERRNO | unix.EPERM)
	absent = seccomp.Action(unix.SECCOMP_RET_ERRNO | unix.ENOSYS)

	setID = unix.S_ISUID | unix.S_ISGID
	// creating is the flags of open that make a file.
	creating = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
)

// filters holds each policy's, since cells need it again for every exec.
var filters sync.Map

// install puts the calling thread under the policy.
func (p policy) install() error {
	filter, ok := filters.Load(p)
	if !ok {
		compiled, err := seccomp.Compile(p.rules(), seccomp.Allow)
		if err != nil {
			return err
		}
		filter, _ = filters.LoadOrStore(p, compiled)
	}
	return filter.(seccomp.Filter).InstallOnThread()
}

func (p policy) rules() []seccomp.Rule {
	reserved := []uint32{markResource}
	if p.backstop {
		reserved = append(reserved, unix.RLIMIT_NPROC)
	}
	rules := slices.Concat(setIDRules(), legacySetIDRules(), namespaceRules(), socketRules(), agentRules(reserved),
		budgetRules(), kernelRules())
	if !p.bornIntoCgroup {
		rules = append(rules, seccomp.Rule{Call: unix.SYS_CLONE3, Then: absent}) // Its flags are out of a filter's sight.
	}
	if !p.domain {
		rules = append(rules, seccomp.Each(refuse, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV,
			unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD)...)
	}
	if p.unboundMemory {
		rules = append(rules, seccomp.Each(absent, unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET)...)
	}
	if p.shieldedIDs > 0 {
		rules = append(rules, signalRules(p.shieldedIDs)...)
	}
	return rules
}

func setIDRules() []seccomp.Rule {
	return []seccomp.Rule{
		{Call: unix.SYS_OPENAT, If: seccomp.HasAny(2, creating).And(seccomp.HasAny(3, setID)), Then: refuse},
		{Call: unix.SYS_OPENAT2, Then: absent}, // Its mode is out of a filter's sight.
		{Call: unix.SYS_MKNODAT, If: seccomp.HasAny(2, setID), Then: refuse},
		{Call: unix.SYS_FCHMOD, If: seccomp.HasAny(1, setID), Then: refuse},
		{Call: unix.SYS_FCHMODAT, If: seccomp.HasAny(2, setID), Then: refuse},
		{Call: unix.SYS_FCHMODAT2, If: seccomp.HasAny(2, setID), Then: refuse},
	}
}

func namespaceRules() []seccomp.Rule {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	return append([]seccomp.Rule{
		{Call: unix.SYS_CLONE, If: seccomp.HasAny(0, namespaces), Then: refuse},
		{Call: unix.SYS_UNSHARE, If: seccomp.HasAny(0, namespaces|unix.CLONE_NEWTIME), Then: refuse},
	}, seccomp.Each(refuse,
		unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_OPEN_TREE,
		unix.SYS_OPEN_TREE_ATTR, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR, unix.SYS_FSOPEN, unix.SYS_FSPICK,
		unix.SYS_FSMOUNT, unix.SYS_FSCONFIG, unix.SYS_OPEN_BY_HANDLE_AT,
	)...)
}

// socketRules leave the families that a network namespace confines. A vsock, for one, would reach the hypervisor.
func socketRules() []seccomp.Rule {
	var rules []seccomp.Rule
	for _, call := range []uintptr{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		for _, allowed := range []*seccomp.Condition{
			seccomp.Equals(0, unix.AF_UNIX), seccomp.Equals(0, unix.AF_INET), seccomp.Equals(0, unix.AF_INET6),
			seccomp.Equals(0, unix.AF_NETLINK).And(seccomp.Equals(2, unix.NETLINK_ROUTE)),
		} {
			rules = append(rules, seccomp.Rule{Call: call, If: allowed, Then: seccomp.Allow})
		}
		rules = append(rules, seccomp.Rule{Call: call, Then: seccomp.Fail(unix.EAFNOSUPPORT)})
	}
	return rules
}

// agentRules keep a guest from changing its reserved limits, and from starving the agent by changing that one's
// limits or priority.
func agentRules(reserved []uint32) []seccomp.Rule {
	const ioprioProcess = 1
	self := seccomp.Equals(0, 0)
	rules := []seccomp.Rule{{Call: unix.SYS_PRLIMIT64, If: seccomp.AtMost(2, 0), Then: seccomp.Allow}} // It only reads.
	for _, resource := range reserved {
		rules = append(rules,
			seccomp.Rule{Call: unix.SYS_SETRLIMIT, If: seccomp.Equals(0, resource), Then: refuse},
			seccomp.Rule{Call: unix.SYS_PRLIMIT64, If: seccomp.Equals(1, resource), Then: refuse})
	}
	return slices.Concat(rules, []seccomp.Rule{
		{Call: unix.SYS_PRLIMIT64, If: self, Then: seccomp.Allow},
		{Call: unix.SYS_SETPRIORITY, If: seccomp.Equals(0, unix.PRIO_PROCESS).And(seccomp.Equals(1, 0)), Then: seccomp.Allow},
		{Call: unix.SYS_IOPRIO_SET, If: seccomp.Equals(0, ioprioProcess).And(seccomp.Equals(1, 0)), Then: seccomp.Allow},
		{Call: unix.SYS_SCHED_SETSCHEDULER, If: self, Then: seccomp.Allow},
		{Call: unix.SYS_SCHED_SETATTR, If: self, Then: seccomp.Allow},
	}, seccomp.Each(refuse,
		unix.SYS_PRLIMIT64, unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETATTR,
	))
}

// signalRules refuse each way to aim a signal at the ids from 1 to last.
func signalRules(last uint32) []seccomp.Rule {
	const setOwner = 0x8901 // FIOSETOWN
	rules := []seccomp.Rule{
		{Call: unix.SYS_CLONE, If: seccomp.HasAny(0, unix.CLONE_PARENT), Then: refuse},
		{Call: unix.SYS_FCNTL, If: seccomp.Equals(1, unix.F_SETOWN).And(seccomp.Between(2, 1, last)), Then: refuse},
		{Call: unix.SYS_FCNTL, If: seccomp.Equals(1, unix.F_SETOWN).And(seccomp.Equals(2, ^uint32(0))), Then: refuse},
		{Call: unix.SYS_FCNTL, If: seccomp.Equals(1, unix.F_SETOWN_EX), Then: refuse},
		{Call: unix.SYS_IOCTL, If: seccomp.Between(1, setOwner, unix.SIOCSPGRP), Then: refuse},
		{Call: unix.SYS_PIDFD_SEND_SIGNAL, Then: absent},
	}
	for _, call := range []uintptr{
		unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
	} {
		rules = append(rules, seccomp.Rule{Call: call, If: seccomp.Between(0, 1, last), Then: refuse})
	}
	return rules
}

// budgetRules refuse the ways to take space that no counter shows, or that would outlive the exec.
func budgetRules() []seccomp.Rule {
	// PostgreSQL, for one, can't start without a tiny System V segment.
	const smallSegment = 16 << 10
	return append([]seccomp.Rule{
		{Call: unix.SYS_FALLOCATE, If: seccomp.HasAny(1, unix.FALLOC_FL_PUNCH_HOLE), Then: seccomp.Allow},
		{Call: unix.SYS_FALLOCATE, Then: seccomp.Fail(unix.EOPNOTSUPP)}, // posix_fallocate then writes.
		{Call: unix.SYS_SHMGET, If: seccomp.AtMost(1, smallSegment), Then: seccomp.Allow},
	}, seccomp.Each(absent, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET)...)
}

// kernelRules close the parts of the kernel that no namespace covers, or that exploits favour.
func kernelRules() []seccomp.Rule {
	return slices.Concat(
		[]seccomp.Rule{
			{Call: unix.SYS_IOCTL, If: seccomp.Equals(1, unix.TIOCSTI), Then: refuse},
			{Call: unix.SYS_IOCTL, If: seccomp.Equals(1, unix.TIOCLINUX), Then: refuse},
		},
		seccomp.Each(absent, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER),
		seccomp.Each(refuse,
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN,
			unix.SYS_USERFAULTFD, unix.SYS_FANOTIFY_INIT, unix.SYS_SYSLOG, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
			unix.SYS_KEXEC_LOAD, unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE,
		),
	)
}
