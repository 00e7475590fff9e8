package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// Dial connects to a TCP port in the sandbox of a running exec. The connection ends with the exec at the latest; ctx
// bounds only the dialling. A proxy on the way must pass HTTP/2.
func (c *Client) Dial(ctx context.Context, owner, id string, port int) (sdk.Conn, error) {
	if err := c.checkOwner(owner); err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(c.ctx)
	defer context.AfterFunc(ctx, cancel)()
	stream, err := c.duplex.Dial(life)
	if err != nil {
		cancel()
		return nil, c.explain(ctx, err)
	}
	conn := &conn{stream: stream, cancel: cancel}
	_ = stream.Send(&api.DialRequest{Id: id, Port: int32(min(max(port, 0), 1<<16))}) // Receive has the cause of any failure.
	if _, err := stream.Receive(); err != nil {
		_ = conn.Close()
		return nil, c.explain(ctx, err)
	}
	conn.reader.Next = conn.receive
	return conn, nil
}

type conn struct {
	stream           *connect.BidiStreamForClientSimple[api.DialRequest, api.DialReply]
	cancel           func()
	reading, writing sync.Mutex
	reader           wire.ChunkReader
}

func (c *conn) receive() ([]byte, error) {
	m, err := c.stream.Receive()
	switch {
	case errors.Is(err, io.EOF) || m.GetEnd():
		return nil, io.EOF
	case err != nil:
		return nil, fmt.Errorf("%w: %w", net.ErrClosed, err)
	}
	return m.Data, nil
}

func (c *conn) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	return c.reader.Read(p)
}

func (c *conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	return wire.ChunkWriter(func(data []byte) error {
		if c.stream.Send(&api.DialRequest{Data: data}) != nil {
			return net.ErrClosed
		}
		return nil
	}).Write(p)
}

func (c *conn) CloseWrite() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.stream.CloseRequest()
}

func (c *conn) Close() error {
	c.cancel()
	_, _ = c.stream.CloseRequest(), c.stream.CloseResponse() // They only report the cancelling.
	return nil
}
