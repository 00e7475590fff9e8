package host

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/datadir"
	"github.com/bulkhead-run/bulkhead/host/internal/wildcard"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// PendingApproval is a question about a token's exec, which waits for [Scope.Answer].
type PendingApproval struct {
	ID string `json:"id"`
	Approval
	// Deadline is when no answer comes to mean no.
	Deadline time.Time `json:"deadline"`
}

// questions holds the approvals that wait, oldest first.
type questions struct {
	mu      sync.Mutex
	waiting []*question
}

type question struct {
	PendingApproval
	answer chan bool
}

// mayAnswer reports whether the token may answer for the execs of the token with that name.
func (s *Scope) mayAnswer(owner string) bool {
	token := s.token.Load()
	if owner == s.name {
		return token.Approve
	}
	return wildcard.Any(token.ApproveFor, owner)
}

// approverFor returns what leaves a token's questions for whoever may answer, or nil if no token may.
func (h *Host) approverFor(asker *Scope, announce func(context.Context, PendingApproval)) Approver {
	for _, scope := range *h.scopes.Load() {
		if scope.mayAnswer(asker.name) {
			return func(ctx context.Context, approval Approval) (bool, error) {
				return h.questions.ask(ctx, approval, announce)
			}
		}
	}
	return nil
}

func (qs *questions) ask(ctx context.Context, approval Approval, announce func(context.Context, PendingApproval)) (bool, error) {
	q := &question{PendingApproval{ID: datadir.NewID(), Approval: approval}, make(chan bool, 1)}
	q.Deadline, _ = ctx.Deadline()
	qs.mu.Lock()
	qs.waiting = append(qs.waiting, q)
	qs.mu.Unlock()
	defer qs.take(func(other *question) bool { return other == q })

	ctx, over := context.WithCancel(ctx)
	defer over()
	if announce != nil {
		announce(ctx, q.PendingApproval)
	}
	select {
	case yes := <-q.answer:
		return yes, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// take removes a question, so that only one answer counts.
func (qs *questions) take(match func(*question) bool) *question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	i := slices.IndexFunc(qs.waiting, match)
	if i < 0 {
		return nil
	}
	q := qs.waiting[i]
	qs.waiting = slices.Delete(qs.waiting, i, i+1)
	return q
}

func (s *Scope) checkApprover() error {
	if token := s.token.Load(); !token.Approve && len(token.ApproveFor) == 0 {
		return sdk.Refuse(sdk.CodeForbidden, "the token %q may not approve; that takes approve = true or approve_for in its block", s.name)
	}
	return s.check("")
}

// Approvals lists what is waiting for a yes that the token may give, oldest first.
func (s *Scope) Approvals(context.Context) ([]PendingApproval, error) {
	if err := s.checkApprover(); err != nil {
		return nil, err
	}
	qs := &s.host.questions
	qs.mu.Lock()
	defer qs.mu.Unlock()
	pending := []PendingApproval{}
	for _, q := range qs.waiting {
		if s.mayAnswer(q.Owner) {
			pending = append(pending, q.PendingApproval)
		}
	}
	return pending, nil
}

// Answer allows or denies one of those.
func (s *Scope) Answer(_ context.Context, id string, allow bool) error {
	if err := s.checkApprover(); err != nil {
		return err
	}
	q := s.host.questions.take(func(q *question) bool { return q.ID == id && s.mayAnswer(q.Owner) })
	if q == nil {
		return sdk.Refuse(sdk.CodeNotFound, "no approval %.80q is waiting; it may have been answered, or have run out of time", id)
	}
	s.host.log.Info("approval answered", "approval", id, "by", s.name, "exec", q.Exec, "owner", q.Owner, "yes", allow)
	q.answer <- allow
	return nil
}
