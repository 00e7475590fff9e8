package worker

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Services are what one exec's guest may ask of the host. Each method must return promptly once its context ends.
type Services interface {
	sdk.Tools
	// Connect serves the gateway on the connection that dial makes, and returns at once.
	Connect(dial func() (net.Conn, error)) error
}

// switchboard passes a worker's calls to the execs that they are booked to.
type switchboard struct {
	socket  string
	sending sync.Mutex
	stream  protocol.Backend_CallsClient

	mu     sync.Mutex
	offers map[string]*offer
}

// offer is one exec's services, and its calls that are under way.
type offer struct {
	Services
	ctx     context.Context
	room    *semaphore.Weighted
	cancels sync.Map
}

// Attend binds the worker, and from then on listens for its calls if it is granted tools or a network.
func (w *Worker) Attend(ctx context.Context, request *protocol.BindRequest, network bool) (err error) {
	if network {
		request.GatewaySocket = filepath.Join(w.socketDir, "gateway")
	}
	if _, err = w.Bind(ctx, request); err != nil || !network && !request.GetTools() {
		return err
	}
	board := &switchboard{socket: request.GetGatewaySocket(), offers: map[string]*offer{}}
	if board.stream, err = w.Calls(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	w.switchboard = board
	go board.run()
	return nil
}

// Offer answers an exec's calls until ctx ends, and then cancels those that are under way.
func (w *Worker) Offer(ctx context.Context, exec string, services Services) {
	board := w.switchboard
	board.mu.Lock()
	defer board.mu.Unlock()
	board.offers[exec] = &offer{Services: services, ctx: ctx, room: semaphore.NewWeighted(protocol.MaxCalls)}
	context.AfterFunc(ctx, func() {
		board.mu.Lock()
		defer board.mu.Unlock()
		delete(board.offers, exec)
	})
}

// run returns when the worker has gone.
func (b *switchboard) run() {
	for {
		call, err := b.stream.Recv()
		if err != nil {
			return
		}
		b.mu.Lock()
		o := b.offers[call.GetExec()]
		b.mu.Unlock()
		switch {
		case call.GetAbandon() != nil:
			o.abandon(call.GetId())
		case o == nil || o.ctx.Err() != nil:
			b.reply(call, &protocol.Reply{}, errors.New("the exec has ended"), func() {})
		default:
			b.begin(o, call)
		}
	}
}

func (o *offer) abandon(id uint64) {
	if o == nil {
		return
	}
	if cancel, ok := o.cancels.Load(id); ok {
		cancel.(context.CancelFunc)()
	}
}

func (b *switchboard) begin(o *offer, call *protocol.Call) {
	weight := protocol.CallWeight(call.GetCallTool().GetArgumentsJson())
	if call.GetConnect() != nil {
		weight = 0 // The gateway has a limit of its own, and does not wait.
	}
	if !o.room.TryAcquire(weight) {
		b.reply(call, &protocol.Reply{}, errors.New("the exec has too many calls under way"), func() {})
		return
	}
	ctx, cancel := context.WithCancel(o.ctx)
	serve := func() {
		reply, err := b.serve(ctx, o, call)
		cancel()
		o.cancels.Delete(call.GetId())
		b.reply(call, reply, err, func() { o.room.Release(weight) })
	}
	if o.cancels.Store(call.GetId(), cancel); weight == 0 {
		serve()
	} else {
		go serve()
	}
}

func (b *switchboard) serve(ctx context.Context, o *offer, call *protocol.Call) (reply *protocol.Reply, err error) {
	reply = &protocol.Reply{}
	switch kind := call.GetKind().(type) {
	case *protocol.Call_CallTool:
		reply.ResultJson, err = o.Call(ctx, kind.CallTool.GetName(), json.RawMessage(kind.CallTool.GetArgumentsJson()))
	case *protocol.Call_ListTools:
		var tools []sdk.Tool
		tools, err = o.List(ctx)
		for _, tool := range tools {
			reply.Tools = append(reply.Tools, &protocol.Tool{
				Name: tool.Name, Description: strings.ToValidUTF8(tool.Description, "\uFFFD"),
				InputSchemaJson: tool.InputSchema, OutputSchemaJson: tool.OutputSchema,
			})
		}
	case *protocol.Call_Connect:
		err = o.Connect(func() (net.Conn, error) { return b.dial(call.GetId()) })
	default:
		err = errors.New("this host does not know that kind of call")
	}
	return reply, err
}

// dial never waits: a Unix socket whose queue is full refuses, and a new one has room for the id.
func (b *switchboard) dial(id uint64) (net.Conn, error) {
	conn, err := net.Dial("unix", b.socket)
	if err != nil {
		return nil, fmt.Errorf("the backend takes no connection from the gateway: %w", errors.Unwrap(err))
	}
	if _, err := conn.Write(binary.BigEndian.AppendUint64(nil, id)); err != nil {
		return nil, errors.Join(errors.Unwrap(err), conn.Close())
	}
	return conn, nil
}

// reply calls release just before it sends, so that the room is there when the plugin hears of it, and a plugin that
// does not read can't pile replies up.
func (b *switchboard) reply(call *protocol.Call, reply *protocol.Reply, err error, release func()) {
	const longestError = 16 << 10
	if reply.Id = call.GetId(); err != nil {
		message := fmt.Sprintf("%.*s", longestError, err)
		if message == "" {
			message = "the call failed"
		}
		reply = &protocol.Reply{Id: call.GetId(), Error: strings.ToValidUTF8(message, "\uFFFD")}
	}
	b.sending.Lock()
	defer b.sending.Unlock()
	release()
	_ = b.stream.Send(reply) // The worker has gone, which its execs hear of by themselves.
}
