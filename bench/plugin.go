package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// benchPlugin times what the host adds to the wire, for a third party's plugin.
func benchPlugin(scratch string) error {
	program := filepath.Join(scratch, "nothing")
	if _, err := peers.Output("", "go", "build", "-o", program, "github.com/bulkhead-run/bulkhead/bench/testdata/plugin"); err != nil {
		return err
	}
	h, err := bulkhead.Open(host.Options{DataDir: filepath.Join(scratch, "data"), Config: &host.Config{
		Plugins:  map[string]host.PluginConfig{"nothing": {Command: []string{program}}},
		Backends: []host.BackendConfig{{ID: "nothing", Plugin: "nothing"}},
	}})
	if err != nil {
		return err
	}
	defer h.Close()

	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: protocol.Handshake, Plugins: protocol.Plugins(nil), Cmd: exec.Command(program, "bare"),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, Logger: hclog.NewNullLogger(),
	})
	defer client.Kill()
	connection, err := client.Client()
	if err != nil {
		return err
	}
	bare := protocol.NewBackendClient(connection.(*plugin.GRPCClient).Conn)
	_, err = race.Run("A plugin that does nothing, warm", ours(h, host.Request{}), race.Contender{
		Name: "a bare go-plugin call on a new stream", Target: 1.0 / 3,
		Run: race.Timed(func() (string, error) { return "", callOnNewStream(bare) }),
	})
	return err
}

func callOnNewStream(client protocol.BackendClient) error {
	stream, err := client.Exec(context.Background())
	if err != nil {
		return err
	}
	if err := stream.Send(&protocol.ExecRequest{}); err != nil {
		return err
	}
	if _, err := stream.Recv(); err != nil {
		return err
	}
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("the stream did not end: %w", err)
	}
	return nil
}
