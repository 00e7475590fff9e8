package sdk

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

type opener = func(ctx context.Context, configJSON []byte, setup Setup) (Backend, error)

// server is one worker.
type server struct {
	protocol.UnimplementedBackendServer
	open opener
	// onCloser is called if the backend has a Close method. Catching a signal costs a thread, so the others don't.
	onCloser func()
	log      hclog.Logger

	setup      sync.Mutex // Held through Describe and Bind.
	opened     atomic.Pointer[opened]
	files      atomic.Pointer[confined.FS]
	memory     memoryKeeper
	processors processorKeeper
	calls      caller
}

type opened struct {
	backend    Backend
	descriptor Descriptor
}

var errOutOfOrder = status.Error(codes.FailedPrecondition, "calls go describe, bind, exec, and the first two only once")

func (s *server) Describe(ctx context.Context, req *protocol.DescribeRequest) (*protocol.DescribeResponse, error) {
	s.setup.Lock()
	defer s.setup.Unlock()
	if s.opened.Load() != nil {
		return nil, errOutOfOrder
	}
	owner := req.GetOwner()
	backend, err := s.open(ctx, req.GetConfigJson(), Setup{
		Backend: req.GetBackend(), ConfigDir: req.GetConfigDir(), Access: Access(req.GetAccess()), Network: req.GetNetwork(),
		Log:   s.log,
		Owner: Owner{Installation: owner.GetInstallation(), Host: owner.GetHost(), LocksDir: owner.GetLocksDir()},
	})
	if err != nil {
		return &protocol.DescribeResponse{Diagnostics: diagnosticsToWire(mergeDiagnostics(nil, err))}, nil
	}
	if _, ok := backend.(io.Closer); ok {
		s.onCloser()
	}
	descriptor := backend.Describe()
	s.opened.Store(&opened{backend, descriptor})
	return &protocol.DescribeResponse{Descriptor_: descriptorToWire(descriptor)}, nil
}

func (s *server) closeBackend() {
	if o := s.opened.Load(); o != nil {
		if closer, ok := o.backend.(io.Closer); ok {
			if err := closer.Close(); err != nil {
				s.log.Warn("close failed", "error", err)
			}
		}
	}
}

func (s *server) Health(ctx context.Context, _ *protocol.HealthRequest) (*protocol.HealthResponse, error) {
	o := s.opened.Load()
	if o == nil {
		return nil, errOutOfOrder
	}
	if checker, ok := o.backend.(HealthChecker); ok {
		if problem := checker.Health(ctx); problem != nil {
			return &protocol.HealthResponse{
				Problem: &protocol.Problem{Cause: wireText(problem.Cause), Remedy: wireText(problem.Remedy)},
			}, nil
		}
	}
	return &protocol.HealthResponse{}, nil
}

func (s *server) Bind(ctx context.Context, req *protocol.BindRequest) (*protocol.BindResponse, error) {
	s.setup.Lock()
	defer s.setup.Unlock()
	o := s.opened.Load()
	if o == nil || s.files.Load() != nil {
		return nil, errOutOfOrder
	}
	binding := &Binding{
		Workspace: req.GetWorkspace(), Mounts: mountsFromWire(req.GetMounts()), CacheDir: req.GetCacheDir(),
		hostPaths: o.descriptor.HostPaths,
	}
	if err := s.calls.bind(req); err != nil {
		return nil, err
	}
	files, err := confined.Open(binding.Mounts)
	if errors.Is(err, errors.ErrUnsupported) {
		// A backend that needs files says so in Health. One that doesn't can still run.
		files, err = confined.Open(nil)
	}
	if err != nil {
		return nil, err
	}
	if binder, ok := o.backend.(Binder); ok {
		if err := binder.Bind(ctx, binding); err != nil {
			files.Close()
			return nil, err
		}
	}
	s.files.Store(files)
	return &protocol.BindResponse{}, nil
}
