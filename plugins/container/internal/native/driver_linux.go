package native

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/layout"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/agent"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
)

const (
	// The names that this executable is started under, to be the agent or to hold a user namespace open.
	agentName, holderName = "bulkhead-sandbox", "bulkhead-namespace"

	anyCgroup  = "bulkhead."
	namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS |
		unix.CLONE_NEWNET
)

// Driver starts sandboxes.
type Driver struct {
	options  Options
	identity identity
	cgroups  *cgroup.Delegation // Nil if there are none to use.
	system   func() (system, error)
	// Tests replace these two, to be a machine that refuses namespaces.
	probe  func(identity) error
	sysctl func(name string) string
	// ownerMaps are user namespaces, kept because making one takes a process.
	ownerMaps sync.Map
	reaped    sync.Once
}

// New starts nothing.
func New(options Options) *Driver {
	return &Driver{
		options: options, identity: currentIdentity(), cgroups: cgroup.Find(), system: sync.OnceValues(findSystem),
		probe: probe, sysctl: sysctl,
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
	d.reaped.Do(d.reap) // A host that lives long checks health only once.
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
		plan: plan{Links: system.links, Processes: spec.Ceiling.Processes, Root: d.identity.root, Cells: d.options.Cells},
		attr: d.identity.attr(),
	}
	defer l.close()
	if err := l.openStreams(p); err != nil {
		return made, err
	}
	made.Stream = p.stream
	if spec.Network {
		if p.passage, err = l.openPassage(); err != nil {
			return made, err
		}
		made.Passage = func() (*net.UnixConn, error) { return p.passage, nil }
	}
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

func (d *Driver) cgroupPrefix() string { return anyCgroup + d.options.Owner.Installation + "." }

// reap removes the cgroups of dead hosts, and of workers that were killed. Their processes went with them.
func (d *Driver) reap() {
	if d.cgroups == nil {
		return
	}
	for _, name := range d.cgroups.Names() {
		rest, ours := strings.CutPrefix(name, d.cgroupPrefix())
		end := strings.LastIndexByte(rest, '.')
		if ours && end >= 0 && d.options.Owner.Gone(rest[:end]) ||
			strings.HasPrefix(name, anyCgroup) && d.cgroups.Abandoned(name, time.Minute) {
			_ = d.cgroups.Remove(name) // The next health check or worker tries again.
		}
	}
}
