package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// noDeadline replaces the libraries' own. The context of a launch has the real one.
const noDeadline = 24 * time.Hour

// launch starts the process and completes go-plugin's handshake.
func (w *Worker) launch(ctx context.Context, spec Spec, socketRoot string) error {
	p := newProcess()
	w.body = p
	log := &pluginLog{Logger: spec.Log, mask: spec.Mask, exec: &w.exec}
	w.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		Plugins:          protocol.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		StartTimeout:     noDeadline,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot},
		Logger:           libraryLog{log},
		Stderr:           &p.words,
		SyncStdout:       log,
		SyncStderr:       io.MultiWriter(&p.words, log),
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			w.socketDir = socketDir
			return p, p.configure(spec, handshake.Env, filepath.Join(spec.RunDir, filepath.Base(socketDir)))
		},
		GRPCDialOptions:     dialOptions(),
		PluginLogBufferSize: longestLogLine,
	})
	stop := context.AfterFunc(ctx, p.kill)
	defer stop()
	if err := w.connect(); err != nil {
		return p.explainLaunch(ctx, spec, err)
	}
	for path, want := range p.unnamedPins {
		if err := checkPin(path, want, io.Discard); err != nil {
			return err
		}
	}
	return nil
}

func dialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(protocol.MaxMessage)),
		grpc.WithStaticStreamWindowSize(protocol.Window), grpc.WithStaticConnWindowSize(4 * protocol.Window),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: noDeadline}),
		// The socket is gone once connected, and a call that may have arrived must never be sent again.
		grpc.WithIdleTimeout(0), grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(),
	}
}

func (w *Worker) connect() error {
	address, err := w.client.Start()
	if err != nil {
		return err
	}
	if _, err := os.Stat(address.String()); err != nil && address.Network() == "unix" {
		return fmt.Errorf("%w; a plugin must listen before it prints the handshake", err)
	}
	client, err := w.client.Client()
	if err != nil {
		return err
	}
	w.conn = client.(*plugin.GRPCClient).Conn
	if address.Network() == "unix" {
		_ = os.Remove(address.String()) // So that nobody else connects. It goes with the private folder anyway.
	}
	return nil
}

// StartByHand runs the plugin as a person would, with none of the handshake's variables. It returns the exit code and
// the end of standard error, or ctx's error if the plugin has not ended by then.
func StartByHand(ctx context.Context, spec Spec) (exitCode int, stderr string, err error) {
	home, err := os.MkdirTemp(spec.RunDir, "by-hand")
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = os.RemoveAll(home) }()
	p := newProcess()
	if err := p.configure(spec, nil, home); err != nil {
		return 0, "", err
	}
	if err := p.Start(ctx); err != nil {
		return 0, "", err
	}
	defer context.AfterFunc(ctx, p.kill)()
	go func() { _, _ = io.Copy(io.Discard, p.stdout) }()
	_, _ = io.Copy(&p.words, p.stderr) // Neither side can fail.
	<-p.exited
	return p.state.ExitCode(), p.words.String(), ctx.Err()
}
