package proc

import (
	"bytes"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// CanList reports whether Descendants works, which takes a kernel built with CONFIG_PROC_CHILDREN.
var CanList = sync.OnceValue(func() bool {
	return unix.Access("/proc/thread-self/children", unix.R_OK) == nil
})

// Descendants returns the processes below pid, parents first. An orphan stays among them only if pid is a subreaper
// or the init of its namespace.
func Descendants(pid int) []int {
	found := children(nil, pid)
	for i := 0; i < len(found); i++ {
		found = children(found, found[i])
	}
	return found
}

func children(found []int, pid int) []int {
	dir := path(pid, "task/")
	tasks, err := os.Open(dir)
	if err != nil {
		return found
	}
	defer tasks.Close()
	threads, _ := tasks.Readdirnames(-1)
	for _, thread := range threads {
		for child := range bytes.FieldsSeq(read(dir + thread + "/children")) {
			found = append(found, int(number(child)))
		}
	}
	return found
}

// KillTree ends pid and all below it. The caller must be pid's parent and not have waited for it yet.
//
// Each process is stopped before its children are listed, so that none can fork out of reach, or reap a child and
// free its id for a stranger.
func KillTree(pid int) {
	stopped := map[int]bool{}
	for fresh := []int{pid}; len(fresh) > 0; {
		for _, p := range fresh {
			stopped[p] = true
			_ = unix.Kill(p, unix.SIGSTOP)
		}
		fresh = fresh[:0]
		for _, p := range Descendants(pid) {
			if !stopped[p] {
				fresh = append(fresh, p)
			}
		}
	}
	for p := range stopped {
		_ = unix.Kill(p, unix.SIGKILL)
	}
}

func path(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + "/" + file }

// read returns nothing for a process that has gone. It avoids os.File, which costs as much again as the read.
func read(name string) []byte {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()
	var content []byte
	for buf := make([]byte, 2048); ; {
		n, err := unix.Read(fd, buf)
		if err != nil || n == 0 {
			return content
		}
		content = append(content, buf[:n]...)
	}
}

func number(text []byte) int64 {
	n, _ := strconv.ParseInt(string(text), 10, 64)
	return n
}

// field returns the number after a label such as "VmHWM:".
func field(content []byte, label string) int64 { return number(word(content, label)) }

func word(content []byte, label string) []byte {
	_, rest, _ := bytes.Cut(content, []byte(label))
	rest = bytes.TrimLeft(rest, " \t")
	if end := bytes.IndexAny(rest, " \n"); end >= 0 {
		return rest[:end]
	}
	return rest
}
