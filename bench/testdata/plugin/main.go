// Command plugin does nothing: through the SDK, or with the argument "bare" through go-plugin alone.
package main

import (
	"context"
	"os"

	"github.com/hashicorp/go-plugin"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

func main() {
	if len(os.Args) == 1 {
		sdk.Serve(func(_ context.Context, b backend, _ sdk.Setup) (sdk.Backend, error) { return b, nil })
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake, Plugins: protocol.Plugins(bare{}), GRPCServer: plugin.DefaultGRPCServer,
	})
}

// backend declares nothing that would spare the host any watching.
type backend struct{}

func (backend) Describe() sdk.Descriptor {
	return sdk.Descriptor{Type: "nothing", SourceKind: "nothing"}
}

func (backend) Exec(context.Context, *sdk.Request) (sdk.Result, error) { return sdk.Result{}, nil }

type bare struct {
	protocol.UnimplementedBackendServer
}

// Exec answers one message with one.
func (bare) Exec(stream protocol.Backend_ExecServer) error {
	if _, err := stream.Recv(); err != nil {
		return err
	}
	return stream.Send(&protocol.ExecResponse{})
}
