package sandbox

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/mux"
)

// Options set up a [Supervisor].
type Options struct {
	// Config has been resolved.
	Config
	Setup  sdk.Setup
	Driver Driver
	Traits Traits
	// Path lists folders in the sandbox to search for programs before the usual ones.
	Path []string
	// Cells says that the driver's agents give each exec a new sandbox inside their own, one at a time. Under PerExec
	// they are then kept, and not started for each exec.
	Cells bool
}

// Supervisor is all of a backend but Health, for a plugin to embed. It is also an [sdk.Binder], an
// [sdk.Preparer], an [sdk.Dialer] and an io.Closer.
type Supervisor struct {
	options Options
	binding *sdk.Binding
	// life ends with Close, and bounds every start.
	life context.Context
	end  context.CancelFunc

	mu sync.Mutex
	// pool is where execs may start: the workspace's sandboxes, or under PerExec those that were started ahead.
	pool             []*instance
	execs            map[*sdk.Request]*instance
	launched, served int
	// solitary says that the last sandbox to be claimed can't separate execs.
	solitary bool

	bridge  bridge
	door    door
	cleanup cleanup
}

// NewSupervisor starts nothing.
func NewSupervisor(options Options) *Supervisor {
	s := &Supervisor{options: options, execs: map[*sdk.Request]*instance{}, solitary: options.Cells}
	s.life, s.end = context.WithCancel(context.Background())
	s.bridge.life, s.bridge.busy = s.life, s.busy
	if options.Lifecycle == PerExec {
		s.bridge.busy = func() []*instance { return nil }
	}
	return s
}

// Bind implements [sdk.Binder].
func (s *Supervisor) Bind(_ context.Context, binding *sdk.Binding) error {
	s.binding = binding
	return nil
}

// Prepare finds or starts the exec's sandbox.
func (s *Supervisor) Prepare(ctx context.Context, req *sdk.Request) (err error) {
	if req.Source, err = s.options.Language.readable(req.Source); err != nil {
		return err
	}
	if info, err := req.Files.Stat(req.Cwd); err != nil || !info.IsDir() {
		return sdk.Refuse(sdk.CodeInvalidCwd, "there is no directory %q to run in", req.Cwd)
	}
	for {
		in, err := s.lease(req)
		if err != nil {
			return err
		}
		wasIdle := in.ready()
		if err = in.await(ctx, req.Progress); err == nil {
			err = in.remote.prepare(ctx, req.Progress)
			if wasIdle && errors.Is(err, mux.ErrBroken) { // It ended unnoticed, and the next lease replaces it.
				s.release(req)
				continue
			}
			err = in.explain(err)
		}
		if err != nil {
			s.release(req)
			if refusal := new(*sdk.Refusal); errors.As(err, refusal) || ctx.Err() != nil {
				return err
			}
			return sdk.Refuse(sdk.CodeStartFailed, "the sandbox did not start: %s", err)
		}
		if s.claim(req, in) {
			s.bridge.enter(in)
			return nil
		}
	}
}

// Exec runs a request that Prepare has accepted.
func (s *Supervisor) Exec(ctx context.Context, req *sdk.Request) (sdk.Result, error) {
	s.mu.Lock()
	in := s.execs[req]
	s.mu.Unlock()
	if in == nil {
		return sdk.Result{}, errors.New("the exec was not prepared")
	}
	token, shut := s.door.open(ctx, req)
	result, err := in.exec(ctx, req, s.options.Language.Callable(), token)
	shut()
	stopped := s.release(req)
	s.bridge.leave(in)
	if stopped != nil {
		select {
		case <-stopped:
		case <-ctx.Done():
		}
	}
	result.TeardownError = errors.Join(result.TeardownError, s.cleanup.report())
	return result, err
}

// Dial implements [sdk.Dialer].
func (s *Supervisor) Dial(ctx context.Context, execID string, port int) (sdk.Conn, error) {
	if port < 1 || port > 65535 {
		return nil, fmt.Errorf("%d is not a port", port)
	}
	var in *instance
	s.mu.Lock()
	for req, its := range s.execs {
		if req.ID == execID {
			in = its
		}
	}
	s.mu.Unlock()
	if in == nil {
		return nil, fmt.Errorf("exec %q is not running", execID)
	}
	if err := in.await(ctx, func(string) {}); err != nil {
		return nil, err
	}
	return in.client.dial(ctx, port)
}

// Close stops every sandbox, and tries once more to remove those that it could not before.
func (s *Supervisor) Close() error {
	s.mu.Lock()
	s.end()
	for _, in := range s.pool {
		s.cleanup.add(in.stop)
	}
	s.pool = nil
	for _, in := range s.execs {
		s.cleanup.add(in.stop)
	}
	s.mu.Unlock()
	return s.cleanup.finish()
}
