package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/bulkhead-run/bulkhead/host/internal/pool"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/proc"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Observation is how one request ended: with a Result or a Refusal. A repeat of an id that has run gives none.
type Observation struct {
	// Token is empty for a request that came by no [Scope].
	Token   string
	Result  *Result
	Refusal *Refusal
	// Wait is how long it took to get its workspace, a worker and all else that execs queue for. Approval is not part of it.
	Wait time.Duration
}

// Observe has every request from now on reported, in place of to any earlier observer. The function must not block.
func (h *Host) Observe(observe func(Observation)) { h.observer.Store(&observe) }

// Stats are how a host stands.
type Stats struct {
	Backends []BackendStats
	// Tokens maps each token's name to the backends that it may use.
	Tokens                    map[string][]string
	MemoryReserved, MaxMemory int64
	// FreeSpace is that of the data directory's disk, and MinFree what must be left of it.
	FreeSpace, MinFree int64
}

// BackendStats count from when a backend's workers were last replaced by a reload.
type BackendStats struct {
	ID string
	pool.Stats
}

// Stats starts nothing.
func (h *Host) Stats() Stats {
	g := h.current.Load()
	stats := Stats{Tokens: map[string][]string{}, MinFree: g.config.Storage.MinFree}
	stats.MemoryReserved, stats.MaxMemory = h.memory.State()
	stats.FreeSpace, _ = proc.FreeSpace(h.data.Path) // Zero is as alarming as it should be.
	for _, b := range g.backends {
		if !b.Enabled {
			continue
		}
		stats.Backends = append(stats.Backends, BackendStats{b.ID, b.pool.Stats()})
		for _, scope := range *h.scopes.Load() {
			if scope.mayUse(b) && len(scope.token.Load().Workspaces) > 0 {
				stats.Tokens[scope.name] = append(stats.Tokens[scope.name], b.ID)
			}
		}
	}
	return stats
}

// Ready returns why the host should be sent no work: it is stopping, its disk is full, or its default backend can't start.
func (h *Host) Ready(ctx context.Context) error {
	return h.call(ctx, nil, func(ctx context.Context, g *generation) error {
		if h.draining.Load() {
			return errDraining
		}
		floor := g.config.Storage.MinFree
		if free, err := proc.FreeSpace(h.data.Path); err != nil || free <= floor {
			return sdk.RefuseForNow(sdk.CodeDiskFull,
				"the data directory has gone, or its disk has no more than %s free", units.FormatSize(floor))
		}
		return g.backends[0].usable(ctx)
	})
}

// startSpan joins the trace in ctx. Outside of any, it goes by OpenTelemetry's global provider.
func startSpan(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	provider := otel.GetTracerProvider()
	if parent := trace.SpanFromContext(ctx); parent.IsRecording() {
		provider = parent.TracerProvider()
	}
	return provider.Tracer("github.com/bulkhead-run/bulkhead/host").Start(ctx, name, options...)
}

// step runs one step of the path, with a span of its own if the exec has one.
func (e *Execution) step(name string, do func() error) error {
	if e.span.IsRecording() {
		_, span := startSpan(e.ctx, name)
		defer span.End()
	}
	return do()
}

// report ends the span and tells the observer. Neither hears of the source, the input or the output.
func (e *Execution) report(refused error) {
	o := Observation{Token: e.token(), Result: e.result, Wait: e.waited}
	if refused != nil {
		var ok bool
		if o.Refusal, ok = errors.AsType[*Refusal](refused); !ok {
			o.Refusal = &Refusal{Code: sdk.CodeInvalidRequest, Message: refused.Error()}
		}
	}
	if e.span.IsRecording() {
		e.describeSpan(o)
	}
	e.span.End()
	if observe := e.host.observer.Load(); observe != nil && e.first == nil {
		(*observe)(o)
	}
}

func (e *Execution) describeSpan(o Observation) {
	set := func(pairs ...string) {
		for pair := range slices.Chunk(pairs, 2) {
			if pair[1] != "" {
				e.span.SetAttributes(attribute.String("bulkhead."+pair[0], pair[1]))
			}
		}
	}
	if o.Refusal != nil {
		set("token", o.Token, "refusal", string(o.Refusal.Code))
		e.span.SetStatus(codes.Error, "refused: "+string(o.Refusal.Code))
		return
	}
	r := o.Result
	set("token", o.Token, "exec", r.ID, "workspace", e.entry.Workspace, "backend", r.Backend, "status", string(r.Status), "limit", string(r.Limit))
	e.span.SetAttributes(attribute.Bool("bulkhead.repeated", e.first != nil),
		attribute.Float64("bulkhead.cpu_seconds", r.Usage.CPU.Seconds()), attribute.Int64("bulkhead.peak_memory_bytes", r.Usage.PeakMemory))
	if r.ExitCode != nil {
		e.span.SetAttributes(attribute.Int("bulkhead.exit_code", *r.ExitCode))
	}
	if r.Status == Killed || r.Status == Lost {
		e.span.SetStatus(codes.Error, string(r.Status))
	}
}
