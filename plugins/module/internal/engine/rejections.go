package engine

import (
	"runtime"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// rejections holds the promises that were rejected with no handler, oldest first.
type rejections struct {
	queue   []Value
	pending map[uintptr]bool
}

func (vm *VM) trackRejections() {
	track := func(_ *libc.TLS, _ uintptr, raw, _ lib.TJSValue, handled int32, _ uintptr) {
		promise, r := Value{raw}, &vm.rejections
		if handled != 0 {
			delete(r.pending, promise.pointer())
			// Most rejections are handled at once, and a loop of them must not pile up here.
			for last := len(r.queue) - 1; last >= 0 && !r.pending[r.queue[last].pointer()]; last-- {
				vm.Free(r.queue[last])
				r.queue = r.queue[:last]
			}
			return
		}
		if moduleBodyThrew() {
			return
		}
		if r.pending == nil {
			r.pending = map[uintptr]bool{}
		}
		r.pending[promise.pointer()] = true
		r.queue = append(r.queue, vm.Dup(promise))
	}
	lib.XJS_SetHostPromiseRejectionTracker(vm.tls, vm.rt, callback(vm, track), 0)
}

// moduleBodyThrew recognises the promise that the engine makes to run a module's body. The engine passes its error on
// to the importer but never marks it handled, and only the stack tells it from a guest's promise.
func moduleBodyThrew() bool {
	var callers [10]uintptr
	for _, pc := range callers[:runtime.Callers(3, callers[:])] {
		switch name := runtime.FuncForPC(pc - 1).Name(); {
		case strings.HasSuffix(name, "._async_func_resume"):
			return false
		case strings.HasSuffix(name, "._js_execute_sync_module"):
			return true
		}
	}
	return false
}

// TakeRejection returns the oldest rejected promise that still has no handler, or undefined.
func (vm *VM) TakeRejection() (promise Value) {
	r := &vm.rejections
	for len(r.queue) > 0 {
		promise, r.queue = r.queue[0], r.queue[1:]
		if r.pending[promise.pointer()] {
			delete(r.pending, promise.pointer())
			return promise
		}
		vm.Free(promise)
	}
	return Undefined()
}
