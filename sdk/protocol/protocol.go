// Package protocol is the wire between a host and a plugin: backend.proto, the code generated from it, and the
// handshake. A plugin written in Go uses package sdk instead.
package protocol

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

const (
	// MaxPayload bounds an exec's source, its input and its value, each on its own.
	MaxPayload = 16 << 20
	// MaxMessage fits the largest source and input together with their environment.
	MaxMessage = 2*MaxPayload + 1<<20
	// MaxChunk bounds the data in one message of a stream.
	MaxChunk = 256 << 10
	// Window is how much a stream may have in flight. Fixing it spares gRPC's bandwidth probes.
	Window = 1 << 20
	// MaxArguments bounds the JSON that a tool is called with, which the host must decode to check.
	MaxArguments = 4 << 20
	// MaxCalls bounds the tool calls that an exec has under way, each counted by [CallWeight].
	MaxCalls = 256
)

// CallWeight is how many calls one counts as, so that MaxCalls bounds their bytes too.
func CallWeight(arguments []byte) int64 { return 1 + int64(len(arguments)/MaxChunk) }

// The headers of a response that is the gateway's own: an sdk.NetworkFault, and a line for the guest to read.
const (
	ErrorHeader  = "Bulkhead-Error"
	ReasonHeader = "Bulkhead-Reason"
)

// Handshake tells a plugin that a host started it. It is a courtesy, and authenticates nobody.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "BULKHEAD_PLUGIN",
	MagicCookieValue: "backend",
}

// LogLevelVariable tells a plugin the least level that its host logs, as go-hclog spells it.
const LogLevelVariable = "BULKHEAD_LOG"

// DebugVariable names a Unix socket on which a plugin that was started by hand serves hosts that attach to it.
const DebugVariable = "BULKHEAD_DEBUG"

// PluginName is the one entry of Plugins.
const PluginName = "backend"

// Plugins returns the go-plugin set for either end. A host passes a nil server, and dispenses a BackendClient.
func Plugins(server BackendServer) plugin.PluginSet {
	return plugin.PluginSet{PluginName: &backendPlugin{server: server}}
}

type backendPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	server BackendServer
}

func (p *backendPlugin) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterBackendServer(s, p.server)
	return nil
}

func (*backendPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewBackendClient(conn), nil
}
