package testplugin

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// raw has no health call, as a plugin in another language may not. Its source is the events to send, in order.
type raw struct {
	protocol.UnimplementedBackendServer
}

func serveRaw() {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake, Plugins: protocol.Plugins(raw{}), GRPCServer: plugin.DefaultGRPCServer,
	})
	os.Exit(0)
}

func (raw) Describe(context.Context, *protocol.DescribeRequest) (*protocol.DescribeResponse, error) {
	return &protocol.DescribeResponse{Descriptor_: &protocol.Descriptor{SourceKind: "events", Callable: true}}, nil
}

func (raw) Bind(context.Context, *protocol.BindRequest) (*protocol.BindResponse, error) {
	return &protocol.BindResponse{}, nil
}

func (raw) Exec(stream protocol.Backend_ExecServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	for word := range strings.FieldsSeq(string(first.GetStart().GetSource())) {
		if word == "linger" {
			time.Sleep(time.Hour)
		}
		if err := stream.Send(rawEvent(word)); err != nil {
			return err
		}
	}
	return nil
}

func rawEvent(word string) *protocol.ExecResponse {
	var event protocol.ExecResponse
	result := &protocol.Result{ExitCode: new(int32(0))}
	event.Event = &protocol.ExecResponse_Result{Result: result}
	switch word {
	case "started":
		event.Event = &protocol.ExecResponse_Started{Started: &protocol.Started{}}
	case "output":
		event.Event = &protocol.ExecResponse_Output{Output: &protocol.Output{Data: []byte("chunk")}}
	case "refusal":
		event.Event = &protocol.ExecResponse_Refusal{Refusal: &protocol.Refusal{Code: "no", Message: "no"}}
	case "empty":
		event.Event = nil
	case "codeless":
		result.ExitCode = nil
	case "garbled":
		result.ValueJson = []byte("{")
	case "overdrawn":
		result.Limit = "patience"
	}
	return &event
}
