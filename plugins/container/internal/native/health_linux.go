package native

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/agent"
)

const orDocker = `, or set driver = "docker" in the backend's config`

// Health tries what a sandbox needs without building one.
func (d *Driver) Health(context.Context) *sdk.Problem {
	d.reap()
	switch {
	case !mainCalled:
		return &sdk.Problem{
			Cause:  "this program can't start itself as a sandbox's agent",
			Remedy: "call container.Main at the top of main",
		}
	case !agent.HasSeccomp():
		return &sdk.Problem{
			Cause:  "there is no seccomp filter for this kernel on " + runtime.GOARCH,
			Remedy: "use an amd64 or arm64 kernel built with CONFIG_SECCOMP_FILTER",
		}
	case unix.MountSetattr(-1, "", 0, &unix.MountAttr{}) == unix.ENOSYS:
		return &sdk.Problem{Cause: "the kernel has no mount_setattr", Remedy: "use Linux 5.14 or later" + orDocker}
	}
	if err := d.probe(d.identity); err != nil {
		return explain(err, d.sysctl)
	}
	if d.identity.root && unix.MountSetattr(-1, "", 0, &unix.MountAttr{}) == unix.EPERM {
		return &sdk.Problem{
			Cause:  "this process is root but lacks CAP_SYS_ADMIN, which it needs to keep root's power from guests",
			Remedy: "run Bulkhead as a plain user" + orDocker,
		}
	}
	return d.findProgram()
}

// probe forks into new namespaces and mounts there, which is the step that AppArmor refuses. Go makes that mount
// itself whenever it unshares a mount namespace. The fork then fails to run a program that can't exist.
func probe(id identity) error {
	attr := id.attr()
	attr.Cloneflags, attr.Unshareflags = namespaces&^unix.CLONE_NEWNS, unix.CLONE_NEWNS
	_, err := syscall.ForkExec("/proc/self/exe/absent", nil, &syscall.ProcAttr{Sys: attr})
	if err == unix.ENOTDIR {
		return nil
	}
	return err
}

func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}

// explain finds the setting behind a probe's failure.
func explain(err error, sysctl func(name string) string) *sdk.Problem {
	p := &sdk.Problem{Cause: "can't make a user namespace and mount in it (" + err.Error() + ")"}
	switch {
	case sysctl("kernel/apparmor_restrict_unprivileged_userns") == "1":
		p.Cause += ": AppArmor restricts user namespaces"
		p.Remedy = "give this program an AppArmor profile with the userns rule, " +
			"or run sysctl kernel.apparmor_restrict_unprivileged_userns=0"
	case sysctl("kernel/unprivileged_userns_clone") == "0":
		p.Cause += ": they are turned off for plain users"
		p.Remedy = "run sysctl kernel.unprivileged_userns_clone=1"
	case errors.Is(err, unix.ENOSPC):
		p.Cause += ": the limit on namespaces is reached"
		p.Remedy = "raise the sysctl user.max_user_namespaces, and the other user.max_*_namespaces"
	default:
		p.Remedy = "if Bulkhead runs in a container, let that one make namespaces and mounts"
	}
	p.Remedy += orDocker
	return p
}

func (d *Driver) findProgram() *sdk.Problem {
	folders := slices.Concat(d.options.Path, filepath.SplitList(agent.DefaultPath))
	for _, program := range d.options.Programs {
		for _, folder := range folders {
			if unix.Access(filepath.Join(folder, program), unix.X_OK) == nil {
				return nil
			}
		}
	}
	return &sdk.Problem{
		Cause:  "there is no " + strings.Join(d.options.Programs, " or ") + " in " + strings.Join(folders, ":"),
		Remedy: "install it there, or add its folder to toolchains in the backend's config",
	}
}
