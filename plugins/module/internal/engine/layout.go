package engine

import (
	"unsafe"

	lib "modernc.org/libquickjs"
)

// property is an entry in an object's shape. Its key is zero if it has been deleted.
type property struct {
	bits uint32
	key  lib.TJSAtom
}

// indexFlag marks a key that is a small integer.
const indexFlag = 1 << 31

func (p property) flags() uint32 { return p.bits >> 26 }

func (p property) enumerable() bool { return p.flags()&lib.MJS_PROP_ENUMERABLE != 0 }

// plain reports whether the property simply holds a value.
func (p property) plain() bool { return p.flags()&lib.MJS_PROP_TMASK == lib.MJS_PROP_NORMAL }

func shapeOf(object uintptr) *lib.TJSShape { return at[lib.TJSShape](at[lib.TJSObject](object).Fshape) }

func prototypeOf(object uintptr) uintptr { return shapeOf(object).Fproto }

// properties lists an object's own properties in the order that they were made. They follow the shape's hash table.
func properties(object uintptr) []property {
	shape := shapeOf(object)
	table := at[lib.TJSObject](object).Fshape + unsafe.Sizeof(*shape) + uintptr(shape.Fprop_hash_mask+1)*4
	return sliceAt[property](table, int(shape.Fprop_count))
}

// propertyValues lines up with properties. Only those of plain ones mean anything.
func propertyValues(object uintptr) []Value {
	return sliceAt[Value](at[lib.TJSObject](object).Fprop, int(shapeOf(object).Fprop_count))
}

// stateOf views the part of an object that depends on its class.
func stateOf[T any](object uintptr) *T { return at[T](object + unsafe.Offsetof(lib.TJSObject{}.Fu)) }

// internals returns the record that holds a built-in object's hidden state.
func internals(object uintptr) uintptr { return *stateOf[uintptr](object) }

// elements returns the items of a dense array.
func elements(array uintptr) []Value {
	state := stateOf[struct {
		capacity, items uintptr
		count           uint32
	}](array)
	return sliceAt[Value](state.items, int(state.count))
}

// nativeCode identifies a built-in function's code, which the constructors of all errors share.
func nativeCode(function Value) uintptr {
	return stateOf[struct{ realm, code uintptr }](function.pointer()).code
}
