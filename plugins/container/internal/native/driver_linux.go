package native

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/layout"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/agent"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
)

const (
	// agentName is the first argument of this executable when it is to be the agent.
	agentName  = "bulkhead-sandbox"
	namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS |
		unix.CLONE_NEWNET
)

// Driver starts sandboxes.
type Driver struct {
	options  Options
	identity identity
	cgroups  *cgroup.Delegation // Nil if there are none to use.
	system   func() (system, error)
	// probe tries namespaces and a mount. Tests replace it.
	probe func(identity) error
	// ownerMaps are user namespaces, kept because making one takes a process.
	ownerMaps sync.Map
}

// New starts nothing.
func New(options Options) *Driver {
	return &Driver{
		options: options, identity: currentIdentity(), cgroups: cgroup.Find(), system: sync.OnceValues(findSystem),
		probe: probe,
	}
}

// Confinement names the walls around guests.
func (*Driver) Confinement() []string {
	if agent.HasLandlock() {
		return []string{"namespaces", "seccomp", "landlock"}
	}
	return []string{"namespaces", "seccomp"}
}

// HasCgroups reports whether the kernel holds memory and processes.
func (d *Driver) HasCgroups() bool { return d.cgroups != nil }

// Start implements [sandbox.Driver].
func (d *Driver) Start(_ context.Context, spec sandbox.Spec) (*sandbox.Sandbox, error) {
	system, err := d.system()
	if err != nil {
		return nil, err
	}
	mounts, err := layout.Plan(slices.Concat(system.folders, d.options.Toolchains), d.options.DataDir, spec.Binding.Mounts)
	if err != nil {
		return nil, err
	}
	p := &process{cgroups: d.cgroups, name: d.cgroupPrefix() + d.options.Owner.Host + "." + rand.Text()[:8]}
	made := &sandbox.Sandbox{
		Stop: p.stop, Outdated: mounts.Changed, LastWords: p.lastWords, Facts: map[string]string{"driver": "native"},
	}
	l := &launch{
		plan: plan{Links: system.links, Processes: spec.Ceiling.Processes, Root: d.identity.root},
		attr: d.identity.attr(),
	}
	defer l.close()
	if err := l.openStreams(p); err != nil {
		return made, err
	}
	made.Stream = p.stream
	if err := d.addMounts(l, mounts); err != nil {
		return made, err
	}
	if d.cgroups != nil {
		if err := l.addCgroups(d.cgroups, p.name, d.identity.uid); err != nil {
			return made, fmt.Errorf("make the sandbox's cgroups: %w", err)
		}
	}
	p.agent, err = l.start()
	return made, err
}

func (d *Driver) addMounts(l *launch, mounts layout.Layout) error {
	for _, m := range mounts {
		step := mountStep{Mount: m}
		// As root, only this process may change whose files they seem to be, or enter another user's folders.
		if d.identity.root && !m.Hidden && (m.Root != "" || slices.Contains(d.options.Toolchains, m.Target)) {
			tree, err := d.detach(m)
			if err != nil {
				return err
			}
			step.Tree = l.pass(tree)
		}
		l.plan.Mounts = append(l.plan.Mounts, step)
	}
	return nil
}

func (d *Driver) cgroupPrefix() string { return "bulkhead." + d.options.Owner.Installation + "." }

// reap removes the cgroups of dead hosts. Their processes went with them.
func (d *Driver) reap() {
	if d.cgroups == nil {
		return
	}
	for _, name := range d.cgroups.Names() {
		rest, ours := strings.CutPrefix(name, d.cgroupPrefix())
		if end := strings.LastIndexByte(rest, '.'); ours && end >= 0 && d.options.Owner.Gone(rest[:end]) {
			_ = d.cgroups.Remove(name) // The next health check tries again.
		}
	}
}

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
	cgroups        *cgroup.Delegation
	name           string
}

func (p *process) lastWords() string {
	_ = p.stderr.SetReadDeadline(time.Now().Add(time.Second))
	words, _ := io.ReadAll(io.LimitReader(p.stderr, 2048))
	return string(words)
}

// stop kills the agent, and the kernel then kills all in its namespace before the wait returns.
func (p *process) stop(context.Context) error {
	_ = p.stream.Close()
	_ = p.stderr.Close()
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
