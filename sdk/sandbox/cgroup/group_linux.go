package cgroup

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The controllers, as indexes. In version 2, or where they are mounted together, they share a folder.
const (
	memory = iota
	pids
	cpu
	controllers
)

// Handle is a [Tree] as the agent has it: open folders, since a sandbox has no path to them.
type Handle struct {
	V2   bool
	Dirs [controllers]int

	mu    sync.Mutex
	named int
	// closed names the groups that are yet to be removed. The kernel has only so many, for the whole machine.
	closed []string
}

// Counters only ever grow.
type Counters struct {
	CPU time.Duration
	// OutOfMemory counts the processes that the kernel killed, and Refused the forks that it failed.
	OutOfMemory, Refused int64
}

// Group holds one guest at a time. Moving a process is slow, so guests are born in it.
type Group struct {
	handle            *Handle
	name              string
	v2                bool
	dirs, counters    [controllers]int
	memory, processes int64
}

// NewGroup makes a group with no limits. A nil handle gives a nil group.
func (h *Handle) NewGroup() (*Group, error) {
	if h == nil {
		return nil, nil
	}
	h.mu.Lock()
	h.closed = slices.DeleteFunc(h.closed, h.remove)
	h.named++
	name := strconv.Itoa(h.named)
	h.mu.Unlock()

	g := &Group{handle: h, name: name, v2: h.V2, dirs: [...]int{-1, -1, -1}, counters: [...]int{-1, -1, -1}}
	counters := [...]string{"memory.oom_control", "pids.events", "cpuacct.usage"}
	if g.v2 {
		counters = [...]string{"memory.events", "pids.events", "cpu.stat"}
	}
	for i, parent := range h.Dirs {
		err := unix.Mkdirat(parent, name, 0o755)
		if err == nil || err == unix.EEXIST {
			g.dirs[i], err = unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		}
		if err == nil {
			g.counters[i], err = unix.Openat(g.dirs[i], counters[i], unix.O_CLOEXEC, 0)
		}
		if err != nil {
			g.Close()
			return nil, fmt.Errorf("make a cgroup with %s: %w", counters[i], err)
		}
	}
	// Swap would let a guest past its limit. A kernel without swap has no such file.
	_ = g.write(memory, g.choose("memory.swappiness", "memory.swap.max"), "0")
	return g, nil
}

// remove reports whether a group has gone. It stays for as long as it has a thread.
func (h *Handle) remove(name string) (gone bool) {
	gone = true
	for _, parent := range h.Dirs {
		if err := unix.Unlinkat(parent, name, unix.AT_REMOVEDIR); err != nil && err != unix.ENOENT {
			gone = false
		}
	}
	return gone
}

func (g *Group) choose(v1, v2 string) string {
	if g.v2 {
		return v2
	}
	return v1
}

func (g *Group) write(controller int, file, value string) error {
	fd, err := unix.Openat(g.dirs[controller], file, unix.O_WRONLY|unix.O_TRUNC|unix.O_CLOEXEC, 0)
	if err == nil {
		_, err = unix.Write(fd, []byte(value))
		_ = unix.Close(fd)
	}
	if err != nil {
		return fmt.Errorf("write %s to %s: %w", value, file, err)
	}
	return nil
}

// Adopt makes the group the birthplace of what the calling thread starts with attr. The thread must be locked, and
// must not be the process's first, which the kernel could choose to kill for a guest's memory.
func (g *Group) Adopt(attr *syscall.SysProcAttr) error {
	if g.v2 {
		attr.UseCgroupFD, attr.CgroupFD = true, g.dirs[memory]
		return nil
	}
	for controller := range controllers {
		if err := g.write(controller, "tasks", "0"); err != nil {
			return err
		}
	}
	return nil
}

// Limit sets the bytes of memory and the number of processes and threads. Zero means no limit. It fails if the group
// holds more memory than that, and the kernel can't take it back.
func (g *Group) Limit(bytes, processes int64) error {
	if bytes != g.memory {
		err := g.write(memory, g.choose("memory.limit_in_bytes", "memory.max"), limit(bytes, g.choose("-1", "max")))
		if err != nil {
			return err
		}
		g.memory = bytes
		// Version 1 refuses such a limit. Version 2 takes it, and would kill the next guest for it.
		if g.v2 && bytes > 0 && g.held() > bytes {
			return fmt.Errorf("limit memory to %d bytes: %w", bytes, unix.EBUSY)
		}
	}
	if processes > 0 && !g.v2 {
		processes++ // The adopted thread.
	}
	if processes != g.processes {
		const most = 1 << 22 // The kernel has no more ids, and refuses a higher limit.
		if err := g.write(pids, "pids.max", limit(min(processes, most), "max")); err != nil {
			return err
		}
		g.processes = processes
	}
	return nil
}

// held is the memory that a version 2 group is charged for.
func (g *Group) held() int64 {
	fd, err := unix.Openat(g.dirs[memory], "memory.current", unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer func() { _ = unix.Close(fd) }()
	return count(fd, "")
}

func limit(n int64, none string) string {
	if n == 0 {
		return none
	}
	return strconv.FormatInt(n, 10)
}

// Counters reads what has happened in the group since it was made.
func (g *Group) Counters() Counters {
	c := Counters{OutOfMemory: count(g.counters[memory], oomKills), Refused: count(g.counters[pids], "max ")}
	if g.v2 {
		c.CPU = time.Duration(count(g.counters[cpu], "usage_usec ")) * time.Microsecond
	} else {
		c.CPU = time.Duration(count(g.counters[cpu], ""))
	}
	return c
}

func count(fd int, label string) int64 {
	var buf [512]byte
	n, _ := unix.Pread(fd, buf[:], 0)
	_, rest, _ := bytes.Cut(buf[:max(n, 0)], []byte(label))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	value, _ := strconv.ParseInt(string(line), 10, 64)
	return value
}

// Close releases the group's files. Its folders go when a later group is made, or with the tree.
func (g *Group) Close() {
	for controller := range controllers {
		_ = unix.Close(g.dirs[controller])
		_ = unix.Close(g.counters[controller])
	}
	g.handle.mu.Lock()
	defer g.handle.mu.Unlock()
	g.handle.closed = append(g.handle.closed, g.name)
}
