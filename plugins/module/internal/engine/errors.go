package engine

import (
	"errors"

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
	vm.SetStack(v, vm.hooks.Stack(v, frames, false))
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
