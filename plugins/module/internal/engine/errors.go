package engine

import (
	"errors"
	"strings"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// Exception is a value that JavaScript threw. Returning it from a [Func] throws it on.
type Exception struct{ Value Value }

func (*Exception) Error() string { return "uncaught JavaScript exception" }

// Kind is a class of error.
type Kind int

// The classes of error.
const (
	PlainError Kind = iota
	TypeError
	RangeError
	SyntaxError
)

// Error is an error that Go throws. Any other Go error is thrown as a plain Error with its text.
type Error struct {
	Kind    Kind
	Message string
	// Place is the file, line and column to put first in the stack, if the error is about a source.
	Place string
	// Properties holds names and values in turn, such as "code" and "ENOENT".
	Properties []any
}

func (e *Error) Error() string { return e.Message }

// Coded returns an error with one of Node's codes.
func Coded(kind Kind, code, message string) *Error {
	return &Error{Kind: kind, Message: message, Properties: []any{"code", code}}
}

// Discard frees what an error holds, if it is an exception.
func (vm *VM) Discard(err error) {
	if thrown, ok := errors.AsType[*Exception](err); ok {
		vm.Free(thrown.Value)
	}
}

func (vm *VM) check(result lib.TJSValue) (Value, error) {
	if result.Ftag == lib.EJS_TAG_EXCEPTION {
		return Undefined(), vm.caught()
	}
	return Value{result}, nil
}

func (vm *VM) caught() error { return &Exception{Value{lib.XJS_GetException(vm.tls, vm.ctx)}} }

func (vm *VM) throw(err error) lib.TJSValue {
	return lib.XJS_Throw(vm.tls, vm.ctx, vm.newError(err).raw)
}

func (vm *VM) newError(err error) Value {
	if thrown, ok := errors.AsType[*Exception](err); ok {
		return thrown.Value
	}
	described, ok := errors.AsType[*Error](err)
	if !ok {
		described = &Error{Message: err.Error()}
	}
	v := vm.bareError(described.Kind)
	vm.DefineHidden(v, "message", described.Message)
	for i := 0; i+1 < len(described.Properties); i += 2 {
		vm.Define(v, described.Properties[i].(string), described.Properties[i+1])
	}
	frames := vm.Frames()
	if described.Place != "" {
		frames = "    at " + described.Place + "\n" + frames
	}
	vm.DefineHidden(v, "stack", vm.hooks.Stack(v, frames, false))
	return v
}

func (vm *VM) bareError(kind Kind) Value {
	if kind == PlainError {
		return Value{lib.XJS_NewError(vm.tls, vm.ctx)}
	}
	index := [...]int{TypeError: lib.EJS_TYPE_ERROR, RangeError: lib.EJS_RANGE_ERROR, SyntaxError: lib.EJS_SYNTAX_ERROR}
	prototype := at[lib.TJSContext](vm.ctx).Fnative_error_proto[index[kind]]
	return Value{lib.XJS_NewObjectProtoClass(vm.tls, vm.ctx, prototype, lib.EJS_CLASS_ERROR)}
}

// Frames lists the calls under way, as the engine writes them.
func (vm *VM) Frames() string {
	was := vm.rawStacks
	vm.rawStacks = true
	// The engine offers no other way to ask than making an error.
	probe := Value{lib.XJS_CallConstructor(vm.tls, vm.ctx, vm.errorClass.raw, 0, 0)}
	vm.rawStacks = was
	if !probe.isObject() { // There was no depth left for the call.
		vm.Discard(vm.caught())
		return ""
	}
	frames := vm.GetString(probe, "stack")
	vm.Free(probe)
	return frames
}

// hookErrors intercepts the engine as it gives an error its stack, by making errors exotic objects.
func (vm *VM) hookErrors() {
	methods := vm.alloc(int(unsafe.Sizeof(lib.TJSClassExoticMethods{})))
	define := func(tls *libc.TLS, ctx uintptr, object lib.TJSValue, key lib.TJSAtom, value, get, set lib.TJSValue,
		flags int32,
	) int32 {
		flags |= lib.MJS_PROP_NO_EXOTIC
		if key != lib.EJS_ATOM_stack || vm.rawStacks || !vm.isFrameList(Value{value}) {
			return lib.XJS_DefineProperty(tls, ctx, object, key, value, get, set, flags)
		}
		vm.rawStacks = true // The hook may run a getter that throws.
		stack := vm.newString(vm.hooks.Stack(Value{object}, vm.String(Value{value}), !vm.inErrorConstructor()))
		vm.rawStacks = false
		result := lib.XJS_DefineProperty(tls, ctx, object, key, stack.raw, get, set, flags)
		vm.Free(stack)
		return result
	}
	*at[lib.TJSClassExoticMethods](methods) = lib.TJSClassExoticMethods{Fdefine_own_property: callback(vm, define)}
	classes := sliceAt[lib.TJSClass](at[lib.TJSRuntime](vm.rt).Fclass_array, lib.EJS_CLASS_INIT_COUNT)
	classes[lib.EJS_CLASS_ERROR].Fexotic = methods
}

func (vm *VM) isFrameList(v Value) bool {
	text := vm.String(v)
	return v.IsString() && (text == "" || strings.HasPrefix(text, "    at "))
}

func (vm *VM) inErrorConstructor() bool {
	frame := at[lib.TJSRuntime](vm.rt).Fcurrent_stack_frame
	if frame == 0 {
		return false
	}
	function := Value{at[lib.TJSStackFrame](frame).Fcur_func}
	return function.class() == lib.EJS_CLASS_C_FUNCTION && nativeCode(function) == nativeCode(vm.errorClass)
}
