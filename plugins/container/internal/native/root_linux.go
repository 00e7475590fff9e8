package native

import (
	_ "embed" // For the tool command.
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/layout"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

const (
	// stage is where the new root is put together. Every system has it, and no mount's source lies in it.
	stage = "/sys"
	// The empty file and folder that cover what is hidden.
	emptyFile, emptyDir = "/etc/.empty-file", "/etc/.empty-dir"
	inert               = unix.MS_NOSUID | unix.MS_NODEV
)

// buildRoot replaces this process's root with one that holds only what the plan lists.
func buildRoot(p plan) error {
	unix.Umask(0o022)
	if err := mount("", "/", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("tmpfs", stage, inert, "mode=755"); err != nil {
		return err
	}
	if err := errors.Join(makeFiles(p.Links), makeKit(), makeDev(), makeProc()); err != nil {
		return err
	}
	root, err := unix.Open(stage, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(root) }()
	for _, step := range p.Mounts {
		if err := attach(root, step); err != nil {
			return fmt.Errorf("mount %s: %w", step.Target, err)
		}
	}
	return enter()
}

func mount(kind, target string, flags uintptr, options string) error {
	if err := unix.Mount(kind, target, kind, flags, options); err != nil {
		return fmt.Errorf("mount %s: %w", strings.TrimPrefix(target, stage), err)
	}
	return nil
}

func makeFiles(links map[string]string) error {
	err := errors.Join(
		os.Mkdir(stage+"/etc", 0o755), os.Mkdir(stage+emptyDir, 0o555), os.WriteFile(stage+emptyFile, nil, 0o444))
	for name, content := range layout.Etc(guestID, guestID) {
		err = errors.Join(err, os.WriteFile(stage+"/etc/"+name, []byte(content), 0o644))
	}
	for name, target := range links {
		err = errors.Join(err, os.MkdirAll(stage+path.Dir(name), 0o755), os.Symlink(target, stage+name))
	}
	return err
}

//go:embed tool.bash
var toolScript string

func makeKit() error {
	// The option makes bash ignore the functions and start-up file that the guest's variables name.
	return errors.Join(kit.Write(stage+kit.Dir), os.WriteFile(stage+kit.Tool, []byte("#!/bin/bash -p\n"+toolScript), 0o755))
}

func makeDev() error {
	const dev = stage + "/dev/"
	err := errors.Join(os.MkdirAll(dev+"shm", 0o755), os.Mkdir(dev+"pts", 0o755), mountDevices(dev))
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		err = errors.Join(err, unix.Mknod(dev+name, unix.S_IFREG, 0), bindDevice("/dev/"+name, dev+name))
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		err = errors.Join(err, os.Symlink(target, dev+name))
	}
	return err
}

func mountDevices(dev string) error {
	return errors.Join(
		mount("tmpfs", dev+"shm", inert, fmt.Sprint("nr_inodes=16k,size=", layout.SharedMemory)),
		mount("devpts", dev+"pts", unix.MS_NOSUID|unix.MS_NOEXEC, "ptmxmode=0666,max=64"),
	)
}

// bindDevice is needed because a user namespace can't make a device node.
func bindDevice(source, target string) error {
	return os.NewSyscallError("mount "+source, unix.Mount(source, target, "", unix.MS_BIND, ""))
}

func makeProc() error {
	const proc = stage + "/proc"
	if err := errors.Join(os.Mkdir(proc, 0o755), mount("proc", proc, inert|unix.MS_NOEXEC, "")); err != nil {
		return fmt.Errorf("%w (a container that masks parts of /proc refuses this: run it with them unmasked)", err)
	}
	return errors.Join(os.WriteFile(proc+"/sys/user/max_user_namespaces", []byte("0"), 0), guardProc(proc))
}

// guardProc readies a new mount of proc for guests.
func guardProc(proc string) error {
	// The setting belongs to the network namespace. A server may then take port 80, as it may under Docker.
	syscall.ForkLock.RLock() // A fork would hold the file open, and so the mount writable.
	err := os.WriteFile(proc+"/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	syscall.ForkLock.RUnlock()
	// This lists the names of the user's keys, which no namespace hides.
	if failure := bindDevice("/dev/null", proc+"/keys"); !errors.Is(failure, fs.ErrNotExist) {
		err = errors.Join(err, failure)
	}
	return errors.Join(err, makeReadOnly(proc))
}

func makeReadOnly(target string) error {
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	return os.NewSyscallError("make a mount read-only", unix.MountSetattr(unix.AT_FDCWD, target, 0, &attr))
}

// cloneTree returns a copy of the mounts at source, attached nowhere. Sources have had their links resolved, so one
// that turns up now has been put there since.
func cloneTree(source string) (int, error) {
	at, err := unix.Openat2(unix.AT_FDCWD, source, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: source, Err: err}
	}
	defer func() { _ = unix.Close(at) }()
	tree, err := unix.OpenTree(at, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err != nil {
		return 0, &fs.PathError{Op: "open_tree", Path: source, Err: err}
	}
	return tree, nil
}

func attach(root int, step mountStep) (err error) {
	tree := step.Tree
	if tree == 0 {
		if tree, err = cloneTree(step.SourceOr(stage+emptyDir, stage+emptyFile)); err != nil {
			return err
		}
	}
	defer func() { _ = unix.Close(tree) }()
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
	if !step.Writable {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); err != nil {
		return err
	}
	target, err := mountPoint(root, step.Target, step.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(target) }()
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// mountPoint opens a path in the new root, and makes what is missing. It follows no link, since another guest could
// have made one that leads to /proc.
func mountPoint(root int, target string, dir bool) (int, error) {
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS}
	if fd, err := unix.Openat2(root, target, how); err != unix.ENOENT {
		return fd, err
	}
	parent, err := mountPoint(root, path.Dir(target), true)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(parent) }()
	if dir {
		err = unix.Mkdirat(parent, path.Base(target), 0o755)
	} else {
		err = unix.Mknodat(parent, path.Base(target), unix.S_IFREG, 0)
	}
	if err != nil {
		return 0, err
	}
	return unix.Openat2(root, target, how)
}

// enter makes the stage the root, and lets go of the host's.
func enter() error {
	for _, step := range []func() error{
		func() error { return unix.Chdir(stage) },
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return unix.Chdir("/") },
		func() error { return makeReadOnly("/") },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("enter the sandbox's root: %w", err)
		}
	}
	return nil
}
