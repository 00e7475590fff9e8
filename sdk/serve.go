package sdk

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/bulkhead-run/bulkhead/internal/lifeline"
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

func onTerminate(do func()) {
	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	go func() {
		<-terminate
		do()
	}()
}
