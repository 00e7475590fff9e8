package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"connectrpc.com/connect"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// cancelPatience is how long a cancelled exec waits for a server that does not answer.
const cancelPatience = 10 * time.Second

// Exec runs a request to its end, as [host.Host.Exec] does. If the connection drops it attaches again, and loses no
// output. If the server stays away the result is [host.Lost].
func (c *Client) Exec(ctx context.Context, req host.Request) (*host.Result, error) {
	execution, err := c.Start(ctx, req)
	if err != nil {
		return nil, err
	}
	return execution.Wait(), nil
}

// Start is Exec, but returns as soon as the guest has started. The client renews the exec's lease for as long as it
// lives.
func (c *Client) Start(ctx context.Context, req host.Request) (*host.Execution, error) {
	if err := req.CheckFor(c.token.Name); err != nil {
		return nil, err
	}
	if err := c.enter(); err != nil {
		return nil, err
	}
	e := &execution{client: c, request: req, message: wire.Request(&req), wanted: make(chan int64, 1), asked: map[string]bool{}}
	if e.message.OpenStdin = req.Stdin != nil; req.ID == "" {
		e.message.Id = strings.ToLower(rand.Text()) // With an id, a request that may not have arrived can be sent again.
	}
	e.ctx, e.end = context.WithCancel(context.WithoutCancel(ctx))
	stops := [...]func() bool{context.AfterFunc(ctx, e.interrupt), context.AfterFunc(c.ctx, e.interrupt)}
	leave := func() {
		for _, stop := range stops {
			stop()
		}
		e.end()
		e.closeStream()
		c.running.Done()
	}
	err := e.await(ctx)
	if _, refused := errors.AsType[*host.Refusal](err); refused {
		leave()
		return nil, err
	}
	return host.Follow(req, host.Remote{
		ID: e.message.Id, Repeated: e.follower, Cancel: func() { go e.cancel("") },
		Dial: func(ctx context.Context, port int) (sdk.Conn, error) { return c.Dial(ctx, "", e.message.Id, port) },
		Wait: func(stdout, stderr io.Writer) *host.Result {
			defer leave()
			return e.follow(stdout, stderr, err)
		},
	}), nil
}

func (c *Client) enter() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return sdk.Refuse(sdk.CodeClosed, "the client is closed")
	}
	c.running.Add(1)
	return nil
}

// execution is the client's end of one exec. One goroutine at a time reads its events.
type execution struct {
	client  *Client
	request host.Request
	message *api.ExecRequest
	// ctx ends when the exec is over or given up on.
	ctx context.Context
	end func()

	stream *connect.ServerStreamForClient[api.Event]
	// hangUp must come before the stream's Close, which would otherwise wait for the server.
	hangUp func()
	// sent counts the times that the request has been.
	sent   int
	offset int64
	gap    bool
	asked  map[string]bool
	// wanted holds the latest offset of standard input that the guest is waiting at.
	wanted  chan int64
	feeding sync.Once

	cancelling sync.Once
	mu         sync.Mutex
	started    bool
	// follower is set if another request with the id is the one that runs.
	follower bool
	// reason is why this end cancelled the exec, if that was not the caller's wish.
	reason string
}

// await returns once the guest has started.
func (e *execution) await(caller context.Context) error {
	if err := caller.Err(); err != nil {
		return sdk.RefusalFor(&host.Refusal{
			Code: sdk.CodeCancelled, Retryable: true, Message: "stopped, with nothing run: " + err.Error(),
		}, err)
	}
	for {
		event, err := e.next()
		if refusal, ok := errors.AsType[*host.Refusal](err); ok && refusal.Code == sdk.CodeCancelled && caller.Err() != nil {
			return sdk.RefusalFor(refusal, caller.Err())
		}
		if err != nil {
			return err
		}
		if started := event.GetStarted(); started != nil {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.started, e.follower = true, started.Repeated && e.sent == 1
			go e.renew(time.Duration(started.LeaseMs) * time.Millisecond)
			return nil
		}
		e.notice(event)
	}
}

