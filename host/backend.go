package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/egress"
	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/host/internal/pool"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// backend is a backend block at work.
type backend struct {
	*config.Backend
	*workers
	host *Host
	// config is the whole that the block is part of.
	config *config.Config
	log    hclog.Logger
	// gateway is nil unless the block has a network.
	gateway *egress.Gateway
	tools   tools.Registry
	// configDigest may be called once the storage is open.
	configDigest func() string
}

// workers are a backend's processes, and what its plugin has said about itself. They can outlast a reload.
type workers struct {
	pool *pool.Pool
	// asking lets one caller at a time make the first handshake or check health.
	asking chan struct{}
	// freezing guards wire, the first descriptor as it came. Every later worker's must equal it.
	freezing   sync.Mutex
	wire       *protocol.Descriptor
	descriptor atomic.Pointer[sdk.Descriptor]
	health     atomic.Pointer[health]
}

// health is the answer to the latest health call.
type health struct{ problem *Problem }

// newBackend takes nil for workers of its own.
func (h *Host) newBackend(g *generation, block *config.Backend, kept *workers) *backend {
	b := &backend{Backend: block, workers: kept, host: h, config: g.config, log: h.log.With("backend", block.ID)}
	b.gateway, b.tools, b.configDigest = newGateway(block.Network, h.options.Network), g.tools, sync.OnceValue(b.hashConfig)
	if kept == nil {
		size := block.Pool
		if h.options.OneShot {
			size.Warm = 0
		}
		b.workers = &workers{pool: pool.New(size, b.launch), asking: make(chan struct{}, 1)}
	}
	return b
}

