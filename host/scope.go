package host

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bulkhead-run/bulkhead/host/internal/catalog"
	"github.com/bulkhead-run/bulkhead/host/internal/fair"
	"github.com/bulkhead-run/bulkhead/host/internal/storage"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/host/internal/wildcard"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Scope is a host as one token may use it, and holds all the rules for that. It has only the token's backends and
// workspaces, keeps to its caps, and names no host path. Its execs belong to the token, and an owner in any of its calls
// is either empty or the token's name.
//
// A token keeps its Scope through reloads, which follows its block, until it is removed. [Host.Authenticate] finds it.
type Scope struct {
	host  *Host
	name  string
	token atomic.Pointer[Token]
	ctx   context.Context
	end   context.CancelCauseFunc
	// workers holds the token to its max_workers.
	workers fair.Gate

	mu sync.Mutex
	// reserved counts the calls that may be making each workspace.
	reserved map[string]int
}

// Name returns the token's.
func (s *Scope) Name() string { return s.name }

// Token returns the token's block as it now is.
func (s *Scope) Token() Token {
	t := *s.token.Load()
	t.Workspaces, t.Backends, t.ApproveFor = slices.Clone(t.Workspaces), slices.Clone(t.Backends), slices.Clone(t.ApproveFor)
	return t
}

// Context ends when the token is removed.
func (s *Scope) Context() context.Context { return s.ctx }

// CheckOwner refuses an owner that is neither empty nor the token's name.
func CheckOwner(token, owner string) error {
	if owner != "" && owner != token {
		return sdk.Refuse(sdk.CodeForbidden, "the token %q has only its own execs; leave the owner out", token)
	}
	return nil
}

// CheckFor refuses what no token may ask.
func (r *Request) CheckFor(token string) error {
	if r.Dir != "" {
		return workspace.ErrNoDirectory()
	}
	return CheckOwner(token, r.Owner)
}

// CheckWorkspace refuses a name that the token may not use, whether or not there is such a workspace.
func (s *Scope) CheckWorkspace(name string) error {
	if err := catalog.CheckName(name); err != nil {
		return err
	}
	if patterns := s.token.Load().Workspaces; !wildcard.Any(patterns, name) {
		return sdk.Refuse(sdk.CodeForbidden, "the token %q may not use the workspace %q; it has [%s]", s.name, name, strings.Join(patterns, ", "))
	}
	return nil
}

func (s *Scope) mayUse(b *backend) bool {
	ids := s.token.Load().Backends
	return ids == nil || slices.Contains(ids, b.ID)
}

// adopt makes a request the token's.
func (s *Scope) adopt(req *Request) error {
	if err := req.CheckFor(s.name); err != nil {
		return err
	}
	if req.Workspace == "" {
		return sdk.Refuse(sdk.CodeInvalidWorkspace, "the request names no workspace")
	}
	if req.Owner = s.name; req.Approve == nil || !s.token.Load().Approve {
		req.Approve = s.host.approverFor(s, req.Announce)
	}
	return s.CheckWorkspace(req.Workspace)
}

// Exec is [Host.Exec]. Request.Approve counts only if the token may approve.
func (s *Scope) Exec(ctx context.Context, req Request) (*Result, error) {
	return s.host.exec(ctx, s, req)
}

// Start is [Host.Start].
func (s *Scope) Start(ctx context.Context, req Request) (*Execution, error) {
	return s.host.start(ctx, s, req)
}

// Backends is [Host.Backends]. The default is the first of the token's that routing would try.
func (s *Scope) Backends(ctx context.Context) ([]Backend, error) { return s.host.discover(ctx, s) }

// Backend is [Host.Backend].
func (s *Scope) Backend(ctx context.Context, id string) (Backend, error) {
	return s.host.discoverOne(ctx, s, id)
}

// check refuses a token that has been removed, and another owner's execs.
func (s *Scope) check(owner string) error {
	if s.ctx.Err() != nil {
		return sdk.Refuse(sdk.CodeUnauthenticated, "the token %q has been removed", s.name)
	}
	return CheckOwner(s.name, owner)
}

// Execs is [Host.Execs].
func (s *Scope) Execs(ctx context.Context, owner string, most int) ([]Record, error) {
	if err := s.check(owner); err != nil {
		return nil, err
	}
	return s.host.Execs(ctx, s.name, most)
}

