package sdk

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// caller sends guests' calls to the host, and hands each its answer.
type caller struct {
	tools   bool
	gateway net.Listener
	// opened is closed once the host has opened the stream.
	opened chan struct{}

	sending sync.Mutex
	stream  protocol.Backend_CallsServer

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan answer
}

// answer is a reply, or the connection that a call asked for.
type answer struct {
	reply *protocol.Reply
	conn  net.Conn
}

// bind runs before the backend's own, which may lock the process against new sockets.
func (c *caller) bind(req *protocol.BindRequest) (err error) {
	c.tools, c.opened, c.waiting = req.GetTools(), make(chan struct{}), map[uint64]chan answer{}
	if path := req.GetGatewaySocket(); path != "" {
		if c.gateway, err = net.Listen("unix", path); err != nil {
			return fmt.Errorf("listen for the gateway: %w", err)
		}
		go c.accept()
	}
	return nil
}

func (c *caller) accept() {
	for {
		conn, err := c.gateway.Accept()
		if err != nil {
			return
		}
		var id [8]byte
		if _, err := io.ReadFull(conn, id[:]); err != nil || !c.answer(binary.BigEndian.Uint64(id[:]), answer{conn: conn}) {
			_ = conn.Close() // Nobody is waiting for it.
		}
	}
}

func (s *server) Calls(stream protocol.Backend_CallsServer) error {
	c := &s.calls
	c.sending.Lock()
	if c.stream != nil || s.files.Load() == nil {
		c.sending.Unlock()
		return errOutOfOrder
	}
	c.stream = stream
	c.sending.Unlock()
	close(c.opened)
	for {
		reply, err := stream.Recv()
		if err != nil {
			return err
		}
		c.answer(reply.GetId(), answer{reply: reply})
	}
}

func (c *caller) answer(id uint64, a answer) (delivered bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.waiting[id] <- a:
		return true
	default:
		return false
	}
}

// call returns when the host has answered, or ctx or the exec's life has ended.
func (c *caller) call(ctx, life context.Context, call *protocol.Call) (answer, error) {
	answers := make(chan answer, 2) // A connection comes with a reply.
	c.mu.Lock()
	c.lastID++
	call.Id, c.waiting[c.lastID] = c.lastID, answers
	c.mu.Unlock()
	defer c.forget(call.GetId(), answers)

	for opened := c.opened; ; {
		select {
		case <-opened:
			opened = nil
			if err := c.send(call); err != nil {
				return answer{}, err
			}
		case a := <-answers:
			if failure := a.reply.GetError(); failure != "" {
				return answer{}, errors.New(failure)
			}
			if call.GetConnect() == nil || a.conn != nil {
				return a, nil
			}
		case <-life.Done():
			return answer{}, life.Err()
		case <-ctx.Done():
			if opened == nil {
				abandon := &protocol.Call_Abandon{Abandon: &protocol.Abandon{}}
				_ = c.send(&protocol.Call{Exec: call.GetExec(), Id: call.GetId(), Kind: abandon}) // It ends with the exec anyway.
			}
			return answer{}, ctx.Err()
		}
	}
}

func (c *caller) send(call *protocol.Call) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.stream.Send(call)
}

func (c *caller) forget(id uint64, answers chan answer) {
	c.mu.Lock()
	delete(c.waiting, id)
	c.mu.Unlock()
	for len(answers) > 0 {
		if late := <-answers; late.conn != nil {
			_ = late.conn.Close()
		}
	}
}
