package sandbox

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk"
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
	// QuickStop says that removing a sandbox seldom fails, so that under PerExec a result need not wait for it. A
	// failure is then reported beside a later result.
	QuickStop bool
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
	// next is where the next exec runs: the shared sandbox, or under PerExec one that was started ahead.
	next    *instance
	execs   map[*sdk.Request]*instance
	served  int
	cleanup cleanup
}

// NewSupervisor starts nothing.
func NewSupervisor(options Options) *Supervisor {
	s := &Supervisor{options: options, execs: map[*sdk.Request]*instance{}}
	s.life, s.end = context.WithCancel(context.Background())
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
	in, err := s.lease(req)
	if err != nil {
		return err
	}
	if err := in.await(ctx, req.Progress); err != nil {
		s.release(req)
		if refusal := new(*sdk.Refusal); errors.As(err, refusal) || ctx.Err() != nil {
			return err
		}
		return sdk.Refuse(sdk.CodeStartFailed, "the sandbox did not start: %s", err)
	}
	return nil
}

func (s *Supervisor) lease(req *sdk.Request) (*instance, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, &sdk.Refusal{Code: sdk.CodeUnavailable, Message: "the backend is closing", Retryable: true}
	}
	if in := s.next; in != nil {
		tooSmall := !in.ceiling.fits(req.Limits)
		if tooSmall && in.users > 0 {
			return nil, &sdk.Refusal{Code: sdk.CodeUnavailable, Retryable: true, Message: "the workspace's sandbox was " +
				"made for smaller limits than this exec's, and can't be replaced until the execs in it have ended"}
		}
		if tooSmall || in.spent() {
			s.next = nil
			s.retire(in)
		}
	}
	if s.next == nil {
		s.next = s.launch(ceilingFor(req.Limits))
	}
	in := s.next
	in.users++
	s.execs[req] = in
	s.served++
	if s.options.Lifecycle == PerExec {
		s.next = nil
		if s.served > 1 { // A worker that runs only one exec would never use it.
			s.next = s.launch(in.ceiling)
		}
	}
	return in, nil
}

// release returns a channel that closes when the exec's sandbox has been dealt with, or nil if it lives on.
func (s *Supervisor) release(req *sdk.Request) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.execs[req]
	delete(s.execs, req)
	in.users--
	if in == s.next {
		return nil
	}
	return s.retire(in)
}

// retire stops a sandbox that will get no more execs, unless some still run in it. The last to end calls it again.
func (s *Supervisor) retire(in *instance) <-chan struct{} {
	if in.users > 0 {
		return nil
	}
	return s.cleanup.add(in.stop)
}

// Exec runs a request that Prepare has accepted.
func (s *Supervisor) Exec(ctx context.Context, req *sdk.Request) (sdk.Result, error) {
	s.mu.Lock()
	in := s.execs[req]
	s.mu.Unlock()
	if in == nil {
		return sdk.Result{}, errors.New("the exec was not prepared")
	}
	result, err := in.exec(ctx, req, s.options.Language.Callable())
	if stopped := s.release(req); stopped != nil && !s.options.QuickStop {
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
	if s.next != nil {
		s.cleanup.add(s.next.stop)
		s.next = nil
	}
	for _, in := range s.execs {
		s.cleanup.add(in.stop)
	}
	s.mu.Unlock()
	return s.cleanup.finish()
}
