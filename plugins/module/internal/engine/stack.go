package engine

import (
	"cmp"
	"strings"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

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
		vm.noteDepth()
		assigned := flags&lib.MJS_PROP_ENUMERABLE != 0
		if key != lib.EJS_ATOM_stack || assigned || vm.rawStacks || !vm.isFrameList(Value{value}) {
			return lib.XJS_DefineProperty(tls, ctx, object, key, value, get, set, flags)
		}
		vm.rawStacks = true // The hook may run a getter that throws.
		frames := vm.hooks.Stack(Value{object}, vm.String(Value{value}), !vm.inErrorConstructor())
		vm.rawStacks = false
		vm.SetStack(Value{object}, frames)
		return 1
	}
	*at[lib.TJSClassExoticMethods](methods) = lib.TJSClassExoticMethods{Fdefine_own_property: callback(vm, define)}
	vm.stackAccessor = callback(vm, vm.accessStack)
	classes := sliceAt[lib.TJSClass](at[lib.TJSRuntime](vm.rt).Fclass_array, lib.EJS_CLASS_INIT_COUNT)
	classes[lib.EJS_CLASS_ERROR].Fexotic = methods
}

func (vm *VM) isFrameList(v Value) bool {
	text := vm.String(v)
	return v.isString() && (text == "" || strings.HasPrefix(text, "    at "))
}

func (vm *VM) inErrorConstructor() bool {
	frame := at[lib.TJSRuntime](vm.rt).Fcurrent_stack_frame
	if frame == 0 {
		return false
	}
	function := Value{at[lib.TJSStackFrame](frame).Fcur_func}
	return function.class() == lib.EJS_CLASS_C_FUNCTION && nativeCode(function) == nativeCode(vm.errorClass)
}

// SetStack gives an object a stack that ends in some text. As in Node, its first line is made from the object's name
// and message when it is first read, so that it shows what a constructor sets after calling super.
func (vm *VM) SetStack(object Value, frames string) {
	data := vm.alloc(int(unsafe.Sizeof(Value{})))
	text := vm.newString(frames)
	*at[Value](data) = text
	getter := Value{lib.XJS_NewCFunctionData(vm.tls, vm.ctx, vm.stackAccessor, 0, 0, 1, data)}
	const flags = lib.MJS_PROP_NO_EXOTIC | lib.MJS_PROP_HAS_GET | lib.MJS_PROP_HAS_SET | lib.MJS_PROP_HAS_ENUMERABLE |
		lib.MJS_PROP_HAS_CONFIGURABLE | lib.MJS_PROP_CONFIGURABLE
	if object.isObject() {
		vm.ignore(lib.XJS_DefineProperty(vm.tls, vm.ctx, object.raw, lib.EJS_ATOM_stack,
			Undefined().raw, getter.raw, getter.raw, flags))
	}
	vm.Free(getter)
	vm.Free(text)
	vm.heap.free(data)
}

// accessStack is both the getter and the setter of a stack, and replaces itself with a plain value.
func (vm *VM) accessStack(
	_ *libc.TLS, _ uintptr, this lib.TJSValue, argc int32, argv uintptr, _ int32, data uintptr,
) lib.TJSValue {
	var stack Value
	if argc > 0 {
		stack = vm.Dup(*at[Value](argv))
	} else {
		stack = vm.newString(vm.heading(Value{this}) + vm.String(*at[Value](data)))
	}
	const flags = lib.MJS_PROP_NO_EXOTIC | lib.MJS_PROP_CONFIGURABLE | lib.MJS_PROP_WRITABLE
	if (Value{this}).isObject() {
		vm.ignore(lib.XJS_DefinePropertyValue(vm.tls, vm.ctx, this, lib.EJS_ATOM_stack, vm.Dup(stack).raw, flags))
	}
	return stack.raw
}

func (vm *VM) heading(err Value) string {
	name, message := cmp.Or(vm.GetString(err, "name"), "Error"), vm.GetString(err, "message")
	if message == "" {
		return name
	}
	return name + ": " + message
}

// ignore drops the exception of a call that has failed.
func (vm *VM) ignore(status int32) {
	if status < 0 {
		vm.Discard(vm.caught())
	}
}