// Record is [Host.Record].
func (s *Scope) Record(ctx context.Context, owner, id string) (Record, error) {
	if err := s.check(owner); err != nil {
		return Record{}, err
	}
	return s.host.Record(ctx, s.name, id)
}

// ReadOutput is [Host.ReadOutput].
func (s *Scope) ReadOutput(ctx context.Context, owner, id string, options OutputOptions) (int64, error) {
	if err := s.check(owner); err != nil {
		return options.Offset, err
	}
	return s.host.ReadOutput(ctx, s.name, id, options)
}

// Cancel is [Host.Cancel].
func (s *Scope) Cancel(ctx context.Context, owner, id string) error {
	if err := s.check(owner); err != nil {
		return err
	}
	return s.host.Cancel(ctx, s.name, id)
}

// Input is [Host.Input].
func (s *Scope) Input(owner, id string) (io.WriteCloser, error) {
	if err := s.check(owner); err != nil {
		return nil, err
	}
	return s.host.Input(s.name, id)
}

// Dial is [Host.Dial]. No two tokens share a sandbox, even in one workspace.
func (s *Scope) Dial(ctx context.Context, owner, id string, port int) (sdk.Conn, error) {
	if err := s.check(owner); err != nil {
		return nil, err
	}
	return s.host.Dial(ctx, s.name, id, port)
}

// Workspace is [Host.Workspace], with the access that the token's files setting gives.
func (s *Scope) Workspace(name string) *workspace.Workspace {
	return workspace.New(s.gate, catalog.Ref{Name: name}, s.name)
}

// Directory returns a workspace whose every call is refused.
func (*Scope) Directory(string) *workspace.Workspace { return workspace.NoDirectory() }

// Workspaces lists those that the token may use.
func (s *Scope) Workspaces(ctx context.Context) ([]workspace.Info, error) {
	if err := s.check(""); err != nil {
		return nil, err
	}
	infos, err := s.host.Workspaces(ctx)
	return slices.DeleteFunc(infos, func(info workspace.Info) bool { return s.CheckWorkspace(info.Name) != nil }), err
}

// gate is the host's gate, for what the token may do with a workspace.
func (s *Scope) gate(ctx context.Context, use storage.Use, do func(context.Context, storage.Inside) error) error {
	if err := s.CheckWorkspace(use.Name); err != nil {
		return err
	}
	if access := s.token.Load().Files; use.Backend == "" && (access == sdk.AccessNone || access == sdk.AccessRead && use.Writes) {
		return sdk.Refuse(sdk.CodeForbidden, "the token %q has files = %q, so it can do this only through a backend", s.name, access)
	}
	return s.host.gateFor(ctx, s, use, func(ctx context.Context, in storage.Inside) error {
		if most := in.QuotaOf(0); use.Quota > most {
			return sdk.Refuse(sdk.CodeForbidden, "a token can't give a workspace more than the config's quota of %s", units.FormatSize(most))
		}
		if use.Makes {
			release, err := s.reserve(in.Storage, use.Name)
			if err != nil {
				return err
			}
			defer release()
		}
		return do(ctx, in)
	})
}

// reserve counts a workspace against max_workspaces while a call may be making it. Every workspace that the token may
// use counts, whoever made it.
func (s *Scope) reserve(store *storage.Storage, name string) (release func(), err error) {
	if s == nil {
		return func() {}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if token := s.token.Load(); token.MaxWorkspaces > 0 && s.reserved[name] == 0 {
		if _, err := store.Catalog.Find(catalog.Ref{Name: name}, false); err != nil {
			if err := s.checkRoom(store, token); err != nil {
				return nil, err
			}
		}
	}
	s.reserved[name]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.reserved[name]--; s.reserved[name] == 0 {
			delete(s.reserved, name)
		}
	}, nil
}

func (s *Scope) checkRoom(store *storage.Storage, token *Token) error {
	existing, err := store.List()
	if err != nil {
		return storage.Explain(err)
	}
	count := len(s.reserved)
	for _, w := range existing {
		if !w.Adopted && s.reserved[w.Name] == 0 && wildcard.Any(token.Workspaces, w.Name) {
			count++
		}
	}
	if count >= token.MaxWorkspaces {
		return sdk.Refuse(sdk.CodeQuotaExceeded, "the token %q has its max_workspaces of %d; delete one first", s.name, token.MaxWorkspaces)
	}
	return nil
}
