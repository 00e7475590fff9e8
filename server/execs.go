package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/server/api"
)

const (
	maxBufferSize = 32 << 20
	defaultListed = 100
	maxListed     = 10_000
)

// service is the API. It only translates: what a token may do is up to its [host.Scope].
type service struct {
	host *host.Host
	jobs jobs
}

// done is the reply of a call that has nothing to say.
func done(err error) (*api.Empty, error) { return &api.Empty{}, err }

func (*service) GetToken(ctx context.Context, _ *api.Empty) (*api.Token, error) {
	t := scopeOf(ctx).Token()
	return &api.Token{Name: t.Name, Workspaces: t.Workspaces, Files: string(t.Files), Approve: t.Approve}, nil
}

func (*service) ListBackends(ctx context.Context, _ *api.Empty) (*api.BackendList, error) {
	backends, err := scopeOf(ctx).Backends(ctx)
	if err != nil {
		return nil, err
	}
	return wire.Mirror[api.BackendList](map[string]any{"backends": backends})
}

func (*service) GetBackend(ctx context.Context, m *api.BackendName) (*api.Backend, error) {
	backend, err := scopeOf(ctx).Backend(ctx, m.Id)
	if err != nil {
		return nil, err
	}
	return wire.Mirror[api.Backend](backend)
}

// request reads all of a message but the input that is to stay open.
func (s *service) request(m *api.ExecRequest) (req host.Request, lease time.Duration, err error) {
	if req, err = wire.HostRequest(m); err != nil {
		return req, 0, err
	}
	var q wire.Quantities
	settings := s.host.Serving()
	lease = cmp.Or(q.Duration("lease", m.Lease), settings.Lease)
	buffer := q.Size("buffer_size", m.BufferSize)
	stdin, err := textOrBytes(m.Stdin, m.StdinBase64)
	switch {
	case q.Err != nil || err != nil:
		return req, 0, cmp.Or(q.Err, err)
	case len(stdin) > 0 && m.OpenStdin:
		return req, 0, sdk.Refuse(sdk.CodeInvalidRequest, "stdin is the whole input; with open_stdin, send it by WriteInput")
	case len(stdin) > 0:
		req.Stdin = bytes.NewReader(stdin)
	}
	req.BufferSize = int(min(buffer, maxBufferSize))
	return req, min(lease, settings.MaxLease), nil
}

func textOrBytes(text string, exact []byte) ([]byte, error) {
	if text != "" && len(exact) > 0 {
		return nil, sdk.Refuse(sdk.CodeInvalidRequest, "give stdin or stdin_base64, not both")
	}
	return append(exact, text...), nil
}

// newJob returns the job for a message.
func (s *service) newJob(ctx context.Context, m *api.ExecRequest) (*job, host.Request, error) {
	req, lease, err := s.request(m)
	if err != nil {
		return nil, req, err
	}
	j := newJob(ctx, m, lease)
	if m.OpenStdin || m.Background && req.Stdin == nil {
		j.input = newInput(j)
		req.Stdin = j.input
	}
	return j, req, nil
}

func (s *service) Exec(ctx context.Context, m *api.ExecRequest) (*api.Result, error) {
	run := s.execWithID
	if m.Id == "" {
		run = s.execOnce
	}
	result, err := run(ctx, m)
	if err != nil {
		return nil, err
	}
	reply := wire.Result(result)
	reply.Stdout, reply.StdoutBase64 = wire.Text(result.Stdout)
	reply.Stderr, reply.StderrBase64 = wire.Text(result.Stderr)
	return reply, nil
}

// execOnce needs no job, since a caller who drops has no id to come back with.
func (s *service) execOnce(ctx context.Context, m *api.ExecRequest) (*host.Result, error) {
	req, _, err := s.request(m)
	switch {
	case err != nil:
		return nil, err
	case m.OpenStdin:
		return nil, sdk.Refuse(sdk.CodeInvalidRequest, "open_stdin needs an id to write to; give one, or use Start or Stream")
	case req.Stdin == nil && req.Background:
		req.Stdin = bytes.NewReader(nil)
	}
	return scopeOf(ctx).Exec(ctx, req)
}

