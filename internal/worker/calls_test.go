package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// FuzzCalls checks that each of a plugin's calls gets one reply that can be sent, and is served only if it names a running exec.
func FuzzCalls(f *testing.F) {
	tool := func(exec string, id uint64, name string) *protocol.Call {
		return &protocol.Call{Exec: exec, Id: id, Kind: &protocol.Call_CallTool{CallTool: &protocol.CallTool{Name: name, ArgumentsJson: []byte("\xff")}}}
	}
	abandon := &protocol.Call_Abandon{Abandon: &protocol.Abandon{}}
	f.Add(delimited(f, tool("a", 1, "echo"), tool("b", 2, "echo"), tool("a", 3, "fail"), &protocol.Call{Exec: "a", Id: 4}))
	f.Add(delimited(f, tool("a", 1, "wait"), tool("a", 1, "wait"), &protocol.Call{Exec: "a", Id: 1, Kind: abandon}, &protocol.Call{Kind: abandon}))
	f.Add(delimited(f, &protocol.Call{Exec: "a", Kind: &protocol.Call_ListTools{ListTools: &protocol.ListTools{}}},
		&protocol.Call{Exec: "a", Id: 1, Kind: &protocol.Call_Connect{Connect: &protocol.Connect{}}}))
	f.Add(delimited(f, slices.Repeat([]*protocol.Call{tool("a", 1, "wait")}, protocol.MaxCalls+1)...))
	f.Fuzz(func(t *testing.T, stream []byte) {
		synctest.Test(t, func(t *testing.T) {
			plugin := &caller{t: t, calls: bytes.NewReader(stream)}
			w := &Worker{switchboard: &switchboard{stream: plugin, offers: map[string]*offer{}}}
			ctx, end := context.WithCancel(t.Context())
			w.Offer(ctx, "a", services{})
			w.switchboard.run()
			synctest.Wait()
			end()
			synctest.Wait()
			slices.Sort(plugin.asked)
			if slices.Sort(plugin.answered); !slices.Equal(plugin.asked, plugin.answered) {
				t.Errorf("the calls %v had the replies %v", plugin.asked, plugin.answered)
			}
			for _, id := range plugin.served {
				if !slices.Contains(plugin.entitled, id) {
					t.Errorf("call %d was served", id)
				}
			}
		})
	})
}

func delimited[M proto.Message](f *testing.F, messages ...M) []byte {
	var stream bytes.Buffer
	for _, m := range messages {
		if _, err := protodelim.MarshalTo(&stream, m); err != nil {
			f.Fatal(err)
		}
	}
	return stream.Bytes()
}

// next reports whether the stream had another message.
func next(stream *bytes.Reader, m proto.Message) bool {
	return protodelim.UnmarshalOptions{MaxSize: stream.Size() + 1}.UnmarshalFrom(stream, m) == nil
}

// caller is a plugin's end of the stream of calls.
type caller struct {
	protocol.Backend_CallsClient
	t                                 *testing.T
	calls                             *bytes.Reader
	asked, entitled, answered, served []uint64
}

func (c *caller) Recv() (*protocol.Call, error) {
	call := &protocol.Call{}
	if !next(c.calls, call) {
		return nil, io.EOF
	}
	if call.GetAbandon() == nil {
		c.asked = append(c.asked, call.GetId())
	}
	if call.GetExec() == "a" {
		c.entitled = append(c.entitled, call.GetId())
	}
	return call, nil
}

func (c *caller) Send(reply *protocol.Reply) error {
	if _, err := proto.Marshal(reply); err != nil {
		c.t.Errorf("a reply can't be sent: %v", err)
	}
	if c.answered = append(c.answered, reply.GetId()); reply.GetError() == "" {
		c.served = append(c.served, reply.GetId())
	}
	return nil
}

type services struct{}

func (services) List(context.Context) ([]sdk.Tool, error) { return []sdk.Tool{{Name: "echo"}}, nil }
func (services) Connect(func() (net.Conn, error)) error   { return nil }

func (services) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	switch name {
	case "echo":
		return arguments, nil
	case "wait":
		<-ctx.Done()
	}
	return nil, errors.New(string(arguments))
}
