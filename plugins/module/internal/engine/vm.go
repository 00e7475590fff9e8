// Package engine drives QuickJS. It is the only package that knows the engine's C interface and memory layout.
//
// A [VM] keeps all of the engine's state in a heap of its own. A fresh runtime is therefore a copy of a snapshot of
// that heap, and a used one is never taken apart: it is overwritten. For the same reason a guest is stopped by
// unwinding Go's stack, which no catch or finally can see.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// ErrOutOfMemory ends a run that went over its memory limit.
var ErrOutOfMemory = errors.New("out of memory")

const (
	// maxDepth is about the depth of calls that Node allows.
	maxDepth = 11_000
	// deep is the depth of calls past which the stacks are worth giving back at once.
	deep = 1000
	// frameCost is what one call takes of Go's stack and the engine's, with room for the stack to be copied as it grows.
	frameCost = 16 << 10
	// firstCollection is how much a guest allocates before cycles are first looked for. Most never get there.
	firstCollection = 8 << 20
)

// Hooks are how the engine asks its owner.
type Hooks struct {
	// Import answers a dynamic import with a module whose own imports are all bound.
	Import func(referrer, specifier string) (Module, error)
	// Stack is given each new error with the engine's list of its frames, and returns them as they should be shown.
	// Raised says that the engine made the error, rather than a constructor.
	Stack func(err Value, frames string, raised bool) string
}

// VM is one JavaScript runtime. Only Stop may be called from another goroutine.
type VM struct {
	hooks   Hooks
	tls     *libc.TLS
	heap    heap
	rt, ctx uintptr
	// callbacks keeps alive the closures whose addresses the engine holds.
	callbacks []any
	stop      atomic.Pointer[error]

	// pristine says that the heap is the snapshot.
	pristine      bool
	errorClass    Value
	stackAccessor uintptr
	// wentDeep says that the run was seen far down its stack.
	wentDeep bool
	// rawStacks keeps the stack hook from running inside itself.
	rawStacks  bool
	modules    moduleState
	rejections rejections
}

// unwind is the panic that abandons a run.
type unwind struct{ cause error }

// New returns a VM with the language's own globals and nothing else.
func New(hooks Hooks) (*VM, error) {
	vm := &VM{hooks: hooks, tls: libc.NewTLS()}
	if err := vm.heap.open(); err != nil {
		return nil, err
	}
	useUTC(vm.tls)
	err := vm.Run(func() error {
		vm.rt = lib.XJS_NewRuntime2(vm.tls, vm.allocator(), 0)
		lib.XJS_SetGCThreshold(vm.tls, vm.rt, firstCollection)
		vm.hookErrors()
		vm.ctx = lib.XJS_NewContext(vm.tls, vm.rt)
		lib.XJS_SetInterruptHandler(vm.tls, vm.rt, callback(vm, func(*libc.TLS, uintptr, uintptr) int32 {
			vm.noteDepth()
			vm.Poll()
			return 0
		}), 0)
		// The engine's own limits, such as the depth of calls, are range errors in Node.
		prototypes := &at[lib.TJSContext](vm.ctx).Fnative_error_proto
		prototypes[lib.EJS_INTERNAL_ERROR] = vm.Dup(Value{prototypes[lib.EJS_RANGE_ERROR]}).raw
		vm.hookModules()
		vm.trackRejections()
		var err error
		vm.errorClass, err = vm.Get(Value{at[lib.TJSContext](vm.ctx).Fglobal_obj}, "Error")
		return err
	})
	return vm, err
}

// Run calls body, which may use the VM. If it is stopped or runs out of memory, Run returns the cause, and the VM must
// be reset before any further use.
func (vm *VM) Run(body func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch r := recover().(type) {
		case nil:
		case unwind:
			err = r.cause
		default:
			err = fmt.Errorf("the JavaScript engine broke: %v\n%s", r, debug.Stack())
		}
	}()
	return body()
}

// Stop makes the current run end with cause as soon as the engine next polls.
func (vm *VM) Stop(cause error) { vm.stop.CompareAndSwap(nil, &cause) }

// Abort ends the current run at once. It does not return.
func (vm *VM) Abort(cause error) { panic(unwind{cause}) }

// Poll aborts the run if Stop was called. Long work in Go calls it between steps.
func (vm *VM) Poll() {
	if cause := vm.stop.Load(); cause != nil {
		vm.Abort(*cause)
	}
}

// Snapshot makes the present state the one that Reset returns to, unless it is too large to be one.
func (vm *VM) Snapshot() bool { return vm.heap.snapshot() }

// Restore does the costly part of the next Reset ahead of time.
func (vm *VM) Restore() {
	if !vm.pristine {
		vm.heap.restore()
		vm.pristine = true
	}
}

// Reset returns to the snapshot, with a memory limit in bytes, or none if that is zero. Values that were held when the
// snapshot was taken are valid again, and no others.
func (vm *VM) Reset(memoryLimit int64) {
	vm.Restore()
	vm.pristine, vm.heap.limit = false, uintptr(cmp.Or(memoryLimit, math.MaxInt64))
	vm.stop.Store(nil)
	vm.modules.reset()
	vm.rejections, vm.rawStacks = rejections{}, false
	at[lib.TJSContext](vm.ctx).Frandom_state = rand.Uint64() | 1
	depth := int64(maxDepth)
	if memoryLimit > 0 {
		depth = min(depth, max(memoryLimit/frameCost, 500))
	}
	lib.XJS_SetMaxStackSize(vm.tls, vm.rt, lib.Tsize_t(depth))
}

func (vm *VM) noteDepth() { vm.wentDeep = vm.wentDeep || vm.tls.StackSlots() > deep }

// Release gives back what the last run took beyond the memory that every run reuses. It reports whether the run went
// deep enough to leave its goroutine a large stack.
func (vm *VM) Release() (wentDeep bool) {
	vm.heap.releaseOverflow()
	if wentDeep, vm.wentDeep = vm.wentDeep, false; wentDeep {
		vm.releaseFrames()
	}
	return wentDeep
}

// Trim gives back all memory but the snapshot.
func (vm *VM) Trim() {
	vm.heap.trim()
	vm.pristine = false
	vm.releaseFrames()
}

func (vm *VM) releaseFrames() {
	vm.tls.Close()
	vm.tls = libc.NewTLS()
	discardSparePages(vm.tls)
}

// Close frees the VM.
func (vm *VM) Close() {
	vm.heap.close()
	vm.tls.Close()
}

// RunJobs runs promise reactions until none is left, or one throws.
func (vm *VM) RunJobs() error {
	for lib.XJS_IsJobPending(vm.tls, vm.rt) != 0 {
		vm.Poll()
		if lib.XJS_ExecutePendingJob(vm.tls, vm.rt, 0) < 0 {
			return vm.caught()
		}
	}
	return nil
}

// at views the engine's memory, which Go's collector neither moves nor scans.
func at[T any](address uintptr) *T { return (*T)(unsafe.Add(nil, address)) }

func sliceAt[T any](address uintptr, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice(at[T](address), n)
}

// callback returns a function as the engine calls it: the address of its closure.
func callback[F any](vm *VM, function F) uintptr {
	vm.callbacks = append(vm.callbacks, function)
	return *(*uintptr)(unsafe.Pointer(&function))
}
