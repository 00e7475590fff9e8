package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/host/internal/egress"
	"github.com/bulkhead-run/bulkhead/host/internal/pool"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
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
	return sdk.Refuse(sdk.CodeUnavailable, "%s", message)
}

func (b *backend) mask(text string) string { return b.config.Secrets.Mask(text) }
