package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// Dial is [Execution.Dial] for an exec that this host is running.
func (h *Host) Dial(ctx context.Context, owner, id string, port int) (sdk.Conn, error) {
	e := h.findLive(owner, id)
	if e == nil {
		return nil, sdk.Refuse(sdk.CodeNotFound, "this host is not running the exec %.80q", id)
	}
	return e.Dial(ctx, port)
}

// Dial connects to a TCP port on the loopback of the exec's sandbox. The connection ends with the exec at the latest;
// ctx bounds only the dialling.
func (e *Execution) Dial(ctx context.Context, port int) (sdk.Conn, error) {
	if port < 1 || port > 65535 {
		return nil, fmt.Errorf("%d is not a port", port)
	}
	if e.remote != nil {
		return e.remote.Dial(ctx, port)
	}
	if e.first != nil {
		return e.host.Dial(ctx, e.entry.Owner, e.entry.ID, port)
	}
	life, cancel := context.WithCancel(e.ctx)
	stop := context.AfterFunc(ctx, cancel)
	defer stop()
	stream, err := e.lease.Worker().Dial(life)
	if err == nil {
		_ = stream.Send(&protocol.DialRequest{Exec: e.entry.Key, Port: uint32(port)}) // Recv has the cause of any failure.
		_, err = stream.Recv()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("backend %q can't reach port %d: %s", e.backend.ID, port, e.backend.mask(status.Convert(err).Message()))
	}
	return &portConn{stream: stream, cancel: cancel}, nil
}

type portConn struct {
	stream protocol.Backend_DialClient
	cancel func()

	reading sync.Mutex
	unread  []byte
	ended   bool

	writing sync.Mutex
}

func (c *portConn) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	for len(c.unread) == 0 {
		if c.ended {
			return 0, io.EOF
		}
		message, err := c.stream.Recv()
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, fmt.Errorf("%w: %s", net.ErrClosed, status.Convert(err).Message())
		}
		c.unread, c.ended = message.GetData(), err != nil || message.GetEnd()
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *portConn) Write(p []byte) (n int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	for chunk := range slices.Chunk(p, protocol.MaxChunk) {
		if c.stream.Send(&protocol.DialRequest{Data: chunk}) != nil {
			return n, net.ErrClosed
		}
		n += len(chunk)
	}
	return n, nil
}

func (c *portConn) CloseWrite() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.stream.CloseSend()
}

func (c *portConn) Close() error {
	c.cancel()
	return nil
}
