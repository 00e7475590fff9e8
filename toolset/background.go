package toolset

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/publish"
	"github.com/bulkhead-run/bulkhead/sdk"
)

const (
	maxJobs      = 16
	maxPublished = 16
	// firstWait is how long a background exec has to show that it starts well.
	firstWait = time.Second
)

// job is a background exec, from before it starts.
type job struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
}

func (s *Set) addJob(j *job) (remove func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, sdk.Refuse(sdk.CodeClosed, "the tools are closed")
	case len(s.jobs) >= maxJobs:
		return nil, sdk.Refuse(sdk.CodeBusy, "there are %d background execs already; cancel one first", maxJobs)
	}
	s.jobs[j] = true
	return func() {
		j.cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.jobs, j)
		close(j.done)
	}, nil
}

func (s *Set) startJob(call context.Context, req host.Request, ports []uint16) (Result, error) {
	if len(ports) > maxPublished || slices.Contains(ports, 0) {
		return Result{}, mistake("publish takes at most %d ports, each from 1 to 65535", maxPublished)
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(call))
	remove, err := s.addJob(&job{cancel, make(chan struct{})})
	if err != nil {
		cancel(nil)
		return Result{}, err
	}
	// Until the model has heard the id, the exec is the call's.
	defer context.AfterFunc(call, func() { cancel(nil) })()
	req.Stdout, req.Stderr = io.Discard, io.Discard
	var specs []string
	for _, port := range ports {
		specs = append(specs, fmt.Sprint("0:", port)) // Any free one, or a guest could sit where the user expects some service.
	}
	published, err := publish.Listen(specs)
	var execution *host.Execution
	if err == nil {
		execution, err = s.host.Start(ctx, req)
	}
	if err != nil {
		published.Close()
		remove()
		return Result{}, err
	}
	published.Serve(ctx, execution, func(string) {})
	go func() {
		defer remove()
		defer published.Close()
		<-execution.Done()
	}()

	select {
	case <-execution.Done():
	case <-call.Done():
	case <-time.After(firstWait):
	}
	page, err := s.readPage(call, execution.ID(), 0)
	page.Published = map[int]string{}
	for listener, port := range published {
		page.Published[port] = "http://" + listener.Addr().String()
	}
	return s.present(page), err
}

func (s *Set) cancelTool() Tool {
	type arguments struct{ ID string }
	return newTool(Tool{Name: "cancel", Idempotent: true, Description: "Stop a background exec."},
		map[string]property{"id": {"type": "string"}}, []string{"id"}, func(ctx context.Context, a arguments) (Result, error) {
			record, err := s.record(ctx, a.ID)
			if err != nil {
				return Result{}, err
			}
			if record.Status != host.Running {
				return said("It had already ended, as %s.", record.Status)
			}
			if err := s.host.Cancel(ctx, "", a.ID); err != nil {
				return Result{}, err
			}
			return said("Stopped.")
		})
}
