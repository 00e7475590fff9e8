package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/egress"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/host/internal/wildcard"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// services is what one exec's guest can ask of the host: its tools and the gateway.
type services struct {
	exec *Execution
	// network is nil unless the backend has one.
	network *egress.Session
	end     context.CancelFunc
	// started is closed once exec.run is set.
	started chan struct{}
	// checking lets one call at a time be decoded, which takes many times its size.
	checking sync.Mutex

	// asking is a lock that guards unanswered: how long the exec has waited for approvals that never came. That comes off
	// each later deadline, or a guest could keep its clock stopped for good.
	asking     chan struct{}
	unanswered time.Duration
}

// offerServices does nothing for a backend that has neither tools nor a network.
func (e *Execution) offerServices() (err error) {
	b := e.backend
	if b.gateway == nil && len(b.Tools) == 0 {
		return nil
	}
	s := &services{exec: e, started: make(chan struct{}), asking: make(chan struct{}, 1)}
	if b.gateway != nil {
		if s.network, err = b.gateway.Open(e.limits.Timeout); err != nil {
			return err
		}
	}
	ctx, end := context.WithCancel(context.WithValue(e.ctx, callerKey{}, e.caller()))
	s.end, e.services = end, s
	e.lease.Worker().Offer(ctx, e.entry.Key, s)
	return nil
}

// withdraw ends the calls and connections that are under way, and returns what the exec did on the network.
func (s *services) withdraw() *Traffic {
	if s == nil {
		return nil
	}
	if s.end(); s.network == nil {
		return nil
	}
	return s.network.Close()
}

func (s *services) Connect(dial func() (net.Conn, error)) error {
	if s.network == nil {
		return errors.New("this backend has no network")
	}
	return s.network.Connect(dial)
}

// List leaves out the tools of a server that doesn't start, unless there are no others. A call says why.
func (s *services) List(ctx context.Context) ([]sdk.Tool, error) {
	list, problems := s.exec.backend.listTools(ctx)
	if len(list) == 0 && len(problems) > 0 {
		return nil, errors.New(problems[0])
	}
	return list, nil
}

func (s *services) Call(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	b := s.exec.backend
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	tool, err := b.tools.Find(ctx, b.Tools, name)
	if err != nil {
		return nil, err
	}
	s.checking.Lock()
	err = cmp.Or(ctx.Err(), tool.Check(arguments))
	if s.checking.Unlock(); err == nil {
		err = s.approve(ctx, name, arguments)
	}
	if err != nil {
		return nil, err
	}
	result, err := tool.Call(ctx, arguments)
	if err != nil {
		s.exec.logPanic(err)
		return nil, errors.New(b.mask(err.Error()))
	}
	return result, nil
}

func (s *services) approve(ctx context.Context, name string, arguments json.RawMessage) error {
	e, b := s.exec, s.exec.backend
	if !wildcard.Any(b.Approve, name) {
		// A server's tools are not known when the config is read, and a slip must not let the meant one through unasked.
		for _, pattern := range b.Approve {
			if tools.GroupOf(pattern) != tools.GroupOf(name) {
				continue
			}
			if slip := b.slip(ctx, pattern); slip != "" {
				return fmt.Errorf("the operator must correct the backend's approve setting: %s", slip)
			}
		}
		return nil
	}
	select {
	case <-s.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case s.asking <- struct{}{}:
		defer func() { <-s.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	defer e.run.Pause()()
	began := time.Now()
	answered, err := e.ask(ctx, Approval{Tool: name, Text: string(arguments)}, b.ApprovalTimeout-s.unanswered)
	if !answered {
		s.unanswered += time.Since(began)
	}
	if err != nil {
		return fmt.Errorf("the call needs approval, and %w", err)
	}
	return nil
}
