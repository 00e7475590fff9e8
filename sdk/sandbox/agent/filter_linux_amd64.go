package agent

import (
	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"
)

// legacySetIDRules cover the calls that newer architectures never had.
func legacySetIDRules() []seccomp.Rule {
	return []seccomp.Rule{
		{Call: unix.SYS_OPEN, If: seccomp.HasAny(1, creating).And(seccomp.HasAny(2, setID)), Then: refuse},
		{Call: unix.SYS_CREAT, If: seccomp.HasAny(1, setID), Then: refuse},
		{Call: unix.SYS_MKNOD, If: seccomp.HasAny(1, setID), Then: refuse},
		{Call: unix.SYS_CHMOD, If: seccomp.HasAny(1, setID), Then: refuse},
	}
}
