package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/cgroup"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mirror"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

// DefaultPath is the guests' PATH unless the agent was started with one.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Options are what a driver can give the agent beyond the sandbox itself.
type Options struct {
	// Cgroups holds memory and processes exactly. Without it they are sampled.
	Cgroups *cgroup.Handle
	// Bare says that the sandbox is a user namespace with no runtime around it, so nothing limits its memory as a whole.
	Bare bool
	// GVisor says that the sandbox is gVisor, where a guest could open the agent's standard streams through /proc. The
	// stream then comes through [Relay], which the driver runs in the sandbox as another user.
	GVisor bool
	// Pod is set in a Kubernetes pod.
	Pod *Pod
	// Passage, unless zero, is the descriptor of the agent's end of a sandbox's Passage.
	Passage int
	// FurnishCell, if set, gives each exec a cell: new mount, PID, network, IPC and UTS namespaces, which the agent needs
	// CAP_SYS_ADMIN to make. It is called on a thread in them, once they have their /proc.
	FurnishCell func() error

	// landlock is the version in use, which is known from the plugin's greeting on.
	landlock int
}

// backstop reports whether RLIMIT_NPROC is needed, and counts only this sandbox's processes.
func (o Options) backstop() bool {
	return o.Cgroups == nil && (o.Bare || o.GVisor || o.Pod != nil && o.Pod.OwnUser)
}

// Run serves the plugin on standard input and output until they close.
func Run(options Options) error {
	if os.Getpid() != 1 {
		return errors.New("the agent runs only as process 1 of a sandbox, where a plugin starts it")
	}
	// Few threads keep the agent small, and few enough to make ahead.
	runtime.GOMAXPROCS(2)
	if err := shield(); err != nil {
		return err
	}
	var stream io.ReadWriteCloser = duplex{os.Stdin, os.Stdout}
	var err error
	if options.GVisor {
		stream, err = acceptRelay(true)
	} else if options.Pod != nil {
		stream, err = enterPod()
	}
	if err != nil {
		return err
	}
	s := &server{options: options, family: newFamily(options.backstop()), files: mirror.NewCopy("/")}
	<-mux.New(stream, mux.Agent, s.serve).Done()
	return nil
}

// duplex is a stream of two pipes, which close when the agent exits.
type duplex struct {
	io.Reader
	io.Writer
}

func (duplex) Close() error { return nil }

type server struct {
	options Options
	family  *family
	runner  atomic.Pointer[runner]
	// files is used only by a plugin whose sandbox has a copy of the mounts.
	files *mirror.Side
}

func (s *server) serve(c *mux.Channel) {
	defer c.Close()
	records := &wire.Reader{From: c}
	kind, payload, err := records.Next()
	switch r := s.runner.Load(); {
	case err != nil:
	case kind == wire.KindHello && r == nil:
		err = handle(payload, func(hello wire.Hello) error { return s.welcome(c, hello) })
	case kind == wire.KindExec && r != nil:
		err = handle(payload, func(request wire.Exec) error { return r.run(c, records, request) })
	case kind == wire.KindDial && r != nil:
		err = handle(payload, func(request wire.Dial) error { return dial(c, request.Port, r.places) })
	case kind == wire.KindSurvey && r != nil:
		_, err = c.Write(wire.Encode(wire.KindPorts, r.ports.survey()))
	case kind == wire.KindMirror && r != nil:
		err = handle(payload, func(wanted wire.Ports) error {
			_, err := c.Write(wire.Encode(wire.KindPorts, r.ports.mirror(wanted)))
			return err
		})
	case kind == wire.KindFiles && r != nil:
		err = handle(payload, func(request mirror.Request) error { return s.files.Serve(c, request) })
	default:
		err = fmt.Errorf("a channel can't start with a record of kind %d now", kind)
	}
	if err != nil {
		_, _ = c.Write(wire.Append(nil, wire.KindFailure, err.Error()))
	}
}

func handle[T any](payload []byte, serve func(T) error) error {
	var request T
	if err := json.Unmarshal(payload, &request); err != nil {
		return err
	}
	return serve(request)
}

func (s *server) welcome(c *mux.Channel, hello wire.Hello) error {
	if hello.Version != wire.Version {
		return fmt.Errorf("the agent speaks version %d and the plugin %d: install both from the same release",
			wire.Version, hello.Version)
	}
	path := os.Getenv("PATH")
	if path == "" {
		path = DefaultPath
	}
	folders := slices.Concat(hello.Path, filepath.SplitList(path), []string{kit.Bin})
	r := &runner{
		family: s.family,
		ports:  newPorts(c.Session(), findPassage(s.options)),
		files:  s.files,
		gVisor: s.options.GVisor,
		env:    overlay(os.Environ(), append(hello.Env, "PATH="+strings.Join(folders, ":"))),
	}
	if s.options.Pod != nil {
		r.oom = cgroup.OpenOOMCounter()
	}
	var err error
	if r.program, r.args, err = findCommand(hello.Commands, folders); err != nil {
		return err
	}
	if s.options.landlock = landlockVersion(); hello.MaxLandlock != nil {
		s.options.landlock = min(s.options.landlock, *hello.MaxLandlock)
	}
	r.separates = s.options.landlock >= landlockSignals && s.options.FurnishCell == nil
	welcome := wire.Welcome{Program: r.program, Separates: r.separates}
	for _, mount := range hello.Mounts {
		info, err := os.Stat(mount.Path)
		if err != nil {
			return err
		}
		writable := unix.Access(mount.Path, unix.W_OK) == nil
		welcome.Mounts = append(welcome.Mounts, wire.MountState{Modified: info.ModTime(), Writable: writable})
		if mount.Metered {
			r.disks.add(mount.Path, info)
		}
	}
	if r.places, err = s.newPlaces(r.ports); err != nil {
		return err
	}
	s.runner.Store(r)
	_, err = c.Write(wire.Encode(wire.KindWelcome, welcome))
	return err
}

func (s *server) newPlaces(ports *ports) (places, error) {
	if s.options.FurnishCell != nil {
		return newCells(s.options, s.family, ports)
	}
	if _, err := ports.openDoor(); err != nil {
		return nil, err
	}
	return newLanes(s.options)
}

func findCommand(commands [][]string, folders []string) (program string, args []string, err error) {
	var names []string
	for _, command := range commands {
		for _, folder := range folders {
			program := filepath.Join(folder, command[0])
			if info, err := os.Stat(program); err == nil && !info.IsDir() && unix.Access(program, unix.X_OK) == nil {
				return program, command, nil
			}
		}
		names = append(names, command[0])
	}
	return "", nil, fmt.Errorf("the sandbox has no %s in %s", strings.Join(names, " or "), strings.Join(folders, ":"))
}

// overlay returns the variables of both lists, and those of top where a name is in both.
func overlay(base, top []string) []string {
	replaced := make(map[string]bool, len(top))
	for _, variable := range top {
		name, _, _ := strings.Cut(variable, "=")
		replaced[name] = true
	}
	kept := slices.DeleteFunc(slices.Clone(base), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return replaced[name]
	})
	return append(kept, top...)
}
