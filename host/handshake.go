package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/bulkhead-run/bulkhead/host/internal/mounts"
	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// launch starts a worker and has it describe itself.
func (b *backend) launch(ctx context.Context) (*worker.Worker, error) {
	done, err := b.host.launches.await(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	digests := sync.OnceValues(b.digests)
	go digests()
	var w *worker.Worker
	err = b.startStep(ctx, nil, "start", func(ctx context.Context) (err error) {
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
		return sdk.Refuse(sdk.CodeStartFailed,
			"backend %q: a new worker of plugin %q described itself differently from the first; restart the host to accept that",
			b.ID, b.PluginName)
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

// launchTurns lets one worker start for every two processors. Starting is all computation, so a burst of launches would
// otherwise take them all from the execs that are running, and from the ending of runaways.
type launchTurns chan struct{}

func newLaunchTurns() launchTurns { return make(launchTurns, max(1, runtime.GOMAXPROCS(0)/2)) }

// longestTurn keeps a plugin that starts slowly, or waits for something, from holding up the others.
const longestTurn = 250 * time.Millisecond

func (turns launchTurns) await(ctx context.Context) (done func(), err error) {
	select {
	case turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	done = sync.OnceFunc(func() { <-turns })
	time.AfterFunc(longestTurn, done)
	return done, nil
}
