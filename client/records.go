package client

import (
	"context"
	"io"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// Execs returns up to most of the token's execs, newest first.
func (c *Client) Execs(ctx context.Context, owner string, most int) ([]host.Record, error) {
	if err := c.checkOwner(owner); err != nil || most == 0 {
		return []host.Record{}, err
	}
	reply, err := c.api.ListExecs(ctx, &api.ListExecsRequest{Most: int32(min(most, 1<<30))})
	return wire.Each(reply.GetExecs(), wire.HostRecord), c.explain(ctx, err)
}

// Record returns the whole of one exec's record.
func (c *Client) Record(ctx context.Context, owner, id string) (host.Record, error) {
	if err := c.checkOwner(owner); err != nil {
		return host.Record{}, err
	}
	reply, err := c.api.GetExec(ctx, &api.ExecName{Id: id})
	if err != nil {
		return host.Record{}, c.explain(ctx, err)
	}
	return wire.HostRecord(reply), nil
}

// ReadOutput replays an exec's output, as [host.Host.ReadOutput] does. It does not hold the exec's lease.
func (c *Client) ReadOutput(ctx context.Context, owner, id string, options host.OutputOptions) (next int64, err error) {
	next = options.Offset
	if err := c.checkOwner(owner); err != nil {
		return next, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stream, err := c.api.Attach(ctx, &api.AttachRequest{Id: id, Offset: next, Observe: true, NoFollow: !options.Follow})
	if err != nil {
		defer cancel()
		return next, c.explain(ctx, err)
	}
	defer stream.Close()
	defer cancel()
	for stream.Receive() {
		if output := stream.Msg().GetOutput(); output != nil {
			if err := deliver(output, options.Stdout, options.Stderr); err != nil {
				return next, err
			}
			next += int64(len(output.Data))
		}
	}
	return next, c.explain(ctx, stream.Err())
}

// Cancel stops an exec, and waits until it has ended.
func (c *Client) Cancel(ctx context.Context, owner, id string) error {
	if err := c.checkOwner(owner); err != nil {
		return err
	}
	_, err := c.api.Cancel(ctx, &api.ExecName{Id: id})
	return c.explain(ctx, err)
}

// Renew starts afresh the lease of an exec that no stream is attached to, such as one that another program started.
func (c *Client) Renew(ctx context.Context, id string) error {
	_, err := c.api.Renew(ctx, &api.ExecName{Id: id})
	return c.explain(ctx, err)
}

// Input returns the standard input of a background exec. A write waits until the guest has asked for it, and Close is
// the end of the input.
func (c *Client) Input(owner, id string) (io.WriteCloser, error) {
	if err := c.checkOwner(owner); err != nil {
		return nil, err
	}
	in := input{client: c, id: id}
	if err := in.send(nil, false); err != nil {
		return nil, err
	}
	return in, nil
}

type input struct {
	client *Client
	id     string
}

func (in input) send(data []byte, end bool) error {
	c := in.client
	_, err := c.api.WriteInput(c.ctx, &api.WriteInputRequest{Id: in.id, StdinBase64: data, End: end})
	return c.explain(c.ctx, err)
}

func (in input) Write(p []byte) (int, error) {
	return wire.ChunkWriter(func(data []byte) error { return in.send(data, false) }).Write(p)
}

func (in input) Close() error { return in.send(nil, true) }
