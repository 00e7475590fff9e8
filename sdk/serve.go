package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Serve runs the plugin until its host ends it, and then exits the process.
//
// The backend's config block is decoded into C by its fields' json tags. A setting that C lacks or that has the
// wrong type is reported to the operator, with any [Diagnostics] that open returns. Open must start no sandbox: it
// also runs when a host only lists or validates backends.
func Serve[C any](open func(ctx context.Context, config C, setup Setup) (Backend, error)) {
	if os.Getenv(protocol.Handshake.MagicCookieKey) == "" {
		fmt.Fprintf(os.Stderr, "This is a Bulkhead plugin, which a host starts. Name it in a config:\n\n"+
			"plugin \"mine\" {\n  command = [%q]\n}\n\nbackend \"mine\" {\n  plugin = \"mine\"\n}\n", os.Args[0])
		os.Exit(1)
	}
	systemOptions := prepareProcess()
	level := hclog.LevelFromString(os.Getenv(protocol.LogLevelVariable))
	s := &server{log: hclog.New(&hclog.LoggerOptions{Level: level, Output: os.Stderr, JSONFormat: true})}
	s.open = func(ctx context.Context, configJSON []byte, setup Setup) (Backend, error) {
		var config C
		mistakes := decodeConfig(configJSON, &config)
		backend, err := open(ctx, config, setup)
		if len(mistakes) > 0 {
			return nil, mergeDiagnostics(mistakes, err)
		}
		return backend, err
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake,
		Plugins:         protocol.Plugins(s),
		Logger:          s.log,
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(slices.Concat(options, systemOptions),
				grpc.MaxRecvMsgSize(protocol.MaxMessage),
				grpc.StaticStreamWindowSize(protocol.Window), grpc.StaticConnWindowSize(4*protocol.Window),
				// A kept goroutine has already grown the stack that an interpreter needs. Two serve go-plugin's own streams, and
				// one may serve Calls.
				grpc.NumStreamWorkers(4),
			)...)
		},
	})
	os.Exit(0)
}

// server is one worker.
type server struct {
	protocol.UnimplementedBackendServer
	open func(context.Context, []byte, Setup) (Backend, error)
	log  hclog.Logger

	setup  sync.Mutex // Held through Describe and Bind.
	opened atomic.Pointer[opened]
	files  atomic.Pointer[confined.FS]
	memory memoryKeeper
	calls  caller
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
	if closer, ok := backend.(io.Closer); ok {
		s.closeOnTerminate(closer)
	}
	descriptor := backend.Describe()
	s.opened.Store(&opened{backend, descriptor})
	return &protocol.DescribeResponse{Descriptor_: descriptorToWire(descriptor)}, nil
}

func (s *server) closeOnTerminate(backend io.Closer) {
	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	go func() {
		<-terminate
		if err := backend.Close(); err != nil {
			s.log.Warn("close failed", "error", err)
		}
		os.Exit(0)
	}()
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
