// Package node runs a guest as Node would: it loads its modules, turns its event loop and gives it Node's library.
// That library is the JavaScript under js/, which calls Go through the functions of js/host.d.ts.
package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/compile"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/native"
	"github.com/bulkhead-run/bulkhead/plugins/module/internal/resolve"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Runtime runs guests one at a time, each from the same snapshot, which no guest has touched.
type Runtime struct {
	vm       *engine.VM
	compiler compile.Compiler
	catalog  *resolve.Catalog
	native   *native.Host
	// The functions that js/boot.js exports.
	main, preload, load, describe, toolNamespace engine.Value

	// wanted holds the library files that guests have loaded, and the snapshot does not yet hold.
	wanted   map[string]bool
	exec     *exec
	wentDeep bool
}

// New boots a runtime. Compiled code is kept in cacheDir, unless that is "".
func New(catalog *resolve.Catalog, cacheDir string) (*Runtime, error) {
	r := &Runtime{catalog: catalog, wanted: map[string]bool{}}
	var err error
	if r.vm, err = engine.New(engine.Hooks{Import: r.importDynamically, Stack: r.stack}); err != nil {
		return nil, err
	}
	r.compiler = compile.Compiler{VM: r.vm, Cache: &compile.Cache{Dir: cacheDir}}
	r.native = native.New(r.vm, catalog.Allows("node:fs") || catalog.Allows("node:fs/promises"))
	if err := r.vm.Run(r.boot); err != nil {
		defer r.vm.Close()
		return nil, fmt.Errorf("boot the runtime: %w", r.explain(err))
	}
	clear(r.wanted)
	return r, nil
}

func (r *Runtime) boot() error {
	host := r.vm.NewObject()
	for _, functions := range []map[string]engine.Func{
		r.loaderFunctions(), r.engineFunctions(), r.execFunctions(), r.native.Functions(),
	} {
		for name, function := range functions {
			r.vm.Define(host, name, r.vm.NewFunction(name, function))
		}
	}
	wrapper, err := r.library("boot.js")
	if err != nil {
		return err
	}
	exports := r.vm.NewObject()
	if _, err := r.vm.Call(wrapper, r.vm.Dup(exports), nil, nil, host); err != nil {
		return err
	}
	for name, function := range map[string]*engine.Value{
		"main": &r.main, "preload": &r.preload, "load": &r.load, "describe": &r.describe, "toolNamespace": &r.toolNamespace,
	} {
		if *function, err = r.vm.Get(exports, name); err != nil {
			return err
		}
	}
	if !r.vm.Snapshot() {
		return errors.New("its state is too large")
	}
	return nil
}

// explain puts an exception from the runtime's own JavaScript into words.
func (r *Runtime) explain(err error) error {
	if thrown, ok := errors.AsType[*engine.Exception](err); ok {
		return errors.New(r.vm.GetString(thrown.Value, "stack"))
	}
	if mistake, ok := errors.AsType[*engine.Error](err); ok {
		return fmt.Errorf("%s: %w", mistake.Place, err)
	}
	return err
}

// warm adds to the snapshot the library files that earlier guests used, so that later ones find them loaded. Loading
// one changes nothing that a guest can see, and asks nothing about any exec.
func (r *Runtime) warm() error {
	names := slices.Sorted(maps.Keys(r.wanted))
	defer clear(r.wanted)
	r.vm.Reset(0)
	return r.vm.Run(func() error {
		if _, err := r.vm.Call(r.preload, names); err != nil {
			return fmt.Errorf("load the library: %w", r.explain(err))
		}
		r.vm.Snapshot()
		return nil
	})
}

// Exec runs one guest.
func (r *Runtime) Exec(ctx context.Context, req *sdk.Request) (sdk.Result, error) {
	if len(r.wanted) > 0 {
		if err := r.warm(); err != nil {
			return sdk.Result{}, err
		}
	}
	if err := checkIntegers(req.Input); err != nil {
		fmt.Fprintf(req.Stderr, "RangeError: %v\n", err)
		return sdk.Result{ExitCode: 1}, nil
	}
	r.vm.Reset(req.Limits.Memory)
	r.exec = newExec(ctx, req, r.catalog)
	r.native.Begin(ctx, req)
	stopped := make(chan struct{})
	detach := context.AfterFunc(ctx, func() {
		r.vm.Stop(context.Canceled)
		close(stopped)
	})
	err := r.vm.Run(func() error {
		_, err := r.vm.Call(r.main) // It ends by exiting.
		return &brokenLoop{r.explain(err)}
	})
	if !detach() {
		<-stopped // Or it could stop the next guest.
	}
	result, err := r.exec.result(err)
	r.exec = nil
	r.native.End()
	r.wentDeep = r.vm.Release()
	return result, err
}

// WentDeep reports whether the last guest left the goroutine that ran it a large stack.
func (r *Runtime) WentDeep() bool { return r.wentDeep }

// Refresh readies the next exec's runtime, which that exec otherwise does itself.
func (r *Runtime) Refresh() { r.vm.Restore() }

// Trim gives back the memory that only speeds up the next exec.
func (r *Runtime) Trim() {
	r.compiler.Cache.Forget()
	r.vm.Trim()
}
