package engine

import (
	"math"
	"unsafe"

	lib "modernc.org/libquickjs"
)

// Value is a JavaScript value. One that a method returns belongs to the caller, who frees it or hands it on. One that
// a method takes is only borrowed, unless the method says that it consumes it.
type Value struct{ raw lib.TJSValue }

// Undefined returns JavaScript's undefined.
func Undefined() Value { return tagged(lib.EJS_TAG_UNDEFINED, 0) }

func tagged(tag int64, payload uint64) Value {
	return Value{lib.TJSValue{Fu: lib.TJSValueUnion{Fuint641: payload}, Ftag: tag}}
}

func number(n float64) Value {
	if small := int32(n); float64(small) == n && (n != 0 || !math.Signbit(n)) {
		return tagged(lib.EJS_TAG_INT, uint64(uint32(small)))
	}
	return tagged(lib.EJS_TAG_FLOAT64, math.Float64bits(n))
}

func (v Value) pointer() uintptr { return uintptr(v.raw.Fu.Fuint641) }

// IsNullish reports whether the value is null or undefined.
func (v Value) IsNullish() bool {
	return v.raw.Ftag == lib.EJS_TAG_UNDEFINED || v.raw.Ftag == lib.EJS_TAG_NULL
}

// isString reports whether the value is a primitive string.
func (v Value) isString() bool {
	return v.raw.Ftag == lib.EJS_TAG_STRING || v.raw.Ftag == lib.EJS_TAG_STRING_ROPE
}

// IsTrue reports whether the value is the boolean true.
func (v Value) IsTrue() bool { return v.raw.Ftag == lib.EJS_TAG_BOOL && int32(v.raw.Fu.Fuint641) != 0 }

func (v Value) isObject() bool { return v.raw.Ftag == lib.EJS_TAG_OBJECT }

// Float returns a number's value, and NaN for anything else. It runs no JavaScript.
func (v Value) Float() float64 {
	switch v.raw.Ftag {
	case lib.EJS_TAG_INT:
		return float64(int32(v.raw.Fu.Fuint641))
	case lib.EJS_TAG_FLOAT64:
		return math.Float64frombits(v.raw.Fu.Fuint641)
	default:
		return math.NaN()
	}
}

// Dup returns another reference to a value.
func (vm *VM) Dup(v Value) Value { return Value{lib.XDupValue(vm.tls, vm.ctx, v.raw)} }

// Free gives up a reference.
func (vm *VM) Free(v Value) { lib.XFreeValue(vm.tls, vm.ctx, v.raw) }

// Get reads a property.
func (vm *VM) Get(object Value, name string) (Value, error) {
	key := vm.atom(name)
	result := lib.XGetProperty(vm.tls, vm.ctx, object.raw, key)
	vm.freeAtom(key)
	return vm.check(result)
}

// GetString reads a property, and returns "" unless it is a string.
func (vm *VM) GetString(object Value, name string) string {
	v, err := vm.Get(object, name)
	if err != nil {
		vm.Discard(err)
		return ""
	}
	text := vm.String(v)
	vm.Free(v)
	return text
}

// Define gives an object an ordinary property, converting the value as [VM.From] does.
func (vm *VM) Define(object Value, name string, value any) {
	vm.define(object, name, value, lib.MJS_PROP_C_W_E)
}

// DefineHidden is Define for a property that is not enumerable.
func (vm *VM) DefineHidden(object Value, name string, value any) {
	vm.define(object, name, value, lib.MJS_PROP_CONFIGURABLE|lib.MJS_PROP_WRITABLE)
}

func (vm *VM) define(object Value, name string, value any, flags int32) {
	key := vm.atom(name)
	lib.XJS_DefinePropertyValue(vm.tls, vm.ctx, object.raw, key, vm.From(value).raw, flags)
	vm.freeAtom(key)
}

func (vm *VM) atom(name string) lib.TJSAtom {
	text := vm.newString(name)
	key := lib.XJS_ValueToAtom(vm.tls, vm.ctx, text.raw)
	vm.Free(text)
	return key
}

func (vm *VM) freeAtom(key lib.TJSAtom) { lib.XJS_FreeAtom(vm.tls, vm.ctx, key) }

func (vm *VM) atomString(key lib.TJSAtom) string {
	v := Value{lib.XJS_AtomToString(vm.tls, vm.ctx, key)}
	text := vm.String(v)
	vm.Free(v)
	return text
}

// Call calls a function with arguments that are converted as [VM.From] does.
func (vm *VM) Call(function Value, args ...any) (Value, error) {
	size := len(args) * int(unsafe.Sizeof(Value{}))
	argv := vm.alloc(size)
	values := sliceAt[Value](argv, len(args))
	for i, arg := range args {
		values[i] = vm.From(arg)
	}
	result := lib.XJS_Call(vm.tls, vm.ctx, function.raw, Undefined().raw, int32(len(args)), argv)
	for _, v := range values {
		vm.Free(v)
	}
	vm.heap.free(argv)
	return vm.check(result)
}

// ParseJSON is JSON.parse.
func (vm *VM) ParseJSON(text []byte, name string) (Value, error) {
	source, file := cString(vm, text), cString(vm, name)
	result := lib.XJS_ParseJSON(vm.tls, vm.ctx, source, lib.Tsize_t(len(text)), file)
	vm.heap.free(source)
	vm.heap.free(file)
	return vm.check(result)
}

// NewObject returns an empty plain object.
func (vm *VM) NewObject() Value { return Value{lib.XJS_NewObject(vm.tls, vm.ctx)} }

// From converts a Go value. It consumes a Value, copies a []byte into an ArrayBuffer, and makes an Error of an error.
func (vm *VM) From(value any) Value {
	switch v := value.(type) {
	case nil:
		return Undefined()
	case Value:
		return v
	case bool:
		if v {
			return tagged(lib.EJS_TAG_BOOL, 1)
		}
		return tagged(lib.EJS_TAG_BOOL, 0)
	case int:
		return number(float64(v))
	case int64:
		return number(float64(v))
	case float64:
		return number(v)
	case string:
		return vm.newString(v)
	case []byte:
		buffer, bytes := vm.NewBuffer(len(v))
		copy(bytes, v)
		return buffer
	case []string:
		return newArray(vm, v)
	case []any:
		return newArray(vm, v)
	case error:
		return vm.newError(v)
	default:
		panic("no JavaScript value for this Go type")
	}
}

func newArray[T any](vm *VM, items []T) Value {
	array := lib.XJS_NewArray(vm.tls, vm.ctx)
	for i, item := range items {
		lib.XJS_DefinePropertyValueUint32(vm.tls, vm.ctx, array, uint32(i), vm.From(item).raw, lib.MJS_PROP_C_W_E)
	}
	return Value{array}
}
