package engine

import (
	"unsafe"

	lib "modernc.org/libquickjs"
)

func (v Value) class() int {
	if !v.isObject() {
		return 0
	}
	return int(at[lib.TJSObject](v.pointer()).Fclass_id)
}

// Class names what an object really is, whatever its prototype or tag claim. It is "" for a primitive.
func (v Value) Class() string {
	class := v.class()
	switch {
	case class == 0:
		return ""
	case class >= lib.EJS_CLASS_UINT8C_ARRAY && class < lib.EJS_CLASS_DATAVIEW:
		return "TypedArray"
	case class < len(classNames) && classNames[class] != "":
		return classNames[class]
	default:
		return "Object"
	}
}

var classNames = [...]string{
	lib.EJS_CLASS_ARRAY:                    "Array",
	lib.EJS_CLASS_ERROR:                    "Error",
	lib.EJS_CLASS_NUMBER:                   "Number",
	lib.EJS_CLASS_STRING:                   "String",
	lib.EJS_CLASS_BOOLEAN:                  "Boolean",
	lib.EJS_CLASS_SYMBOL:                   "Symbol",
	lib.EJS_CLASS_BIG_INT:                  "BigInt",
	lib.EJS_CLASS_ARGUMENTS:                "Arguments",
	lib.EJS_CLASS_MAPPED_ARGUMENTS:         "Arguments",
	lib.EJS_CLASS_DATE:                     "Date",
	lib.EJS_CLASS_MODULE_NS:                "Module",
	lib.EJS_CLASS_C_FUNCTION:               "Function",
	lib.EJS_CLASS_C_FUNCTION_DATA:          "Function",
	lib.EJS_CLASS_BYTECODE_FUNCTION:        "Function",
	lib.EJS_CLASS_BOUND_FUNCTION:           "Function",
	lib.EJS_CLASS_PROMISE_RESOLVE_FUNCTION: "Function",
	lib.EJS_CLASS_PROMISE_REJECT_FUNCTION:  "Function",
	lib.EJS_CLASS_GENERATOR_FUNCTION:       "GeneratorFunction",
	lib.EJS_CLASS_ASYNC_FUNCTION:           "AsyncFunction",
	lib.EJS_CLASS_ASYNC_GENERATOR_FUNCTION: "AsyncGeneratorFunction",
	lib.EJS_CLASS_GENERATOR:                "Generator",
	lib.EJS_CLASS_ASYNC_GENERATOR:          "AsyncGenerator",
	lib.EJS_CLASS_REGEXP:                   "RegExp",
	lib.EJS_CLASS_ARRAY_BUFFER:             "ArrayBuffer",
	lib.EJS_CLASS_SHARED_ARRAY_BUFFER:      "SharedArrayBuffer",
	lib.EJS_CLASS_DATAVIEW:                 "DataView",
	lib.EJS_CLASS_MAP:                      "Map",
	lib.EJS_CLASS_SET:                      "Set",
	lib.EJS_CLASS_WEAKMAP:                  "WeakMap",
	lib.EJS_CLASS_WEAKSET:                  "WeakSet",
	lib.EJS_CLASS_WEAK_REF:                 "WeakRef",
	lib.EJS_CLASS_MAP_ITERATOR:             "MapIterator",
	lib.EJS_CLASS_SET_ITERATOR:             "SetIterator",
	lib.EJS_CLASS_PROXY:                    "Proxy",
	lib.EJS_CLASS_PROMISE:                  "Promise",
}

// Internals returns the hidden state of an object, which only a debugger could otherwise see:
//
//   - of a promise, its state (0 pending, 1 fulfilled, 2 rejected) and result
//   - of a proxy, its target and handler
//   - of a map's or set's iterator, its kind (0 keys, 1 values, 2 entries) and a copy of itself to run
func (vm *VM) Internals(v Value) []any {
	switch class := v.class(); class {
	case lib.EJS_CLASS_PROMISE:
		promise := at[lib.TJSPromiseData](internals(v.pointer()))
		return []any{int(promise.Fpromise_state), vm.Dup(Value{promise.Fpromise_result})}
	case lib.EJS_CLASS_PROXY:
		proxy := at[lib.TJSProxyData](internals(v.pointer()))
		return []any{vm.Dup(Value{proxy.Ftarget}), vm.Dup(Value{proxy.Fhandler})}
	case lib.EJS_CLASS_MAP_ITERATOR, lib.EJS_CLASS_SET_ITERATOR:
		iterator := *at[lib.TJSMapIteratorData](internals(v.pointer()))
		clone := lib.XJS_NewObjectClass(vm.tls, vm.ctx, int32(class))
		state := lib.Xjs_malloc_rt(vm.tls, vm.rt, lib.Tsize_t(unsafe.Sizeof(iterator)))
		*at[lib.TJSMapIteratorData](state) = iterator
		vm.Dup(Value{iterator.Fobj})
		if iterator.Fcur_record != 0 {
			at[lib.TJSMapRecord](iterator.Fcur_record).Fref_count++
		}
		lib.XJS_SetOpaque(vm.tls, clone, state)
		return []any{int(iterator.Fkind), Value{clone}}
	default:
		return nil
	}
}

// NamedKeys returns an array's own string keys that are not indexes, in time that does not grow with its length.
func (vm *VM) NamedKeys(array Value, hiddenToo bool) (keys []string) {
	if !array.isObject() {
		return nil
	}
	for _, property := range properties(array.pointer()) {
		if property.key == 0 || property.key&indexFlag != 0 || (!property.enumerable() && !hiddenToo) {
			continue
		}
		key := Value{lib.XJS_AtomToValue(vm.tls, vm.ctx, property.key)}
		if key.isString() {
			keys = append(keys, vm.String(key))
		}
		vm.Free(key)
	}
	return keys
}
