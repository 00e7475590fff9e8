package node

import (
	"bytes"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// reading makes a function that takes nothing and can't fail.
func reading[T any](read func() T) engine.Func {
	return func(engine.Args) (any, error) { return read(), nil }
}

// loaderFunctions returns the part of the host object that loads code.
func (r *Runtime) loaderFunctions() map[string]engine.Func {
	return map[string]engine.Func{
		"library":      func(a engine.Args) (any, error) { return r.library(a.String(0)) },
		"libraryName":  func(a engine.Args) (any, error) { return path.Join(path.Dir(a.String(0)), a.String(1)), nil },
		"builtins":     reading(Builtins),
		"loadEntry":    r.loadEntry,
		"entryExports": func(engine.Args) (any, error) { return r.vm.Namespace(r.exec.files[""].module) },
		"resolve":      r.resolveForScript,
		"loadFile":     r.loadForRequire,
	}
}

// engineFunctions returns the part that sees what JavaScript can't.
func (r *Runtime) engineFunctions() map[string]engine.Func {
	vm := r.vm
	return map[string]engine.Func{
		"runJobs":       func(engine.Args) (any, error) { return nil, vm.RunJobs() },
		"takeRejection": reading(vm.TakeRejection),
		"classOf":       func(a engine.Args) (any, error) { return a.Value(0).Class(), nil },
		"internals":     func(a engine.Args) (any, error) { return vm.Internals(a.Value(0)), nil },
		"namedKeys":     func(a engine.Args) (any, error) { return vm.NamedKeys(a.Value(0), a.Bool(1)), nil },
		"heapUsed":      reading(vm.Used),
		"architecture":  reading(func() string { return strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }),
		"captureStack":  r.captureStack,
		"frameLimit":    r.frameLimit,
		"callerText":    r.callerText,
		"plainJSON": func(a engine.Args) (any, error) {
			if text, ok := vm.PlainJSON(a.Value(0), a.String(1)); ok {
				return vm.DecodeUTF8(text), nil
			}
			return nil, nil
		},
	}
}

// execFunctions returns the part that is about the request and its result.
func (r *Runtime) execFunctions() map[string]engine.Func {
	elapsedLess := func(d time.Duration) float64 { return (time.Since(r.exec.began) - d).Seconds() * 1000 }
	return map[string]engine.Func{
		"uptime":      reading(func() float64 { return elapsedLess(0) }),
		"loopTime":    reading(func() float64 { return elapsedLess(r.exec.paused) }),
		"busyTime":    reading(func() float64 { return elapsedLess(r.native.Waited()) }),
		"entry":       reading(func() string { return r.exec.entry }),
		"env":         reading(func() []string { return r.exec.environment() }),
		"zone":        reading(func() string { return r.exec.variable("TZ") }),
		"memoryLimit": reading(func() int64 { return r.exec.req.Limits.Memory }),
		"input": func(engine.Args) (any, error) {
			if r.exec.req.Input == nil {
				return nil, nil
			}
			return r.vm.ParseJSON(r.exec.req.Input, "input")
		},
		"setValue": func(a engine.Args) (any, error) {
			r.exec.value = bytes.Clone(a.Bytes(0))
			return nil, nil
		},
		"exit": func(a engine.Args) (any, error) {
			r.vm.Abort(exit(a.Int(0) & 0xff))
			return nil, nil
		},
	}
}
