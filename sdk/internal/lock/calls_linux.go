//go:build amd64 || arm64

package lock

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"
)

// rules lists all that a locked worker may ask of the kernel: threads but not processes, signals only to itself,
// and no socket but the one that it has.
func rules() []seccomp.Rule {
	const setID = unix.S_ISUID | unix.S_ISGID
	self := seccomp.Equals(0, uint32(os.Getpid()))
	refuse := seccomp.Fail(unix.EPERM)
	return slices.Concat(
		// The Go runtime, and the C library's threads in a build with cgo.
		seccomp.Each(seccomp.Allow,
			unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_CLOCK_GETTIME, unix.SYS_GETTIMEOFDAY,
			unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY,
			unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_CTL, unix.SYS_EVENTFD2,
			unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_BRK,
			unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK,
			unix.SYS_RESTART_SYSCALL, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_GETRANDOM, unix.SYS_GETRUSAGE,
			unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID,
			unix.SYS_EXIT, unix.SYS_EXIT_GROUP),
		[]seccomp.Rule{
			{Call: unix.SYS_CLONE, If: seccomp.HasAny(0, unix.CLONE_THREAD), Then: seccomp.Allow},
			// A filter can't read clone3's flags. On ENOSYS the C library falls back to clone.
			{Call: unix.SYS_CLONE3, Then: seccomp.Fail(unix.ENOSYS)},
			{Call: unix.SYS_TGKILL, If: self, Then: seccomp.Allow},
			// With F_SETOWN a descriptor could send signals elsewhere.
			{Call: unix.SYS_FCNTL, If: seccomp.Equals(1, unix.F_SETOWN), Then: refuse},
			{Call: unix.SYS_FCNTL, If: seccomp.Equals(1, unix.F_SETOWN_EX), Then: refuse},
			// Landlock does not cover modes.
			{Call: unix.SYS_FCHMOD, If: seccomp.HasAny(1, setID), Then: refuse},
			{Call: unix.SYS_FCHMODAT, If: seccomp.HasAny(2, setID), Then: refuse},
			{Call: unix.SYS_FCHMODAT2, If: seccomp.HasAny(2, setID), Then: refuse},
		},
		// Descriptors that are already open, the host's connection among them.
		seccomp.Each(seccomp.Allow,
			unix.SYS_READ, unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_LSEEK,
			unix.SYS_CLOSE, unix.SYS_FCNTL, unix.SYS_FSTAT, unix.SYS_FTRUNCATE, unix.SYS_FSYNC, unix.SYS_FDATASYNC,
			unix.SYS_FCHMOD, unix.SYS_GETDENTS64, unix.SYS_ACCEPT4, unix.SYS_SHUTDOWN),
		// Paths, within what Landlock allows.
		seccomp.Each(seccomp.Allow,
			unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_NEWFSTATAT, unix.SYS_READLINKAT, unix.SYS_FACCESSAT,
			unix.SYS_FACCESSAT2, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2,
			unix.SYS_LINKAT, unix.SYS_SYMLINKAT, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_UTIMENSAT,
			unix.SYS_UMASK),
	)
}
