package native

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/layout"
)

const (
	// guestID is the guest's user and group inside the sandbox.
	guestID = 1000
	nobody  = 65534
)

// identity is who guests are on the host. A plain user's guests are that user. Root's are nobody, since a process
// with root's id may read /etc/shadow and write /proc/sys even with no capability.
type identity struct {
	root     bool
	uid, gid int
}

func currentIdentity() identity {
	if os.Geteuid() == 0 {
		return identity{root: true, uid: nobody, gid: nobody}
	}
	return identity{uid: os.Geteuid(), gid: os.Getegid()}
}

// attr starts a process in new namespaces, with the capabilities there that building a sandbox takes.
func (id identity) attr() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Setsid: true, Cloneflags: namespaces,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: guestID, HostID: id.uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: guestID, HostID: id.gid, Size: 1}},
	}
	if !id.root {
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_RESOURCE, unix.CAP_SETPCAP}
		return attr
	}
	// The agent starts as root, since the executable may be closed to others, and becomes the guest when it is done.
	attr.UidMappings = append(attr.UidMappings, syscall.SysProcIDMap{Size: 1})
	attr.GidMappings = append(attr.GidMappings, syscall.SysProcIDMap{HostID: os.Getegid(), Size: 1})
	attr.GidMappingsEnableSetgroups = true
	return attr
}

// detach returns a mount of m that is attached nowhere. If it is one of the binding's, the files of its owner show
// there as the guest's, and those that the guest makes are stored as that owner's.
func (d *Driver) detach(m layout.Mount) (*os.File, error) {
	fd, err := cloneTree(m.Source)
	if err != nil {
		return nil, err
	}
	tree := os.NewFile(uintptr(fd), m.Source)
	// A clone would otherwise pass the sandbox's later mounts back to the host.
	attr := unix.MountAttr{Propagation: unix.MS_PRIVATE}
	if m.Root != "" {
		owners, err := d.ownerMap(m.Root)
		if err != nil {
			_ = tree.Close()
			return nil, fmt.Errorf("map the owner of %s to the guest: %w", m.Root, err)
		}
		attr.Attr_set, attr.Userns_fd = unix.MOUNT_ATTR_IDMAP, uint64(owners.Fd())
	}
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); err != nil {
		_ = tree.Close()
		return nil, fmt.Errorf("the file system of %s has no id-mapped mounts (%w), which keep root's power from "+
			"guests: run Bulkhead as a plain user, or keep the folder on ext4, XFS or Btrfs", m.Source, err)
	}
	return tree, nil
}

// ownerMap returns a user namespace that swaps the owner of dir with the guest.
func (d *Driver) ownerMap(dir string) (*os.File, error) {
	var stat unix.Stat_t
	if err := unix.Stat(dir, &stat); err != nil {
		return nil, err
	}
	owner := [2]int{int(stat.Uid), int(stat.Gid)}
	if known, ok := d.ownerMaps.Load(owner); ok {
		return known.(*os.File), nil
	}
	uids, _ := os.ReadFile("/proc/self/uid_map")
	gids, _ := os.ReadFile("/proc/self/gid_map")
	namespace, err := newUserNamespace(
		swap(string(uids), owner[0], d.identity.uid), swap(string(gids), owner[1], d.identity.gid))
	if err == nil {
		d.ownerMaps.Store(owner, namespace)
	}
	return namespace, err
}

// swap maps a and b to each other, and every other id that this process has, as its own map lists them, to itself.
func swap(own string, a, b int) (ids []syscall.SysProcIDMap) {
	ids = append(ids, syscall.SysProcIDMap{ContainerID: a, HostID: b, Size: 1})
	if a != b {
		ids = append(ids, syscall.SysProcIDMap{ContainerID: b, HostID: a, Size: 1})
	}
	for line := range strings.Lines(own) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err != nil {
			continue
		}
		end := first + count
		for _, cut := range slices.Sorted(slices.Values([]int{a, b, end})) {
			if cut < first || cut > end {
				continue
			}
			if cut > first {
				ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: cut - first})
			}
			first = cut + 1
		}
	}
	return ids
}

// newUserNamespace needs a process to be in it for a moment. That one only waits for its input to end.
func newUserNamespace(uids, gids []syscall.SysProcIDMap) (*os.File, error) {
	holder := &exec.Cmd{Path: "/proc/self/exe", Args: []string{holderName}, Env: []string{}, SysProcAttr: &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, UidMappings: uids, GidMappings: gids,
	}}
	if _, err := holder.StdinPipe(); err != nil {
		return nil, err
	}
	if err := holder.Start(); err != nil {
		return nil, err
	}
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", holder.Process.Pid))
	_ = holder.Process.Kill()
	_ = holder.Wait()
	return namespace, err
}
