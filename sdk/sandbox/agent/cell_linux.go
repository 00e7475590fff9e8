package agent

import (
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// cellsAhead is two, so that one is left for the next exec while the last one's is replaced.
const cellsAhead = 2

// cells gives each exec a sandbox inside the agent's own: a lane in new namespaces, which is used once. The agent stays
// outside, so a new sandbox costs no new agent.
type cells struct {
	options Options
	family  *family
	ports   *ports
	// ahead has those that are ready, and wanted an order for each that is missing.
	ahead  chan madeCell
	wanted chan struct{}

	mu      sync.Mutex
	current *lane
	// groups are cgroups that earlier cells left empty.
	groups []*cgroup.Group
}

type madeCell struct {
	lane *lane
	err  error
}

// newCells makes the first, which shows before any exec whether they can be made here.
func newCells(options Options, family *family, ports *ports) (*cells, error) {
	c := &cells{
		options: options, family: family, ports: ports,
		ahead: make(chan madeCell, cellsAhead), wanted: make(chan struct{}, cellsAhead),
	}
	first, err := c.build()
	if err != nil {
		return nil, err
	}
	c.ahead <- madeCell{lane: first}
	nudge(c.wanted)
	go func() {
		for range c.wanted {
			l, err := c.build()
			c.ahead <- madeCell{l, err}
		}
	}()
	return c, nil
}

func (c *cells) build() (*lane, error) {
	group, err := c.group()
	if err != nil {
		return nil, err
	}
	l := startLane(group)
	if l.do(func() { err = c.enclose(l) }); err != nil {
		l.close()
		return nil, fmt.Errorf("make the exec's sandbox: %w", err)
	}
	return l, nil
}

func (c *cells) group() (*cgroup.Group, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.groups) == 0 {
		return c.options.Cgroups.NewGroup()
	}
	group := c.groups[0]
	c.groups = c.groups[1:]
	return group, nil
}

// enclose runs on the lane's thread, and moves only that.
func (c *cells) enclose(l *lane) (err error) {
	const namespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	if err := unix.Unshare(namespaces); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if l.keeper, err = c.family.startKeeper(); err != nil {
		return err
	}
	if err := c.options.FurnishCell(); err != nil {
		return err
	}
	if l.door, err = c.ports.openDoor(); err != nil {
		return err
	}
	return l.confine(c.options, 0)
}

func (c *cells) take(limits wire.Limits) (*lane, error) {
	made := <-c.ahead
	if made.err == nil {
		if made.err = made.lane.limit(limits); made.err != nil {
			made.lane.close()
		}
	}
	if made.err != nil {
		nudge(c.wanted)
		return nil, made.err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = made.lane
	return made.lane, nil
}

func (c *cells) put(l *lane, clean bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = nil
	nudge(c.wanted) // Only now, so that making it slows no exec that comes alone.
	go func() {
		group := l.group
		if !clean || group == nil {
			l.close()
			return
		}
		// The kernel frees a namespace in its own time, and until then its files would count against the group's next exec.
		l.do(new(trust).clearSharedMemory)
		l.group = nil
		l.close()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.groups = append(c.groups, group)
	}()
}

func (c *cells) inside(job func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		job()
	} else {
		c.current.do(job)
	}
}