// follow delivers the output and returns the result. Err is what kept await from hearing of the start, if anything.
func (e *execution) follow(stdout, stderr io.Writer, err error) *host.Result {
	for err == nil {
		var event *api.Event
		if event, err = e.next(); event.GetResult() != nil {
			e.stream.Receive() // Reading to the end keeps the connection for the next call.
			return e.finish(wire.HostResult(event.GetResult()))
		}
		output := event.GetOutput()
		if output == nil {
			e.notice(event)
			continue
		}
		e.gap, e.offset = e.gap || output.Offset != e.offset, output.Offset+int64(len(output.Data))
		if err := deliver(output, stdout, stderr); err != nil {
			stdout, stderr = nil, nil
			go e.cancel("its output could not be delivered: " + err.Error())
		}
	}
	result := &host.Result{ID: e.message.Id, Status: host.Lost, Message: fmt.Sprintf(
		"lost: %s; the guest may have run, and 'bulkhead execs show %s' will say how it ended", err, e.message.Id)}
	if e.follower && e.ctx.Err() != nil {
		result.Status, result.Message = host.Running, "stopped following the first run of this id, which goes on"
	}
	return result
}

func deliver(output *api.Output, stdout, stderr io.Writer) (err error) {
	if output.Stderr {
		stdout = stderr
	}
	if stdout != nil {
		_, err = stdout.Write(output.Data)
	}
	return err
}

func (e *execution) finish(result *host.Result) *host.Result {
	e.mu.Lock()
	defer e.mu.Unlock()
	if result.Status == host.Cancelled && e.reason != "" {
		result.Message = "cancelled: " + e.reason
	}
	result.Truncated = result.Truncated || e.gap
	return result
}

// next returns the next event, from a new stream if the last has dropped. Its error is a refusal only if nothing ran.
func (e *execution) next() (event *api.Event, err error) {
	err = e.client.persist(e.ctx, func() error {
		if e.stream == nil {
			if err := e.openStream(); err != nil {
				return err
			}
		}
		if e.stream.Receive() {
			event = e.stream.Msg()
			return nil
		}
		defer e.closeStream()
		if err := e.stream.Err(); err != nil {
			return err
		}
		return errors.New("the stream ended with no result")
	})
	return event, err
}

func (e *execution) openStream() (err error) {
	var ctx context.Context
	ctx, e.hangUp = context.WithCancel(e.ctx)
	if !e.started {
		e.sent++
		e.stream, err = e.client.api.Stream(ctx, e.message)
	} else {
		e.stream, err = e.client.api.Attach(ctx, &api.AttachRequest{Id: e.message.Id, Offset: e.offset, SkipPruned: true})
	}
	return err
}

func (e *execution) closeStream() {
	if e.stream != nil {
		e.hangUp()
		_ = e.stream.Close() // It has nothing more to say.
		e.stream = nil
	}
}

// interrupt is the end of the caller's context, or of the client. A repeated request only stops following the first.
func (e *execution) interrupt() {
	e.mu.Lock()
	follower := e.follower
	e.mu.Unlock()
	if follower {
		e.end()
	} else {
		e.cancel("")
	}
}

// cancel asks the server to end the exec, whose stream then has the result.
func (e *execution) cancel(reason string) {
	e.cancelling.Do(func() {
		e.mu.Lock()
		e.reason = reason
		e.mu.Unlock()
		ctx, stop := context.WithTimeout(e.ctx, cancelPatience)
		defer stop()
		// Before the start, the request may still be on its way, or about to be sent again.
		for {
			started := e.hasStarted()
			err := e.client.persist(ctx, func() error {
				_, err := e.client.api.Cancel(ctx, &api.ExecName{Id: e.message.Id})
				return err
			})
			if err == nil && started {
				return
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) || pause.For(ctx, firstRetry) != nil {
				time.AfterFunc(time.Second, e.end) // The result may be on its way too. If not, the lease will lapse.
				return
			}
		}
	})
}

func (e *execution) hasStarted() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.started
}
