package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/internal/proc"
)

// process is a handle that stays with one process, whoever gets its id later.
type process struct{ pid, fd int }

func children(parent int) []int {
	return slices.DeleteFunc(proc.Descendants(parent), func(pid int) bool { return !isChild(parent, pid) })
}

func isChild(parent, pid int) bool {
	return strings.Contains(procFile(pid, "status"), fmt.Sprintf("\nPPid:\t%d\n", parent))
}

// procFile returns nothing for a process that has gone.
func procFile(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(content)
}

// openPaths returns what each of a process's descriptors leads to.
func openPaths(pid int) (paths []string) {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // The pattern is sound.
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // It may have been closed since.
		paths = append(paths, target)
	}
	return paths
}

// openChild returns nil unless pid is parent's child. The parent must be this process, or a child that it has not waited for.
//
// The handle is taken first. If the id goes to another before the parent is read, the handle is to a process that has ended.
func openChild(parent, pid int) (*process, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	switch {
	case errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("open a pidfd: %w", err)
	case !isChild(parent, pid):
		return nil, unix.Close(fd)
	}
	return &process{pid, fd}, nil
}

func (p *process) signal(signal unix.Signal) error { return unix.PidfdSendSignal(p.fd, signal, nil, 0) }

// await returns when the process has ended.
func (p *process) await() {
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}, -1)
	}
}

func (p *process) close() { _ = unix.Close(p.fd) }
