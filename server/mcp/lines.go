package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bulkhead-run/bulkhead/host"
)

// lines is the transport of standard streams, a message to a line. The library's own ends the session, and so every
// background exec, at the first message that it can't take. It also answers requests that have been cancelled.
type lines struct {
	in       io.ReadCloser
	out      io.WriteCloser
	incoming chan jsonrpc.Message
	// ended has the cause once there is nothing more to read.
	ended context.Context
	end   context.CancelCauseFunc

	writing sync.Mutex
	mu      sync.Mutex
	// unanswered holds the requests that are owed a reply, each with its batch if it came in one.
	unanswered map[jsonrpc.ID]*batch
}

// batch gathers replies that go out together. Only version 2025-03-26 of the protocol has these.
type batch struct {
	left    int
	replies []json.RawMessage
}

func newLines(in io.ReadCloser, out io.WriteCloser) *lines {
	l := &lines{in: in, out: out, incoming: make(chan jsonrpc.Message), unanswered: map[jsonrpc.ID]*batch{}}
	l.ended, l.end = context.WithCancelCause(context.Background())
	return l
}

func (l *lines) Connect(context.Context) (mcp.Connection, error) {
	go func() { // Closing standard input does not end a read of it, so Read can't do this itself.
		for in := bufio.NewReaderSize(l.in, 64<<10); l.ended.Err() == nil; {
			line, err := readLine(in)
			if l.take(bytes.TrimSpace(line), len(line) > maxMessage); err != nil {
				l.end(err)
			}
		}
	}()
	return l, nil
}

// readLine stops keeping a line once it is longer than maxMessage.
func readLine(in *bufio.Reader) ([]byte, error) {
	for line := new(bytes.Buffer); ; {
		part, err := in.ReadSlice('\n')
		if line.Len() <= maxMessage {
			line.Write(part)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line.Bytes(), err
		}
	}
}

func (l *lines) take(line []byte, tooLong bool) {
	var several []json.RawMessage
	switch {
	case tooLong:
		l.reject(line, fmt.Errorf("a message is at most %s", host.FormatSize(maxMessage)))
	case len(line) == 0:
	case line[0] == '[' && json.Unmarshal(line, &several) == nil && len(several) > 0:
		l.pass(&batch{}, several...)
	default:
		l.pass(nil, line)
	}
}

// pass notes all the requests before it hands any on, so that a batch is not taken for answered too soon.
func (l *lines) pass(b *batch, texts ...json.RawMessage) {
	var messages []jsonrpc.Message
	for _, text := range texts {
		message, err := jsonrpc.DecodeMessage(text)
		if err != nil {
			l.reject(text, err)
			continue
		}
		if request, ok := message.(*jsonrpc.Request); ok {
			l.note(request, b)
		}
		messages = append(messages, message)
	}
	for _, message := range messages {
		select {
		case l.incoming <- message:
		case <-l.ended.Done():
		}
	}
}

func (l *lines) note(request *jsonrpc.Request, b *batch) {
	if request.Method == "notifications/cancelled" {
		var params mcp.CancelledParams
		_ = json.Unmarshal(request.Params, &params) // One that names no request is to be ignored.
		id, _ := jsonrpc.MakeID(params.RequestID)
		_ = l.send(l.settle(id, nil)) // The next reply has the error.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, again := l.unanswered[request.ID]; request.IsCall() && !again {
		if l.unanswered[request.ID] = b; b != nil {
			b.left++
		}
	}
}

// reject answers what can't be decoded, by its id if it is a request that has one.
func (l *lines) reject(text []byte, cause error) {
	var envelope struct{ ID, Method any }
	failure := &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf("%.500s", cause)}
	if _, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &envelope)); ok {
		failure.Code = jsonrpc.CodeParseError
	}
	reply := &jsonrpc.Response{Error: failure}
	if envelope.Method != nil {
		reply.ID, _ = jsonrpc.MakeID(envelope.ID) // One of a wrong type counts as none.
	}
	line, _ := jsonrpc.EncodeMessage(reply) // It is all plain data.
	_ = l.send(line)                        // The next reply has the error.
}

// settle takes a request's reply, or nil if it was cancelled, and returns the line that is now due, if any.
func (l *lines) settle(id jsonrpc.ID, reply []byte) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	b, owed := l.unanswered[id]
	delete(l.unanswered, id)
	switch {
	case !owed:
		return nil
	case b == nil:
		return reply
	case reply != nil:
		b.replies = append(b.replies, reply)
	}
	if b.left--; b.left > 0 || b.replies == nil {
		return nil
	}
	line, _ := json.Marshal(b.replies) // Each was encoded a moment ago.
	return line
}

func (l *lines) send(line []byte) error {
	if line == nil {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.out.Write(append(line, '\n'))
	return err
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-l.incoming:
		return message, nil
	case <-l.ended.Done():
		return nil, context.Cause(l.ended)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lines) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if reply, ok := message.(*jsonrpc.Response); ok {
		line = l.settle(reply.ID, line)
	}
	return l.send(line)
}

func (l *lines) Close() error {
	l.end(io.EOF)
	return errors.Join(l.in.Close(), l.out.Close())
}

func (*lines) SessionID() string { return "" }
