package client

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/pause"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// renew holds the lease while the stream does not, as when a slow writer has had the server drop it.
func (e *execution) renew(lease time.Duration) {
	for pause.For(e.ctx, max(lease/3, firstRetry)) == nil {
		_, _ = e.client.api.Renew(e.ctx, &api.ExecName{Id: e.message.Id}) // The stream will tell if it matters.
	}
}

// notice acts on an event that is neither output nor a start or an end.
func (e *execution) notice(event *api.Event) {
	switch event := event.GetEvent().(type) {
	case *api.Event_Progress:
		if e.request.Progress != nil {
			e.request.Progress(event.Progress)
		}
	case *api.Event_Approval:
		if !e.asked[event.Approval.Id] {
			e.asked[event.Approval.Id] = true
			go e.approve(wire.HostApproval(event.Approval))
		}
	case *api.Event_InputWanted:
		if e.request.Stdin == nil || e.follower {
			return // The input is somebody else's to write.
		}
		e.feeding.Do(func() { go e.feed() })
		select {
		case <-e.wanted:
		default:
		}
		e.wanted <- event.InputWanted
	}
}

// feed answers each request for input with one read of the caller's.
func (e *execution) feed() {
	buffer := make([]byte, wire.ChunkSize)
	for offset, ended := int64(0), false; !ended; {
		select {
		case at := <-e.wanted:
			if at < offset {
				continue
			}
		case <-e.ctx.Done():
			return
		}
		n, err := io.ReadAtLeast(e.request.Stdin, buffer, 1)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			// An end of input would have the guest take a part for the whole.
			e.cancel("its input could not be read: " + err.Error())
			return
		}
		err = e.client.persist(e.ctx, func() error {
			part := &api.WriteInputRequest{Id: e.message.Id, StdinBase64: buffer[:n], End: ended, Offset: &offset}
			_, err := e.client.api.WriteInput(e.ctx, part)
			return err
		})
		if offset += int64(n); err != nil && !errors.Is(err, fs.ErrNotExist) {
			e.cancel("its input could not be sent: " + err.Error())
			return
		}
	}
}

// approve asks the caller, if it has an approver and its token may answer. Otherwise somebody else may.
func (e *execution) approve(pending host.PendingApproval) {
	ctx, cancel := context.WithDeadline(e.ctx, pending.Deadline)
	defer cancel()
	if e.request.Announce != nil {
		e.request.Announce(ctx, pending)
	}
	ask := e.request.Approve
	if ask == nil {
		ask = e.client.options.Approve
	}
	if ask == nil || !e.client.token.Approve {
		return
	}
	allow, err := ask(ctx, pending.Approval)
	_ = e.client.persist(ctx, func() error { // No answer means no.
		_, sendErr := e.client.api.Answer(ctx, &api.AnswerRequest{Id: pending.ID, Allow: allow && err == nil})
		return sendErr
	})
}
