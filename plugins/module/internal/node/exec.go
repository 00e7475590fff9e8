package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/compile"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/resolve"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// entryName is the file that a request's source seems to be, in its working directory.
const entryName = "__exec__.mjs"

// exec is the state of one guest.
type exec struct {
	ctx   context.Context
	req   *sdk.Request
	entry string
	value []byte

	resolver *resolve.Resolver
	files    map[string]*file
	origins  map[string]*compile.Origin

	began time.Time
	// paused is the time spent loading the library, which timers don't count, so that it can't change their order.
	paused     time.Duration
	frameLimit int
}

func newExec(ctx context.Context, req *sdk.Request, catalog *resolve.Catalog) *exec {
	return &exec{
		ctx: ctx, req: req, entry: path.Join(req.Cwd, entryName),
		resolver: resolve.New(catalog, req.Files), files: map[string]*file{}, origins: map[string]*compile.Origin{},
		began: time.Now(), frameLimit: defaultFrameLimit,
	}
}

// environment returns the defaults and then the request's variables, so that the later of two with one name wins.
func (e *exec) environment() []string {
	return append([]string{
		"HOME=" + sdk.HomeDir, "TMPDIR=" + sdk.TempDir, "PWD=" + e.req.Cwd, "USER=guest", "LANG=C.UTF-8",
		"PATH=/usr/local/bin:/usr/bin:/bin",
	}, e.req.Env...)
}

func (e *exec) variable(name string) string {
	for _, entry := range e.req.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// exit is how every guest that is not stopped from outside ends.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit %d", int(e)) }

func (e *exec) result(end error) (sdk.Result, error) {
	code, exited := errors.AsType[exit](end)
	switch {
	case exited && code == 0:
		return sdk.Result{Value: e.value}, nil
	case exited:
		return sdk.Result{ExitCode: int(code)}, nil
	case errors.Is(end, engine.ErrOutOfMemory):
		return sdk.Result{Limit: sdk.LimitMemory}, nil
	case e.ctx.Err() != nil && errors.Is(end, context.Canceled):
		return sdk.Result{}, e.ctx.Err()
	}
	if _, ok := errors.AsType[*brokenLoop](end); ok {
		fmt.Fprintf(e.req.Stderr, "The event loop failed, perhaps because a built-in was replaced: %v\n", end)
		return sdk.Result{ExitCode: 1}, nil
	}
	return sdk.Result{}, end
}

// brokenLoop is an exception that escaped the runtime's own JavaScript.
type brokenLoop struct{ error }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// functions returns the part of the host object that is about the engine and the exec.
func (r *Runtime) functions() map[string]engine.Func {
	vm := r.vm
	return map[string]engine.Func{
		"library":      func(a engine.Args) (any, error) { return r.library(a.String(0)) },
		"libraryName":  func(a engine.Args) (any, error) { return path.Join(path.Dir(a.String(0)), a.String(1)), nil },
		"architecture": func(engine.Args) (any, error) { return strings.Replace(runtime.GOARCH, "amd64", "x64", 1), nil },
		"builtins":     func(engine.Args) (any, error) { return Builtins(), nil },
		"loadEntry":    r.loadEntry,
		"entryExports": func(engine.Args) (any, error) {
			return vm.Namespace(r.exec.files[""].module)
		},
		"resolve":  r.resolveForScript,
		"loadFile": r.loadForRequire,

		"runJobs": func(engine.Args) (any, error) { return nil, vm.RunJobs() },
		"takeRejection": func(engine.Args) (any, error) {
			promise, _ := vm.TakeRejection()
			return promise, nil
		},
		"classOf":      func(a engine.Args) (any, error) { return a.Value(0).Class(), nil },
		"internals":    func(a engine.Args) (any, error) { return vm.Internals(a.Value(0)), nil },
		"namedKeys":    func(a engine.Args) (any, error) { return vm.NamedKeys(a.Value(0), a.Bool(1)), nil },
		"heapUsed":     func(engine.Args) (any, error) { return vm.Used(), nil },
		"captureStack": r.captureStack,
		"frameLimit":   r.frameLimit,
		"callerText":   r.callerText,

		"uptime":      func(engine.Args) (any, error) { return milliseconds(time.Since(r.exec.began)), nil },
		"loopTime":    func(engine.Args) (any, error) { return milliseconds(time.Since(r.exec.began) - r.exec.paused), nil },
		"entry":       func(engine.Args) (any, error) { return r.exec.entry, nil },
		"env":         func(engine.Args) (any, error) { return r.exec.environment(), nil },
		"zone":        func(engine.Args) (any, error) { return r.exec.variable("TZ"), nil },
		"busyTime":    func(engine.Args) (any, error) { return milliseconds(time.Since(r.exec.began) - r.native.Waited()), nil },
		"memoryLimit": func(engine.Args) (any, error) { return r.exec.req.Limits.Memory, nil },
		"input": func(engine.Args) (any, error) {
			if r.exec.req.Input == nil {
				return nil, nil
			}
			return vm.ParseJSON(r.exec.req.Input, "input")
		},
		"plainJSON": func(a engine.Args) (any, error) {
			if text, ok := vm.PlainJSON(a.Value(0), a.String(1)); ok {
				return vm.DecodeUTF8(text), nil
			}
			return nil, nil
		},
		"setValue": func(a engine.Args) (any, error) {
			r.exec.value = bytes.Clone(a.Bytes(0))
			return nil, nil
		},
		"exit": func(a engine.Args) (any, error) {
			vm.Abort(exit(a.Int(0) & 0xff))
			return nil, nil
		},
	}
}
