package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/internal/lifeline"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Serve runs the plugin until its host ends it, and then exits the process.
//
// The backend's config block is decoded into C by its fields' json tags. A setting that C lacks or that has the
// wrong type is reported to the operator, with any [Diagnostics] that open returns. Open must start no sandbox: it
// also runs when a host only lists or validates backends.
//
// With BULKHEAD_DEBUG set to the path of a socket, Serve instead waits there for hosts to attach.
func Serve[C any](open func(ctx context.Context, config C, setup Setup) (Backend, error)) {
	openJSON := func(ctx context.Context, configJSON []byte, setup Setup) (Backend, error) {
		var config C
		mistakes := decodeConfig(configJSON, &config)
		backend, err := open(ctx, config, setup)
		if len(mistakes) > 0 {
			return nil, mergeDiagnostics(mistakes, err)
		}
		return backend, err
	}
	prepareProcess()
	switch {
	case debugSocket() != "":
		fmt.Fprintln(os.Stderr, serveVisitors(debugSocket(), openJSON))
		os.Exit(1)
	case os.Getenv(protocol.Handshake.MagicCookieKey) != protocol.Handshake.MagicCookieValue:
		fmt.Fprintf(os.Stderr, startedByHand, os.Args[0], protocol.DebugVariable)
		os.Exit(1)
	}
	level := hclog.LevelFromString(os.Getenv(protocol.LogLevelVariable))
	s := &server{open: openJSON, log: hclog.New(&hclog.LoggerOptions{Level: level, Output: os.Stderr, JSONFormat: true})}
	exit := sync.OnceFunc(func() {
		s.closeBackend()
		os.Exit(0)
	})
	s.onCloser = func() { onTerminate(exit) }
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake,
		Plugins:         protocol.Plugins(s),
		Logger:          s.log,
		GRPCServer:      func(options []grpc.ServerOption) *grpc.Server { return newGRPCServer(exit, options...) },
	})
	exit()
}

const startedByHand = `This is a Bulkhead plugin, which a host starts. Name it in a config:

plugin "mine" {
  command = [%q]
}

backend "mine" {
  plugin = "mine"
}

To run it under a debugger, set %s=debug.sock.
`

// newGRPCServer calls hostGone when a connection ends.
func newGRPCServer(hostGone func(), options ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options,
		lifeline.ServerOption(func() { go hostGone() }),
		grpc.MaxRecvMsgSize(protocol.MaxMessage),
		grpc.StaticStreamWindowSize(protocol.Window), grpc.StaticConnWindowSize(4*protocol.Window),
		// A kept goroutine has already grown the stack that an interpreter needs. Two serve go-plugin's own streams.
		grpc.NumStreamWorkers(3),
	)...)
}

type opener = func(ctx context.Context, configJSON []byte, setup Setup) (Backend, error)

// server is one worker.
type server struct {
	protocol.UnimplementedBackendServer
	open opener
	// onCloser is called if the backend has a Close method. Catching a signal costs a thread, so the others don't.
	onCloser func()
	log      hclog.Logger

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
	if _, ok := backend.(io.Closer); ok {
		s.onCloser()
	}
	descriptor := backend.Describe()
	s.opened.Store(&opened{backend, descriptor})
	return &protocol.DescribeResponse{Descriptor_: descriptorToWire(descriptor)}, nil
}

func onTerminate(do func()) {
	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	go func() {
		<-terminate
		do()
	}()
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
