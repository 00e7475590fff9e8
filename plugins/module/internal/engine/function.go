package engine

import (
	"math"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// Func is a Go function that JavaScript can call. Its result is converted as [VM.From] does, and its error is thrown.
type Func func(args Args) (any, error)

// Args are the arguments of a call. Reading one runs no JavaScript: a missing one, or one of the wrong type, reads as
// the zero value.
type Args struct {
	vm     *VM
	values []Value
}

// Value borrows an argument.
func (a Args) Value(i int) Value {
	if i >= len(a.values) {
		return Undefined()
	}
	return a.values[i]
}

// String copies a string.
func (a Args) String(i int) string { return a.vm.String(a.Value(i)) }

// Bytes borrows the content of a buffer or view, or of a string as UTF-8.
func (a Args) Bytes(i int) []byte {
	if v := a.Value(i); v.isString() {
		return a.vm.Text(v).UTF8()
	}
	return a.vm.Bytes(a.Value(i))
}

// Int reads a number without its fraction.
func (a Args) Int(i int) int64 {
	n := a.Value(i).Float()
	if math.IsNaN(n) {
		return 0
	}
	return int64(min(max(n, -1<<53), 1<<53))
}

// Bool reads whether a value is truthy.
func (a Args) Bool(i int) bool { return lib.XJS_ToBool(a.vm.tls, a.vm.ctx, a.Value(i).raw) > 0 }

// NewFunction makes a function. The VM holds it for good, so this is for setting up the snapshot.
func (vm *VM) NewFunction(name string, function Func) Value {
	entry := callback(vm, func(_ *libc.TLS, _ uintptr, _ lib.TJSValue, argc int32, argv uintptr) lib.TJSValue {
		result, err := function(Args{vm, sliceAt[Value](argv, int(argc))})
		vm.Poll()
		if err != nil {
			return vm.throw(err)
		}
		return vm.From(result).raw
	})
	cName := cString(vm, name)
	v := lib.XJS_NewCFunction2(vm.tls, vm.ctx, entry, cName, 0, lib.EJS_CFUNC_generic, 0)
	vm.heap.free(cName)
	return Value{v}
}