func (s *service) execWithID(ctx context.Context, m *api.ExecRequest) (*host.Result, error) {
	j, req, err := s.newJob(ctx, m)
	if err != nil {
		return nil, err
	}
	if err := s.jobs.start(ctx, j, req); err != nil {
		return nil, err
	}
	if j.execution.Repeated() {
		defer j.end()
		if first := s.jobs.find(ctx, req.ID); first != nil {
			first.hold()
			first.leaveDirect()
			defer first.release()
			first.advance(math.MaxInt64) // This reply has only a head and a tail.
		}
	}
	select {
	case <-j.execution.Done():
		return j.execution.Wait(), nil
	case <-ctx.Done():
		return nil, dropped(ctx)
	}
}

func (s *service) Start(ctx context.Context, m *api.ExecRequest) (*api.Started, error) {
	j, req, err := s.newJob(ctx, m)
	if err != nil {
		return nil, err
	}
	req.Stdout, req.Stderr = io.Discard, io.Discard // The journal has it.
	if err := s.jobs.start(ctx, j, req); err != nil {
		return nil, err
	}
	started := j.started()
	if started.Repeated {
		j.end()
		if lease, err := s.Renew(ctx, &api.ExecName{Id: req.ID}); err == nil {
			started.LeaseMs = lease.LeaseMs
		}
	}
	return started, nil
}

func (j *job) started() *api.Started {
	return &api.Started{Id: j.execution.ID(), LeaseMs: j.lease.Milliseconds(), Repeated: j.execution.Repeated()}
}

func (s *service) Renew(ctx context.Context, m *api.ExecName) (*api.Lease, error) {
	j := s.jobs.find(ctx, m.Id)
	if j == nil || j.ctx.Err() != nil {
		return nil, sdk.Refuse(sdk.CodeNotFound, "no exec %.80q holds a lease here; GetExec says whether it has ended", m.Id)
	}
	j.hold()
	j.release()
	return &api.Lease{LeaseMs: j.lease.Milliseconds()}, nil
}

func (s *service) WriteInput(ctx context.Context, m *api.WriteInputRequest) (*api.Empty, error) {
	data, err := textOrBytes(m.Stdin, m.StdinBase64)
	if err != nil {
		return nil, err
	}
	j := s.jobs.find(ctx, m.Id)
	if j == nil || j.input == nil {
		return nil, sdk.Refuse(sdk.CodeNotFound, "no exec %.80q is running here with its input open", m.Id)
	}
	return done(j.input.write(ctx, part{data, m.End}, m.Offset))
}

func (s *service) Cancel(ctx context.Context, m *api.ExecName) (*api.Empty, error) {
	// An exec that is still waiting to start has no record to be cancelled by.
	j := s.jobs.find(ctx, m.Id)
	if j != nil {
		j.cancel(nil)
		<-j.begun
	}
	err := scopeOf(ctx).Cancel(ctx, "", m.Id)
	if j != nil && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return done(err)
}

func (*service) ListExecs(ctx context.Context, m *api.ListExecsRequest) (*api.RecordList, error) {
	if m.Most < 0 || m.Most > maxListed {
		return nil, sdk.Refuse(sdk.CodeInvalidRequest, "most must be from 1 to %d", maxListed)
	}
	records, err := scopeOf(ctx).Execs(ctx, "", cmp.Or(int(m.Most), defaultListed))
	return &api.RecordList{Execs: wire.Each(records, wire.Record)}, err
}

func (*service) GetExec(ctx context.Context, m *api.ExecName) (*api.Record, error) {
	record, err := scopeOf(ctx).Record(ctx, "", m.Id)
	return wire.Record(record), err
}

func (*service) ListApprovals(ctx context.Context, _ *api.Empty) (*api.ApprovalList, error) {
	pending, err := scopeOf(ctx).Approvals(ctx)
	return &api.ApprovalList{Approvals: wire.Each(pending, wire.Approval)}, err
}

func (*service) Answer(ctx context.Context, m *api.AnswerRequest) (*api.Empty, error) {
	return done(scopeOf(ctx).Answer(ctx, m.Id, m.Allow))
}