// ask runs do on some worker of the backend's, unless an earlier caller has made it needless.
func (b *backend) ask(ctx context.Context, needed func() bool, do func(*worker.Worker) error) error {
	if !needed() {
		return nil
	}
	select {
	case b.asking <- struct{}{}:
		defer func() { <-b.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if !needed() {
		return nil
	}
	lease, err := b.pool.Borrow(ctx)
	if err != nil {
		return err
	}
	if err := do(lease.Worker()); err != nil && ctx.Err() == nil {
		lease.Discard()
		return err
	}
	lease.Release()
	return ctx.Err()
}

// describe returns the frozen descriptor, and launches a worker if none has given one yet.
func (b *backend) describe(ctx context.Context) (*sdk.Descriptor, error) {
	err := b.ask(ctx, func() bool { return b.descriptor.Load() == nil }, func(*worker.Worker) error { return nil })
	return b.descriptor.Load(), err
}

// problem returns why the backend can't work here. Good news is remembered unless fresh is set; bad news never is.
func (b *backend) problem(ctx context.Context, fresh bool) (*Problem, error) {
	needed := func() bool {
		last := b.health.Load()
		return fresh || last == nil || last.problem != nil
	}
	err := b.ask(ctx, needed, func(w *worker.Worker) error {
		return b.startStep(ctx, w, "check its health", func(ctx context.Context) error {
			reply, err := w.Health(ctx, &protocol.HealthRequest{})
			if err != nil && status.Code(err) != codes.Unimplemented {
				return err
			}
			var problem *Problem
			if p := reply.GetProblem(); p != nil {
				problem = &Problem{Cause: b.mask(p.GetCause()), Remedy: b.mask(p.GetRemedy())}
			}
			b.health.Store(&health{problem})
			return nil
		})
	})
	if last := b.health.Load(); last != nil && (err == nil || errors.Is(err, pool.ErrBusy)) {
		return last.problem, nil
	}
	return nil, err
}

// usable refuses a backend that has a problem.
func (b *backend) usable(ctx context.Context) error {
	problem, err := b.problem(ctx, false)
	if problem == nil {
		return err
	}
	message := fmt.Sprintf("backend %q can't work here: %s", b.ID, problem.Cause)
	if problem.Remedy != "" {
		message += "; " + problem.Remedy
	}
	return &Refusal{Code: sdk.CodeUnavailable, Message: message}
}

func (b *backend) mask(text string) string { return b.config.Secrets.Mask(text) }

// launch starts a worker and has it describe itself.
func (b *backend) launch(ctx context.Context) (*worker.Worker, error) {
	digests := sync.OnceValues(b.digests)
	go digests()
	var w *worker.Worker
	err := b.startStep(ctx, nil, "start", func(ctx context.Context) (err error) {
		w, err = worker.Start(ctx, b.spec())
		return err
	})
	if err != nil {
		return nil, err
	}
	var reply *protocol.DescribeResponse
	err = b.startStep(ctx, w, "describe itself", func(ctx context.Context) (err error) {
		owner := b.host.data.Owner
		reply, err = w.Describe(ctx, &protocol.DescribeRequest{
			Backend: b.ID, ConfigJson: b.Settings, ConfigDir: b.config.Dir, Access: string(b.Access), Network: b.Network != nil,
			Owner: &protocol.Owner{Installation: owner.Installation, Host: owner.Host, LocksDir: owner.LocksDir},
		})
		return err
	})
	if err == nil {
		err = b.freeze(reply)
	}
	if err != nil {
		w.Release()
		return nil, err
	}
	w.Digests = digests
	b.log.Debug("worker started", "pid", w.PID())
	return w, nil
}

func (b *backend) spec() worker.Spec {
	spec := worker.Spec{
		Command: b.Plugin.Command, Dir: b.config.Dir, Pins: b.Plugin.Pins, Attach: b.Plugin.Attach,
		RunDir: b.host.data.RunDir(), Log: b.log, Mask: b.mask,
	}
	if b.Plugin.Builtin {
		spec.Title, spec.Dir = "bulkhead-"+b.Plugin.Name, ""
		// The operator's variables may be for the Go runtime, which reads them as it starts.
		spec.MayBeRunning = len(b.Env)+len(b.PassEnv) == 0
	}
	for _, names := range [][]string{b.Plugin.PassEnv, b.PassEnv} {
		for _, name := range names {
			if value, ok := os.LookupEnv(name); ok {
				spec.Env = append(spec.Env, name+"="+value)
			}
		}
	}
	for _, variables := range []map[string]string{b.Plugin.Env, b.Env} {
		for name, value := range variables {
			spec.Env = append(spec.Env, name+"="+value)
		}
	}
	return spec
}

// freeze keeps the first descriptor, if it bears out the config, and holds every later one to it.
func (b *backend) freeze(reply *protocol.DescribeResponse) error {
	b.freezing.Lock()
	defer b.freezing.Unlock()
	if b.wire != nil && len(reply.GetDiagnostics()) == 0 {
		if proto.Equal(b.wire, reply.GetDescriptor_()) {
			return nil
		}
		return &Refusal{Code: sdk.CodeStartFailed, Message: fmt.Sprintf(
			"backend %q: a new worker of plugin %q described itself differently from the first; restart the host to accept that",
			b.ID, b.PluginName)}
	}
	descriptor, mistakes := b.confirm(reply)
	if len(mistakes) > 0 {
		mistakes.Sort()
		return sdk.RefusalFor(&Refusal{Code: sdk.CodeInvalidConfig, Message: mistakes.Error()}, mistakes)
	}
	b.host.guard.ReadOnly(reply.GetDescriptor_().GetHostPaths()...)
	b.wire = reply.GetDescriptor_()
	b.descriptor.Store(descriptor)
	return nil
}

func (b *backend) bind(ctx context.Context, w *worker.Worker, workspace string, plan *mounts.Plan) error {
	return b.startStep(ctx, w, "take the workspace", func(ctx context.Context) error {
		request := &protocol.BindRequest{Workspace: workspace, CacheDir: plan.CacheDir, Tools: len(b.Tools) > 0}
		for _, m := range plan.Mounts {
			request.Mounts = append(request.Mounts, &protocol.Mount{
				Path: m.Path, Source: m.Source, Writable: m.Writable, NoFollow: m.NoFollow, ReadOnly: m.ReadOnly, Hidden: m.Hidden,
			})
		}
		err := w.Attend(ctx, request, b.Network != nil)
		w.NoteHelpers()
		return err
	})
}

// startStep runs one step of a worker's start under the start-up deadline, and words its failure.
func (b *backend) startStep(ctx context.Context, w *worker.Worker, what string, do func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, b.StartTimeout)
	defer cancel()
	err := do(limited)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	refusal := &Refusal{Code: sdk.CodeStartFailed, Retryable: true}
	reason, cause := status.Convert(err).Message(), error(nil)
	switch {
	case limited.Err() != nil || status.Code(err) == codes.DeadlineExceeded:
		refusal.Code = sdk.CodeStartTimeout
		reason = fmt.Sprintf("it took more than %s; see its log, or raise start_timeout", units.FormatDuration(b.StartTimeout))
		if silent, ok := errors.AsType[*worker.NoHandshake](err); ok {
			reason += silent.LastWords
		}
	case w != nil && status.Code(err) == codes.Unavailable && w.Died():
		reason, cause = w.Fate(), errWorkerGone
	}
	refusal.Message = b.mask(fmt.Sprintf("backend %q: plugin %q failed to %s: %s", b.ID, b.PluginName, what, strings.TrimSpace(reason)))
	b.log.Warn("start failed", "error", refusal.Message)
	if cause != nil {
		return sdk.RefusalFor(refusal, cause)
	}
	return refusal
}

// errWorkerGone marks a step that failed because its worker had died, perhaps long before, so another may do.
var errWorkerGone = errors.New("the worker is gone")
