package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// instance is one sandbox, from before it has started until it is removed.
type instance struct {
	ceiling Ceiling
	number  int
	steps   chan string
	abandon context.CancelFunc

	ports portState

	// These two are guarded by the supervisor.
	users  int
	expiry *time.Timer

	// started is closed when the fields below it are set.
	started chan struct{}
	err     error
	sandbox *Sandbox
	client  client
	facts   map[string]string
	remote  *remote // Nil unless the sandbox has only a copy of the files.
	// separates says that several execs may run in it at once.
	separates bool

	stopping sync.Mutex
	stopped  bool
}

// ceilingFor leaves room for the agent, for a second exec, and for what sampling lets a guest overshoot by.
func ceilingFor(limits sdk.Limits) Ceiling {
	const leastMemory, mostMemory, leastProcesses, mostProcesses = 1 << 30, 1 << 50, 256, 1 << 18
	return Ceiling{
		Memory:    4 * min(max(limits.Memory, leastMemory), mostMemory),
		Processes: 4 * min(max(limits.Processes, leastProcesses), mostProcesses),
	}
}

func (c Ceiling) fits(limits sdk.Limits) bool {
	wanted := ceilingFor(limits)
	return wanted.Memory/2 <= c.Memory && wanted.Processes/2 <= c.Processes
}

// launch starts a sandbox in the background, so that it outlives an exec that gives up waiting for it.
func (s *Supervisor) launch(ceiling Ceiling) *instance {
	s.launched++
	in := &instance{ceiling: ceiling, number: s.launched, steps: make(chan string, 1), started: make(chan struct{})}
	var ctx context.Context
	ctx, in.abandon = context.WithCancel(s.life)
	go func() {
		defer in.abandon()
		in.err = in.start(ctx, s)
		close(in.started)
		if in.err != nil {
			s.cleanup.add(in.stop)
		}
	}()
	return in
}

func (in *instance) start(ctx context.Context, s *Supervisor) (err error) {
	in.sandbox, err = s.options.Driver.Start(ctx, Spec{
		Binding: s.binding, Ceiling: in.ceiling, Network: s.options.Setup.Network, Progress: in.progress,
	})
	if err != nil {
		return err
	}
	in.connect(s)
	welcome, err := in.greet(ctx, s.options, s.binding)
	if err != nil {
		return err
	}
	if in.sandbox.Remote {
		if in.remote, err = openRemote(s.binding, in.client.session); err != nil {
			return err
		}
	}
	in.separates = welcome.Separates
	in.facts = map[string]string{"program": welcome.Program, "separation": "sandbox"}
	if in.separates && s.options.Lifecycle != PerExec {
		in.facts["separation"] = "landlock"
	}
	maps.Copy(in.facts, in.sandbox.Facts)
	return nil
}

// connect starts the session, and serves the connections that guests make to the agent.
func (in *instance) connect(s *Supervisor) {
	in.client = newClient(in.sandbox.Stream, func(port int, conn sdk.Conn) {
		if port == wire.DoorPort {
			s.door.serve(conn)
		} else {
			s.bridge.carry(in, port, conn)
		}
	})
	if in.sandbox.Passage != nil {
		go func() {
			if passage, err := in.sandbox.Passage(); err == nil {
				receive(passage, s.door.serve)
			}
		}()
	}
}

// progress drops a step if the last has not been taken, as when nobody is waiting.
func (in *instance) progress(step string) {
	select {
	case in.steps <- step:
	default:
	}
}

func (in *instance) ready() bool {
	select {
	case <-in.started:
		return true
	default:
		return false
	}
}

func (in *instance) await(ctx context.Context, progress func(string)) error {
	if !in.ready() {
		progress("starting a sandbox")
	}
	for {
		select {
		case <-in.started:
			return in.err
		case step := <-in.steps:
			progress(step)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// spent reports whether the sandbox can take no more execs.
func (in *instance) spent() bool {
	return in.ready() &&
		(in.err != nil || in.client.session.Err() != nil || in.sandbox.Outdated != nil && in.sandbox.Outdated())
}

func (in *instance) exec(ctx context.Context, req *sdk.Request, callable bool, token string) (sdk.Result, error) {
	if err := ctx.Err(); err != nil {
		return sdk.Result{}, err
	}
	result, err := in.remote.around(ctx, req, func() (ending, error) { return in.client.exec(ctx, req, callable, token) })
	if errors.Is(err, mux.ErrBroken) && in.sandbox.OutOfMemory != nil && in.sandbox.OutOfMemory() {
		fmt.Fprintln(req.Stderr, "bulkhead:", in.explain(err))
		result, err = sdk.Result{Limit: sdk.LimitMemory}, nil
	}
	if err != nil {
		return result, in.explain(err)
	}
	result.Facts = in.facts
	return result, nil
}

func (in *instance) explain(err error) error {
	if !errors.Is(err, mux.ErrBroken) {
		return err
	}
	if in.sandbox.LastWords != nil {
		if words := strings.TrimSpace(in.sandbox.LastWords()); words != "" {
			return errors.New(words)
		}
	}
	return fmt.Errorf("the sandbox ended: %w", err)
}

// stop may be called again after it has failed or succeeded.
func (in *instance) stop(ctx context.Context) error {
	in.abandon()
	<-in.started
	in.stopping.Lock()
	defer in.stopping.Unlock()
	if in.sandbox == nil || in.stopped {
		return nil
	}
	if in.client.session != nil {
		in.client.session.Close()
	}
	err := in.sandbox.Stop(ctx)
	in.stopped = err == nil
	return err
}
