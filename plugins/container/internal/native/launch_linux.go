package native

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
)

// launch is what the agent is started with.
type launch struct {
	plan  plan
	attr  *syscall.SysProcAttr
	files []*os.File // The agent's descriptors, in order.
	tree  *cgroup.Tree
}

// pass gives the agent a file, and returns its descriptor there.
func (l *launch) pass(file *os.File) int {
	l.files = append(l.files, file)
	return len(l.files) - 1
}

// openStreams passes the three standard streams, and an empty file for the plan.
func (l *launch) openStreams(p *process) error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	p.stream = os.NewFile(uintptr(ends[0]), "the agent's stream")
	theirs := os.NewFile(uintptr(ends[1]), "")
	l.files = []*os.File{theirs, theirs}
	var stderr *os.File
	if p.stderr, stderr, err = os.Pipe(); err != nil {
		return err
	}
	l.pass(stderr)
	fd, err := unix.MemfdCreate("plan", unix.MFD_CLOEXEC)
	if err == nil {
		l.pass(os.NewFile(uintptr(fd), "the plan"))
	}
	return err
}

func (l *launch) openPassage() (*net.UnixConn, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	l.plan.Passage = l.pass(os.NewFile(uintptr(ends[1]), ""))
	ours := os.NewFile(uintptr(ends[0]), "the passage")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	passage, _ := conn.(*net.UnixConn)
	return passage, err
}

func (l *launch) addCgroups(delegation *cgroup.Delegation, name string, uid int) (err error) {
	if l.tree, err = delegation.NewTree(name, uid); err != nil {
		return err
	}
	l.plan.Cgroups = &cgroup.Handle{V2: l.tree.V2}
	for i, dir := range l.tree.Dirs {
		l.plan.Cgroups.Dirs[i] = l.pass(dir)
	}
	if l.tree.V2 {
		l.attr.UseCgroupFD, l.attr.CgroupFD = true, int(l.tree.Agent.Fd())
	}
	return nil
}

func (l *launch) start() (*os.Process, error) {
	encoded, err := json.Marshal(l.plan)
	if err == nil {
		_, err = l.files[planFD].WriteAt(encoded, 0)
	}
	if err != nil {
		return nil, err
	}
	// The variable keeps the runtime from starting threads for every core. The agent clears it.
	attr := &os.ProcAttr{Dir: "/", Env: []string{"GOMAXPROCS=2"}, Files: l.files, Sys: l.attr}
	return os.StartProcess("/proc/self/exe", []string{agentName}, attr)
}

func (l *launch) close() {
	for _, file := range l.files {
		_ = file.Close()
	}
	if l.tree != nil {
		l.tree.Close()
	}
}

// process is a sandbox from outside.
type process struct {
	agent          *os.Process
	stream, stderr *os.File
	passage        *net.UnixConn
	cgroups        *cgroup.Delegation
	name           string
}

func (p *process) lastWords() string {
	_ = p.stderr.SetReadDeadline(time.Now().Add(time.Second))
	words, _ := io.ReadAll(io.LimitReader(p.stderr, sandbox.MaxLastWords))
	return string(words)
}

// stop kills the agent, and the kernel then kills all in its namespace before the wait returns.
func (p *process) stop(context.Context) error {
	_ = p.stream.Close()
	_ = p.stderr.Close()
	if p.passage != nil {
		_ = p.passage.Close()
	}
	if p.agent != nil {
		err := p.agent.Kill()
		if _, failure := p.agent.Wait(); failure != nil && !errors.Is(failure, unix.ECHILD) {
			return cmp.Or(err, failure)
		}
		p.agent = nil
	}
	if p.cgroups == nil {
		return nil
	}
	return p.cgroups.Remove(p.name)
}
